import numpy as np
import pytest

from earsmith.fixedpoint.stages.dual_front_end import THRESHOLD
from support.bench import around, bench, grid, rails

DETECTORS = bench("agc_detectors", "dual-front-end")
STAGE = DETECTORS.stage
*_, FAST_RELEASE_Q15, MARGIN_Q15, FLOOR_Q15 = STAGE.constants_q15.values.tolist()
THRESHOLD_Q8 = 8000


def one_band(over_q8):
    """A level this far over the threshold, as log2 of amplitude."""
    level_q8 = THRESHOLD_Q8 + 2 * over_q8 - STAGE.fractions_q8.values[0]  # what log2(1) reads
    return {"levels_q8": [level_q8, *[0] * 15], "threshold_q8": THRESHOLD_Q8}


@pytest.mark.parametrize("ratio", [2, 30])
def test_a_steady_sound_is_compressed_by_its_summed_power(ratio):
    levels = THRESHOLD_Q8 + np.random.default_rng(ratio).integers(-500, 1500, 16)
    law = {"threshold_q8": THRESHOLD_Q8, "slope_q15": round(32768 * (1 / ratio - 1)), "rest_q8": 99}
    change_q8 = DETECTORS.simulate([law | {"levels_q8": levels}, *[{}] * 400])["change_q8"][-1]
    over_q8 = 128 * np.log2(np.sum(2 ** ((levels - THRESHOLD_Q8) / 256)))
    assert change_q8 == pytest.approx((over_q8 - 99) * (1 / ratio - 1), abs=5)  # 0.12 dB


def test_a_pause_is_held_for_twice_as_long_as_a_short_sound_lasted():
    sound = [one_band(128) | {"slow": THRESHOLD}, *[{}] * 19]
    slow = DETECTORS.simulate([*sound, one_band(-1000), *[{}] * 49])["slow"][:, 0]
    np.testing.assert_array_equal(np.sign(np.diff(slow)), [1] * 19 + [0] * 40 + [-1] * 10)


def at_each_comparison(octaves):
    """A whole number of octaves over the threshold has an exact amplitude."""
    now = THRESHOLD << octaves
    less_margin = now * MARGIN_Q15 >> 15
    slows = around(less_margin, now, 2 * now // 5, THRESHOLD)
    steps = grid(
        slow=np.clip(slows, *rails(STAGE.slow)),
        fast=[0, *around(less_margin), STAGE.fast.high],
        hold=[0, 1, *range(STAGE.hold_steps - 3, STAGE.hold_steps + 1)],
    )
    return [one_band(256 * octaves) | step for step in steps]


def at_each_rounding():
    """The slow detector moves by 1% of its gap, so only some of its values show an error of 1."""
    steps = [
        one_band(over_q8) | {"slow": slow, "fast": 0, "hold": 0}
        for over_q8 in (-13 * 256, *range(-6, 0), 10 * 256)
        for slow in range(10000, 10100)
    ]
    steps += [one_band(9 * 256 + x) | {"slow": THRESHOLD, "fast": 0} for x in range(256)]
    for released in (2**16 * FLOOR_Q15 >> 15, 2**16):  # to its floor, and to the slow detector
        fast = released * 32768 // (32768 - FAST_RELEASE_Q15)
        steps += grid(levels_q8=[0], slow=[2**16], hold=[1], fast=range(fast - 3, fast + 4))
    return steps + grid(slow=[2**16], fast=[0], hold=[1], slope_q15=[-1], rest_q8=range(1024, 1031))


def test_boundary_values(engine):
    steps = [step for octaves in (0, 3, 10) for step in at_each_comparison(octaves)]
    at_rest = {"slow": THRESHOLD, "fast": 0, "hold": 0}
    overs_q8 = around(*range(-12 * 256, 11 * 256, 256))
    steps += [one_band(over_q8) | at_rest for over_q8 in [*overs_q8, *range(-3100, 2600, 37)]]
    near_ties = 12000 + np.random.default_rng(0).integers(0, 2, (20, 16))
    steps += [at_rest | {"levels_q8": levels} for levels in near_ties]
    # The other bands just count, and just do not.
    rests_q8 = [15000 - under for under in around(256, 14 * 256, 15 * 256, 16 * 256)]
    steps += [
        at_rest | {"levels_q8": np.roll([15000, *[x] * 15], x), "threshold_q8": 10001}
        for x in rests_q8
    ]
    steps += grid(
        levels_q8=rails(STAGE.levels_q8),
        **{
            name: rails(getattr(STAGE, name))
            for name in ("slow", "fast", "threshold_q8", "slope_q15", "rest_q8")
        },
    )
    assert DETECTORS.mismatch(engine, at_each_rounding() + steps) is None


@pytest.mark.parametrize(
    ("engine", "good", "bad"),
    [
        ("host", "(now > slow)", "(now >= slow)"),
        ("dsp56k", "jlt     <ha_agc_detectors_rising", "jle     <ha_agc_detectors_rising"),
    ],
    indirect=["engine"],
)
def test_a_hold_that_fills_at_equality_is_found(engine, good, bad):
    assert (
        DETECTORS.planted(engine, good, bad).mismatch(engine, at_each_comparison(3)).field == "hold"
    )
