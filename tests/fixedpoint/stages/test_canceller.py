import numpy as np

from earsmith.fixedpoint.stages.canceller import TAPS
from support.bench import grid
from support.feedback import bench, hard_rows, in_c, ticks

CANCELLER = bench("feedback_canceller")


def test_it_subtracts_the_delayed_output_through_the_taps_rounded_to_nearest():
    rng = np.random.default_rng(0)
    microphone, output = ticks(rng.normal(size=640) * 3000), ticks(rng.normal(size=640) * 3000)
    taps = rng.integers(-600, 600, TAPS)
    steps = [
        {"microphone": x, "last_output": y, "taps": taps, "shift": 14}
        for x, y in zip(microphone, output, strict=True)
    ]
    feedback = np.convolve(output.ravel(), np.pad(taps[::-1], (64, 0)) / 2**14)[:640]
    result = CANCELLER.simulate(steps)["value"].ravel()
    np.testing.assert_allclose(result, microphone.ravel() - feedback, atol=0.5)


@in_c
def test_boundary_values(engine):
    spread = np.full(TAPS, -(2**15 // TAPS) - 1)
    steps = grid(
        taps=[spread, -32768 * (np.arange(TAPS) == 0), 32767 * (np.arange(TAPS) == TAPS - 1)],
        shift=[0, 1, 14, 20],
        microphone=[-32768, 32767],
        last_output=hard_rows(64),
    )
    assert CANCELLER.mismatch(engine, steps) is None
