import numpy as np

from earsmith.fixedpoint.formats import DB_PER_GAIN_Q8, DB_PER_LOG2
from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.gain_law import MAX_CHANGE_Q8, GainLaw
from support.bench import around, bench, grid, rails
from support.designs import run_stage, signal

LAW = bench("agc_law")


def test_it_has_one_slope_below_normal_speech_and_one_above_between_two_bounds():
    law = GainLaw("law", Schedule(), signal(1, -4000, 4000), [[-0.5, -0.25]], [[-9, 12]])
    excess_q8 = np.arange(-4000, 4001)
    excess_db = excess_q8 / 256 * DB_PER_LOG2
    expected_db = np.clip(excess_db * np.where(excess_db < 0, -0.5, -0.25), -9, 12)
    result_db = run_stage(law, excess_q8)[0][:, 0] * DB_PER_GAIN_Q8
    np.testing.assert_allclose(result_db, expected_db, atol=DB_PER_GAIN_Q8)


def test_boundary_values(engine):
    """At a slope of a half, an excess of 200 meets a bound of 100."""
    low, high = rails(LAW.stage.excess_q8)
    steps = grid(
        excess_q8=[[low, -2, *around(0), 2, 3, high], range(-203, -195), range(196, 204)],
        slopes_q15=[(-16384, 16384), (16384, -16384), (-1, 1), (1, -1), (16383, -16383)],
        least_q8=[-MAX_CHANGE_Q8, -100, 0],
        most_q8=[0, 100, MAX_CHANGE_Q8],
    )
    assert LAW.mismatch(engine, steps) is None
