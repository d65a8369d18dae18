"""Estimates a converter's DC offset: each tick's mean, smoothed three times over 14 ms.

The filter takes the estimate out of its sums, where it keeps its fraction bits. Taken out of the
16-bit samples it would have to be rounded, and a steep fitting would amplify that into distortion.
The smoothers start at the first tick's mean, or an offset would thump at power-on.
"""

from earsmith.fixedpoint.formats import WIDE_BITS, IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.pipeline import TICK_SAMPLES
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

POLES = 3


class DcOffset(Stage):
    """Each smoother integrates its own rounded error, so it settles exactly on a steady input."""

    kind = "dc_offset"

    def __init__(self, name: str, samples: Field) -> None:
        super().__init__(name, Schedule())
        self.samples = self.input("samples", samples, TICK_SAMPLES)
        low_q6, high_q6 = samples.low << 6, samples.high << 6
        self.started = self.keep("started", None, (0, 1), "0 until the first tick")
        self.smoothed_q8 = self.keep(
            "smoothed_q8", POLES, (low_q6 << 2, (high_q6 << 2) + 3), "the mean after each smoother"
        )
        self.value_q6 = self.output(
            "value_q6", None, (low_q6, high_q6), "the offset", bits=WIDE_BITS
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.value_q6.rows(len(inputs[0]))
        _estimate(inputs[0], state[self.started], state[self.smoothed_q8], result)
        return [result]


@kernel
def _estimate(
    samples: IntArray, started: IntArray, smoothed_q8: IntArray, result: IntArray
) -> None:
    for step in range(len(samples)):
        value_q6 = 0
        for n in range(TICK_SAMPLES):
            value_q6 += samples[step, n]
        for pole in range(POLES):
            if not started[0]:
                smoothed_q8[pole] = value_q6 << 2
            smoothed_q8[pole] += value_q6 - (smoothed_q8[pole] >> 2)
            value_q6 = smoothed_q8[pole] >> 2
        started[0], result[step, 0] = 1, value_q6
