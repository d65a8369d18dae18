"""Holds every sample within a ceiling, by a gain that moves smoothly and never by clipping.

The audio is delayed by one span of 16 samples. Each span allows a gain: the ceiling over its peak.
The gain at the join of two spans is at most what either allows, and between joins it runs in a
straight line. So no sample ever meets more gain than its own span allows.
"""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.pipeline import OUTPUT
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

SPAN = 16
UNITY_Q15 = 32768


class Limiter(Stage):
    """A fitting may lower `ceiling`, and can never raise it. Gain returns by 0.27 dB a span."""

    kind = "limiter"

    def __init__(self, name: str, source: Field, ceiling: int) -> None:
        super().__init__(name, Schedule())
        self.source = self.input("source", source, OUTPUT.size)
        self.span = SPAN
        self.ceiling = self.setting(
            "ceiling", [ceiling], (1,), (1, ceiling), "the largest magnitude"
        )
        self.held = self.keep("held", SPAN, (source.low, source.high), "the span to go out next")
        self.allowed_q15 = self.keep("allowed_q15", None, (0, UNITY_Q15), "by that span", UNITY_Q15)
        self.gain_q15 = self.keep("gain_q15", None, (0, UNITY_Q15), "at its start", UNITY_Q15)
        self.outputs.append(OUTPUT)

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = OUTPUT.rows(len(inputs[0]))
        held, allowed, gain = (state[field] for field in self.memory)
        spans, ceiling = inputs[0].reshape(-1, SPAN), int(state[self.ceiling][0])
        _limit(spans, ceiling, held, allowed, gain, result.reshape(-1, SPAN))
        return [result]


@kernel
def _limit(
    x: IntArray,
    ceiling: int,
    held: IntArray,
    allowed_q15: IntArray,
    gain_q15: IntArray,
    result: IntArray,
) -> None:
    first_q15, held_allows_q15 = gain_q15[0], allowed_q15[0]
    for span in range(len(x)):
        peak = 0
        for n in range(SPAN):
            peak = max(peak, abs(x[span, n]))
        # Halved and rounded up, even the peak of the most negative value is one word.
        allows_q15 = UNITY_Q15 if peak <= ceiling else (ceiling << 14) // ((peak >> 1) + 1)
        next_q15 = min(first_q15 + (first_q15 >> 5) + 1, held_allows_q15, allows_q15)
        slope_q15 = (next_q15 - first_q15 + (SPAN - 1) * (next_q15 < first_q15)) >> 4  # to zero
        for n in range(SPAN):
            leaving = x[span - 1, n] if span else held[n]
            result[span, n] = (leaving * (first_q15 + n * slope_q15)) >> 15
        first_q15, held_allows_q15 = next_q15, allows_q15
    if len(x):
        held[:], gain_q15[0], allowed_q15[0] = x[-1], first_q15, held_allows_q15
