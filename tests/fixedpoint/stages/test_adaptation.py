import numpy as np

from earsmith.fixedpoint.stages.adaptation import HEAD, PARTS
from earsmith.fixedpoint.stages.canceller import REACH, TAPS
from earsmith.fixedpoint.stages.whitening import LEARNED
from support.bench import grid, rails
from support.feedback import bench, hard_rows, in_c

MODEL = bench("feedback_model")
STAGE = MODEL.stage
RNG = np.random.default_rng(0)
SIGNALS = {
    "error": RNG.integers(-900, 900, LEARNED),
    "reference": RNG.integers(-3000, 3000, REACH),
    "exponent": -2,
    "gain_q10": 3000,
    "divisor_q8": 4500,
}


def gradient():
    parts = []
    for first, count, samples in PARTS:
        reference = SIGNALS["reference"][first + 64 - samples :]
        parts.append(np.correlate(reference, SIGNALS["error"][-samples:])[:count])
    return np.concatenate(parts) * 2.0 ** SIGNALS["exponent"] * 64 / 4 ** (4500 / 256)


def steps_taken(steps):
    changes = np.diff(MODEL.simulate(steps)["weights_q24"], axis=0, prepend=0) / 2**24
    return changes @ gradient() / (gradient() @ gradient()), changes


def test_a_first_step_is_that_of_floating_point_nlms():
    _, (change,) = steps_taken([SIGNALS])
    np.testing.assert_allclose(change, 0.006 * gradient(), atol=0.02 * np.abs(change).max())


def test_the_step_grows_while_gradients_agree_and_not_while_they_alternate():
    agreeing, _ = steps_taken([SIGNALS] * 100)
    alternating, _ = steps_taken([SIGNALS, SIGNALS | {"error": -SIGNALS["error"]}] * 50)
    assert 0.49 < agreeing[-1] < 0.52
    assert np.abs(alternating[50:]).max() < 0.0065


@in_c
def test_boundary_values(engine):
    errors = [-32768 * (np.arange(LEARNED) == LEARNED - 1), -(2**15 // LEARNED) - 1, 1]
    steps = grid(
        weights_q24=[*rails(STAGE.weights_q24), 0],
        error=errors,
        reference=hard_rows(REACH)[4:8],
        divisor_q8=[*rails(STAGE.inputs["divisor_q8"]), 4000],
        gain_q10=rails(STAGE.inputs["gain_q10"]),
    )
    steps += grid(
        means_q20=[STAGE.means_q20.low, STAGE.means_q20.high - 1, np.arange(HEAD)],
        power=rails(STAGE.power),
        divisor_q8=[3000],
        **{name: rails(STAGE.inputs[name]) for name in ("exponent", "urgency_q8", "restraint_q8")},
    )
    assert np.abs(MODEL.simulate(steps)["taps"]).sum(axis=1).max() <= 2**15 + TAPS
    assert MODEL.mismatch(engine, steps) is None
