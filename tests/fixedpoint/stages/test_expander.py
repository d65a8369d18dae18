import numpy as np

from earsmith.fixedpoint.stages.expander import (
    DEPTH_STEP_Q15,
    OPEN_Q8,
    TOP_Q8,
    UNHEARD,
)
from support.bench import around, bench, grid, rails

EXPANDER = bench("agc_expander")
STAGE = EXPANDER.stage
FALL_Q8, NEAR_Q8 = STAGE.fall_q8, STAGE.near_q8
FLOORS_Q8 = STAGE.floors_q8.values


def one_band(band, above_q8):
    return np.where(np.arange(16) == band, FLOORS_Q8 + above_q8, 0)


def test_any_band_opens_it_at_once_and_a_pause_takes_it_down_a_line_to_the_gain_for_quiet():
    wanted_q8 = np.arange(8) * 200
    sound = {"levels_q8": one_band(9, 3000), "wanted_q8": wanted_q8, "quiet_q8": 400, "above_q8": 0}
    gains_q8 = EXPANDER.simulate([sound, {"levels_q8": FLOORS_Q8 - NEAR_Q8}, *[{}] * 398])[
        "gains_q8"
    ]
    depth = np.interp(TOP_Q8 - FALL_Q8 * np.arange(400), [0, OPEN_Q8], [1, 0])
    expected = wanted_q8 - depth[:, None] * np.maximum(wanted_q8 - 400, 0)
    np.testing.assert_allclose(gains_q8, expected, atol=4)  # the deepest is 0.4% short of 1
    assert (gains_q8[depth == 0] == wanted_q8).all()


def test_boundary_values(engine):
    low, high = rails(STAGE.wanted_q8)
    steps = [{"wanted_q8": [low, *around(0), 2, 255, 256, high], "quiet_q8": 0}]
    levels = [one_band(band, x) for band in range(16) for x in around(100)]
    steps += grid(levels_q8=levels, above_q8=[100 - STAGE.rise_q8])
    steps += grid(
        levels_q8=[one_band(15, x) for x in around(-NEAR_Q8, 0, 24, OPEN_Q8, TOP_Q8)],
        above_q8=[UNHEARD, 0, TOP_Q8 - 24],
    )
    steps += grid(
        levels_q8=rails(STAGE.levels_q8),
        above_q8=[0, *around(FALL_Q8, OPEN_Q8 + FALL_Q8), TOP_Q8],
        quiet_q8=[low, high],
    )
    for depth in range(1, OPEN_Q8, 2):  # products that are 1 short of a whole step
        if (room_q8 := pow(depth * DEPTH_STEP_Q15, -1, 32768)) <= high:
            above_q8 = OPEN_Q8 - depth + FALL_Q8
            steps += grid(levels_q8=[0], above_q8=[above_q8], wanted_q8=[room_q8], quiet_q8=[0])
    assert EXPANDER.mismatch(engine, steps) is None
