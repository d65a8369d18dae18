import numpy as np
import pytest

from earsmith.blocks.scene.training.discriminative import Network
from earsmith.learning.examples import Examples
from earsmith.learning.quantiser import Quantiser, lloyd


@pytest.mark.parametrize(
    ("sharpness", "table"), [*((1.5, table) for table in range(5)), (None, 0), (None, 1)]
)
def test_gradients_match_finite_differences(sharpness, table):
    rng = np.random.default_rng(table)
    quantiser = Quantiser(
        rng.normal(size=(2, 16)) / 4, np.linspace(0.5, -0.5, 5), rng.normal(size=(6, 2)), 2
    )
    network = Network(quantiser, rng.normal(size=(3, 2, 2)), rng.normal(size=(3, 2, 7)))
    levels_q8 = rng.integers(4000, 5000, (6, 40, 16), np.int16)
    batch = Examples(levels_q8, rng.random((6, 40)) < 0.2, np.arange(6) % 3)
    values = network.tables[table]
    nudge = 3e-3 * rng.normal(size=values.shape)
    nudge -= nudge.mean()  # The taps keep their sum.

    gradient = network.score_and_gradients(batch, sharpness)[1][table]
    values += nudge
    above = network.score_and_gradients(batch, sharpness)[0]
    values -= 2 * nudge
    below = network.score_and_gradients(batch, sharpness)[0]
    assert (gradient * nudge).sum() == pytest.approx((above - below) / 2, rel=0.02)


def test_lloyd_finds_two_clusters_and_survives_identical_points():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(2000, 1)) + np.repeat([[-10], [10]], 1000, axis=0)
    np.testing.assert_allclose(np.sort(lloyd(points, 2, rng), axis=0), [[-10], [10]], atol=0.2)
    np.testing.assert_array_equal(lloyd(np.ones((5, 2)), 3, rng), np.ones((3, 2)))
