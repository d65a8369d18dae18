import numpy as np
import pytest

from earsmith.fixedpoint.stages.two_source import FULL_FOCUS_Q15
from support.bench import around, bench, grid, rails

STATES = bench("agc_states")
STAGE = STATES.stage
SIZE, TARGET = STAGE.size, STAGE.inputs["target_q8"]
TRANSIENT_Q8, SOURCE_Q8, SPREAD_Q8, FAINT_Q8 = STAGE.margins_q8.values.tolist()
FOCUS_STEP_Q15, RATE_Q15 = STAGE.focus_step_q15, STAGE.rate_q15
STARTS_Q8 = STAGE.starts_q8.values.reshape(3, SIZE)


def step(target_q8, average_q18, high_q18, low_q18, focus_q15=10 * FOCUS_STEP_Q15):
    states = np.repeat([average_q18, high_q18, low_q18], SIZE)
    return {"started": 1, "target_q8": target_q8, "states_q18": states, "focus_q15": focus_q15}


def test_a_strong_source_moves_the_low_gain_state_with_a_time_constant_of_9_s():
    target = STARTS_Q8[2] - 400
    result = STATES.simulate([{"target_q8": target}, *[{}] * 1124])
    _, high, low = result["states_q18"][-1].reshape(3, SIZE) / 1024
    np.testing.assert_array_equal(high, STARTS_Q8[1])
    np.testing.assert_allclose(low, target + 400 / np.e, atol=6)
    np.testing.assert_array_equal(result["shape_q8"][-1], np.floor(low))


def test_the_focus_takes_a_tenth_of_a_second_to_reach_a_weak_source():
    result = STATES.simulate([step(100, 600 << 10, 100 << 10, -100 << 10, 0), *[{}] * 29])
    expected = -100 + 200 * np.minimum(np.arange(1, 31) / 12.5, 1)
    np.testing.assert_allclose(result["shape_q8"][:, 0], expected, atol=1.5)


def test_a_pause_moves_neither_source_and_a_transient_gets_its_own_shape():
    states = 300 << 10, 100 << 10, -100 << 10
    result = STATES.simulate([step(400, *states), step(-200 - TRANSIENT_Q8, *states)])
    np.testing.assert_array_equal(result["states_q18"][0, SIZE:], np.repeat(states[1:], SIZE))
    assert (result["shape_q8"][1] == -200 - TRANSIENT_Q8).all()


def before(after_q18, target_q8):
    """States that following the target takes to `after_q18`, and to either side of it."""
    undone = after_q18 - round(((target_q8 << 10) - after_q18) * RATE_Q15 / (32768 - RATE_Q15))
    return range(undone - 3, undone + 4)


def at_each_comparison():
    far = 600 << 10
    steps = [step(50, far, (100 << 10) + d, 0) for d in (-2, -1, 0, 1, 2)]  # which source
    steps += [step(50, x, 0, 0) for x in around((50 + SOURCE_Q8) << 10, (51 + SOURCE_Q8) << 10)]
    for spread_q8 in (SPREAD_Q8, SPREAD_Q8 + 1):  # the high-gain state is at its target
        steps += [step(50, far, 50 << 10, low) for low in around((50 - spread_q8) << 10)]
    faintest_q18 = int(STARTS_Q8[0, 0] + FAINT_Q8) << 10
    steps += [step(TARGET.high, x, 0, 0) for x in before(faintest_q18, TARGET.high)]
    for low_q8 in (0, 1):
        steps += [step(-TRANSIENT_Q8, far, far, x) for x in before(low_q8 << 10, -TRANSIENT_Q8)]
    return steps


def test_boundary_values(engine):
    focuses = [0, *around(FOCUS_STEP_Q15, FULL_FOCUS_Q15 - FOCUS_STEP_Q15), FULL_FOCUS_Q15]
    ends = rails(STAGE.states_q18)
    extremes = grid(
        target_q8=[*rails(TARGET), 1],
        average_q18=ends,
        high_q18=ends,
        low_q18=ends,
        focus_q15=focuses,
    )
    steps = [{"target_q8": 0}, *at_each_comparison(), *(step(**each) for each in extremes)]
    rounds_q18 = pow(RATE_Q15 // 2, -1, 16384)  # the gap whose product is just past a whole step
    steps += [step(0, x, x, x) for x in (rounds_q18, -rounds_q18)]
    # Only the first coefficient decides, so the others can be at any rail.
    rng = np.random.default_rng(0)
    steps += grid(
        target_q8=rng.choice([*rails(TARGET), 0], (8, SIZE)),
        states_q18=rng.choice([*ends, -1, 1023], (8, 3 * SIZE)),
        focus_q15=focuses[2:],
    )
    assert STATES.mismatch(engine, steps) is None


@pytest.mark.parametrize(
    ("engine", "good", "bad"),
    [
        ("host", "BITS) < high", "BITS) <= high"),
        ("dsp56k", "jlt     <ha_agc_states_source", "jle     <ha_agc_states_source"),
    ],
    indirect=["engine"],
)
def test_a_tie_that_goes_to_the_wrong_source_is_found(engine, good, bad):
    assert (
        STATES.planted(engine, good, bad).mismatch(engine, at_each_comparison()).field
        == "states_q18"
    )
