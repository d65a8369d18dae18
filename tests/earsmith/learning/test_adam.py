import numpy as np
import pytest

from earsmith.learning.adam import Adam


def test_a_steady_gradient_of_any_size_warms_up_to_the_learning_rate():
    gradient = np.array([1e-3, -1.0, 1e3])
    adam = Adam(np.zeros(3))
    for step in range(1, 100):
        expected = 0.5 * (1 - 0.9**step) * np.sign(gradient)
        assert adam.step(gradient, 0.5) == pytest.approx(expected, rel=1e-4)


def test_it_descends_a_badly_scaled_bowl_in_single_precision():
    curvatures, place = np.float32([1e-2, 1e2]), np.float32([3, -2])
    adam = Adam(place)
    for step in range(500):
        place = place - adam.step(curvatures * place, 0.1 * (1 - step / 500))
    assert place.dtype == np.float32
    assert place == pytest.approx(0, abs=1e-3)
