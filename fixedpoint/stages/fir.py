"""A symmetric FIR whose taps may change in any tick, with a short cross-fade from the last ones.

The audio is delayed by a look-ahead, so a gain meets the samples that it was measured on. The
input's DC offset is taken out of each sum, exactly. The result keeps 24 bits, 48 dB above the
output's full scale, for the limiter to bring down.
"""

import numpy as np

from earsmith.fixedpoint.formats import WIDE_BITS, IntArray
from earsmith.fixedpoint.jit import kernel, operator
from earsmith.fixedpoint.ops import clamp
from earsmith.fixedpoint.pipeline import TICK_SAMPLES
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

TAPS = 32
LOOK_AHEAD = 16
FADE_LOG2 = 3  # 3 to 5: the C makes eight outputs at a time, and the 56k has room for 32
FADE = 1 << FADE_LOG2  # samples of cross-fade, the last of which is all new
_KEPT = TAPS - 1 + LOOK_AHEAD
_TOP = 2 ** (WIDE_BITS - 1)


class Fir(Stage):
    """`taps` is half of the filter. Its magnitudes add up to under 2**15, so sums fit 32 bits."""

    kind = "fir"

    def __init__(
        self, name: str, samples: Field, offset_q6: Field, taps: Field, shift: Field
    ) -> None:
        super().__init__(name, Schedule())
        self.samples = self.input("samples", samples, TICK_SAMPLES)
        self.offset_q6 = self.input("offset_q6", offset_q6, 1)
        self.taps = self.input("taps", taps, TAPS // 2)
        self.shift = self.input("shift", shift, 1)
        self.length, self.look_ahead, self.fade = TAPS, LOOK_AHEAD, FADE
        self.fade_log2 = FADE_LOG2
        self.started = self.state(
            "started", None, (0, 1), "0 until the first tick has filled the history"
        )
        self.history = self.state(
            "history", _KEPT, (samples.low, samples.high), "the latest input samples"
        )
        self.last_taps = self.state(
            "last_taps",
            TAPS // 2,
            (taps.low, taps.high),
            "the last tick's taps, for the cross-fade",
        )
        self.last_shift = self.state(
            "last_shift",
            None,
            (shift.low, shift.high),
            "the fraction bits of the last tick's taps",
            shift.high,
        )
        self.value = self.output(
            "value",
            TICK_SAMPLES,
            (-_TOP, _TOP - 1),
            "the filtered audio, in 24 bits",
            bits=WIDE_BITS,
            saturates=True,
            scratch=True,
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        samples, offsets_q6, taps, shifts = inputs
        result = self.value.rows(len(samples))
        started, history, last_taps, last_shift = (state[field] for field in self.state_fields)
        if len(samples) and not started[0]:
            started[0], history[:] = 1, offsets_q6[0, 0] >> 6
        _filter(samples, offsets_q6, taps, shifts, history, last_taps, last_shift, result)
        return [result]


@operator
def _correction(taps: IntArray, shift: int, offset_q6: int) -> tuple[int, int]:
    """What takes the offset out of a sum: the part to add before the shift, and the part after."""
    total = 0
    for j in range(TAPS // 2):
        total -= 2 * taps[j] * offset_q6
    whole = total >> (6 + shift)
    return (total >> 6) - (whole << shift), whole


@operator
def _output(line: IntArray, n: int, taps: IntArray, shift: int, correction: tuple[int, int]) -> int:
    total = np.int32(correction[0])
    for j in range(TAPS // 2):
        total = np.int32(total + taps[j] * (line[n + j] + line[n + TAPS - 1 - j]))
    return clamp(int(np.int32((total >> shift) + correction[1])), -_TOP, _TOP - 1)


@kernel
def _filter(
    samples: IntArray,
    offsets_q6: IntArray,
    taps: IntArray,
    shifts: IntArray,
    history: IntArray,
    last_taps: IntArray,
    last_shift: IntArray,
    result: IntArray,
) -> None:
    # Local copies, which the compiler knows to be apart, let the loops over n vectorise.
    line, half = np.empty(_KEPT + TICK_SAMPLES, np.int32), last_taps.astype(np.int32)
    old, new = np.empty(FADE, np.int32), np.empty(TICK_SAMPLES, np.int32)
    shift = last_shift[0]
    for n in range(_KEPT):
        line[TICK_SAMPLES + n] = history[n]
    for step in range(len(samples)):
        for n in range(_KEPT):
            line[n] = line[TICK_SAMPLES + n]
        for n in range(TICK_SAMPLES):
            line[_KEPT + n] = samples[step, n]
        correction = _correction(half, shift, offsets_q6[step, 0])
        for n in range(FADE):
            old[n] = _output(line, n, half, shift, correction)
        for j in range(TAPS // 2):
            half[j] = taps[step, j]
        shift = shifts[step, 0]
        correction = _correction(half, shift, offsets_q6[step, 0])
        for n in range(TICK_SAMPLES):
            new[n] = _output(line, n, half, shift, correction)
        for n in range(FADE):
            new[n] = old[n] + ((new[n] - old[n]) * (n + 1) >> FADE_LOG2)
        for n in range(TICK_SAMPLES):
            result[step, n] = new[n]
    for n in range(_KEPT):
        history[n] = line[TICK_SAMPLES + n]
    for j in range(TAPS // 2):
        last_taps[j] = half[j]
    last_shift[0] = shift
