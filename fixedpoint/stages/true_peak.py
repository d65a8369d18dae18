"""Bounds the waveform's peak in each span of 16 samples, between the samples too.

A span's reading is the sum of two parts.

- The greatest magnitude at three times the sample rate. With `even` the 14-tap interpolator for
  the midpoint of two samples and `odd` their scaled difference, the points at one and two thirds
  are `even - odd` and `even + odd`. The larger of their magnitudes is `|even| + |odd|`.
- A guard. No short interpolator can follow sound above 7 kHz, so a 24-tap high-pass, evaluated
  twice a span, counts that sound up to 16 times. The filter before this stage lets little through.

The readings are linear in the samples, so a linear program finds the input that gets furthest
above them, under any course of the limiter's gain. That is 1.2 dB, whatever the input's spectrum,
for a converter that draws on 128 samples to either side. The tests solve it.
"""

import numpy as np

from earsmith.fixedpoint.formats import ACCUMULATOR_BITS, WIDE_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.pipeline import TICK_SAMPLES
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

SPAN = 16
LOOK_AHEAD = 8  # samples after a span that its reading needs
MARGIN_DB = 1.35  # what the waveform can exceed a reading by, with some to spare
UNIT_Q8 = 112  # the reading of a steady 1; the taps round well at this scale, and sums fit 32 bits
ROUNDING = 2  # what flooring can take off a reading
# Half of each filter, from the outermost tap inwards. They were chosen for the least sum of that
# worst case and the greatest excess of a reading over a tone up to 6 kHz, which is 0.3 dB.
# The C has them in c_runtime/ha_loops*.h.
EVEN_Q8 = (2, -3, 5, -8, 12, -21, 69)
ODD_Q8 = 23
GUARD_Q9 = (5, -12, 26, -47, 76, -112, 154, -200, 244, -281, 310, -325)  # antisymmetric

_REACH, _GUARD_REACH, _GUARD_STEP = len(EVEN_Q8), len(GUARD_Q9), SPAN // 2
_KEPT = 2 * LOOK_AHEAD
_MOST = 2 ** (WIDE_BITS - 1) - 1


class TruePeak(Stage):
    """The spans end LOOK_AHEAD samples before the tick does. A reading saturates at 24 bits."""

    kind = "true_peak"

    def __init__(self, name: str, source: Field) -> None:
        super().__init__(name, Schedule())
        self.source = self.input("source", source, TICK_SAMPLES)
        self.span, self.look_ahead, self.guard_step = SPAN, LOOK_AHEAD, _GUARD_STEP
        self.guard_q9 = GUARD_Q9
        self.unit_q8, self.even_q8, self.odd_q8 = UNIT_Q8, EVEN_Q8, ODD_Q8
        largest = max(-source.low, source.high)
        require_fit(f"a sum in {name}", 0, 2 * sum(map(abs, EVEN_Q8)) * largest, ACCUMULATOR_BITS)
        self.history = self.state(
            "history", _KEPT, (source.low, source.high), "the latest input samples"
        )
        self.peaks = self.output(
            "peaks",
            TICK_SAMPLES // SPAN,
            (0, _MOST),
            f"each span's peak, times {UNIT_Q8} / 256",
            bits=WIDE_BITS,
            saturates=True,
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.peaks.rows(len(inputs[0]))
        _read_peaks(inputs[0], state[self.history], result)
        return [result]


@kernel
def _read_peaks(source: IntArray, history: IntArray, result: IntArray) -> None:
    # Local arrays and 32-bit sums let the loop over n vectorise.
    line, points_q8 = np.empty(_KEPT + TICK_SAMPLES, np.int32), np.empty(TICK_SAMPLES, np.int32)
    for n in range(_KEPT):
        line[TICK_SAMPLES + n] = history[n]
    for step in range(len(source)):
        for n in range(_KEPT):
            line[n] = line[TICK_SAMPLES + n]
        for n in range(TICK_SAMPLES):
            line[_KEPT + n] = source[step, n]
        for n in range(TICK_SAMPLES):
            here, even_q8 = n + LOOK_AHEAD, np.int32(0)
            for j in range(_REACH):
                pair = line[here + 1 - _REACH + j] + line[here + _REACH - j]
                even_q8 = np.int32(even_q8 + EVEN_Q8[j] * pair)
            odd_q8 = np.int32(ODD_Q8 * (line[here + 1] - line[here]))
            between_q8 = np.int32(abs(even_q8) + abs(odd_q8))
            points_q8[n] = max(between_q8, abs(np.int32(UNIT_Q8 * line[here])))
        for span in range(TICK_SAMPLES // SPAN):
            peak_q8 = guard = 0
            for n in range(SPAN):
                peak_q8 = max(peak_q8, points_q8[SPAN * span + n])
            for first in (SPAN * span, SPAN * span + _GUARD_STEP):
                total_q9 = 0
                for j in range(_GUARD_REACH):
                    pair = line[first + j] - line[first + 2 * _GUARD_REACH - 1 - j]
                    total_q9 += GUARD_Q9[j] * pair
                guard = max(guard, abs(total_q9 >> 9))
            result[step, span] = min((peak_q8 >> 8) + guard, _MOST)
    for n in range(_KEPT):
        history[n] = line[TICK_SAMPLES + n]
