"""Holds the waveform within a ceiling, by a gain that moves smoothly and never by clipping.

Each span of 16 samples allows a gain: a threshold over the span's true-peak reading. The gain at
the join of two spans is at most what either allows, and between joins it runs in an exact straight
line. So no sample ever meets more gain than its own span allows, and the gain never steps.
"""

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.pipeline import TICK_SAMPLES
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.fixedpoint.stages import true_peak
from earsmith.fixedpoint.stages.true_peak import SPAN

DELAY = SPAN + true_peak.LOOK_AHEAD
UNITY_Q15 = 32768
RELEASE_SHIFT = 5  # the gain rises by at most 1/32 of itself in a span, plus one step
_OUTPUT_ROUNDING = 3  # what flooring each sample can add to the waveform between them

assert SPAN * UNITY_Q15 == 1 << 19, "the gain's ramp across a span is Q19 here and in ha_scale_q19"


def threshold_for(ceiling: float) -> int:
    """The greatest reading for which the output's waveform stays within ±`ceiling`."""
    level = (ceiling - _OUTPUT_ROUNDING) * 10 ** (-true_peak.MARGIN_DB / 20)
    return int(level * true_peak.UNIT_Q8 / 256) - true_peak.ROUNDING


class Limiter(Stage):
    """A fitting may lower the threshold, and can never raise it. Gain returns by 0.27 dB a span.

    `peaks` are `TruePeak`'s readings of `source`. One that has saturated allows no gain at all.
    """

    kind = "limiter"
    release_shift = RELEASE_SHIFT

    def __init__(
        self, name: str, source: Field, peaks: Field, ceiling: float, output: Field
    ) -> None:
        super().__init__(name, Schedule())
        self.source = self.input("source", source, TICK_SAMPLES)
        self.peaks = self.input("peaks", peaks, TICK_SAMPLES // SPAN)
        self.span, most = SPAN, threshold_for(min(ceiling, output.high))
        self.threshold = self.setting(
            "threshold",
            [most],
            (1,),
            (1, most),
            "the greatest peak reading that passes at full gain",
        )
        self.held = self.state(
            "held", DELAY, (source.low, source.high), "the look-ahead's delay line"
        )
        self.allowed_q15 = self.state(
            "allowed_q15", None, (0, UNITY_Q15), "the gain that the next span allows", UNITY_Q15
        )
        self.gain_q15 = self.state(
            "gain_q15", None, (0, UNITY_Q15), "the gain at the next span's start", UNITY_Q15
        )
        self.outputs.append(output)

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        source, peaks = inputs
        result, threshold = self.outputs[0].rows(len(source)), int(state[self.threshold][0])
        held, allowed, gain = (state[field] for field in self.state_fields)
        _limit(source, peaks, self.peaks.high, threshold, held, allowed, gain, result)
        return [result]


@kernel
def _limit(
    source: IntArray,
    peaks: IntArray,
    saturated: int,
    threshold: int,
    held: IntArray,
    allowed_q15: IntArray,
    gain_q15: IntArray,
    result: IntArray,
) -> None:
    first_q15, held_allows_q15 = int(gain_q15[0]), int(allowed_q15[0])
    line = np.empty(DELAY + TICK_SAMPLES, np.int32)
    for n in range(DELAY):
        line[TICK_SAMPLES + n] = held[n]
    for step in range(len(source)):
        for n in range(DELAY):
            line[n] = line[TICK_SAMPLES + n]
        for n in range(TICK_SAMPLES):
            line[DELAY + n] = source[step, n]
        for span in range(TICK_SAMPLES // SPAN):
            peak, allows_q15 = peaks[step, span], UNITY_Q15
            if peak > threshold:
                allows_q15 = (threshold << 15) // peak if peak < saturated else 0
            next_q15 = min(
                first_q15 + (first_q15 >> RELEASE_SHIFT) + 1, held_allows_q15, allows_q15
            )
            for n in range(SPAN):
                gain_q19 = SPAN * first_q15 + n * (next_q15 - first_q15)
                result[step, SPAN * span + n] = (line[SPAN * span + n] * gain_q19) >> 19
            first_q15, held_allows_q15 = next_q15, allows_q15
    for n in range(DELAY):
        held[n] = line[TICK_SAMPLES + n]
    gain_q15[0], allowed_q15[0] = first_q15, held_allows_q15
