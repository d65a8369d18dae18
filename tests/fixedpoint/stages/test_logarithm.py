import numpy as np
import pytest

from earsmith.fixedpoint.errors import HeadroomError, ShapeError
from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.logarithm import Logarithm
from support.bench import around
from support.designs import run_stage, signal

LARGEST = 2**31 - 2


def logarithm(low, high, exponent=None):
    return Logarithm("logarithm", Schedule(), signal(1, low, high), exponent)


def test_every_word_and_each_octave_s_edges_against_numpy():
    x = np.array([*range(2**15), *around(*(2**n - 1 for n in range(15, 31))), LARGEST])
    (result,) = run_stage(logarithm(0, LARGEST), x)
    assert np.abs(result[:, 0] / 256 - np.log2(1.0 + x)).max() < 0.014  # half a step, and rounding


def test_each_step_s_exponent_adds_two_octaves_to_all_of_its_powers():
    stage = Logarithm("logarithm", Schedule(), signal(2, 0, 1000), signal(1, 0, 9))
    powers, exponents = np.array([[0, 1000], [0, 1000], [99, 6]]), np.array([[0], [9], [1]])
    (result,) = run_stage(stage, powers, exponents)
    assert np.abs(result / 256 - np.log2((1 + powers) * 4.0**exponents)).max() < 0.014


@pytest.mark.parametrize("high", [*around(2**15 - 1), LARGEST])
def test_the_rails_stay_within_the_declared_range(high):
    stage = logarithm(0, high, signal(1, 0, 9))
    (result,) = run_stage(stage, [0, high], [0, 9])
    assert stage.log2_q8.low <= result[0, 0] < result[1, 0] <= stage.log2_q8.high


def test_an_input_that_can_be_negative_is_refused():
    with pytest.raises(ShapeError, match="can be negative"):
        logarithm(-1, 9)


def test_an_input_that_leaves_no_room_to_add_one_is_refused():
    with pytest.raises(HeadroomError, match=r"1 \+ test\.signal"):
        logarithm(0, LARGEST + 1)
