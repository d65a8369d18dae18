import numpy as np

from earsmith.fixedpoint.blocks.frontend import FRAME, frontend
from earsmith.fixedpoint.stages.prominence import Prominence
from support.designs import run_stage

STAGE = Prominence("features", FRAME, frontend().levels)
LEVELS_Q8 = np.random.default_rng(0).integers(-900, 900, (3000, 16)) + 7000
LEVELS_Q8[1000:1400] += 3000


def test_against_floating_point():
    floors, peak, expected = np.full(16, float(STAGE.levels_q8.high)), 0.0, []
    for levels in LEVELS_Q8:
        expected.append([*(levels - floors - 1024), *((levels - peak) / 2 + 1024)])
        floors += (levels - floors) / np.where(levels >= floors, 256, 16)
        peak += (levels.max() - peak) / (4 if levels.max() >= peak else 256)
    (result,) = run_stage(STAGE, LEVELS_Q8)
    assert (result.min(), result.max()) == (-2048, 2047)
    # The shifts floor: under one step in the state, and one in the result.
    np.testing.assert_allclose(result, np.clip(expected, -2048, 2047), atol=2)


def test_how_loud_the_sound_is_makes_no_difference_after_two_seconds():
    (loud,), (soft,) = (run_stage(STAGE, LEVELS_Q8 + step) for step in (0, -4000))
    assert np.abs(loud - soft)[250:].max() <= 8  # 0.1 dB
