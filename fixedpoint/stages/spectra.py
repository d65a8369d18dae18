"""Each scene's mean power spectrum, over all of its frames and over its pauses.

The pauses give the noise, and what the whole has beyond them is the signal. Power is averaged in
the log domain: a level moves by the rate times (power / mean - 1), which comes to rest at the mean
power and not at the mean level. The rate falls from 1 as 2/n, so no starting value lingers.

A label changes some seconds after the sound does. A scene that is left therefore goes back to the
older of two copies, which holds nothing of the next scene.
"""

import numpy as np

from earsmith.fixedpoint.formats import DB_PER_LOG2, WIDE_BITS, WORD_BITS, IntArray, quantise
from earsmith.fixedpoint.jit import kernel, operator
from earsmith.fixedpoint.ops import exp2_q14, log2_q8
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.fixedpoint.stages.logarithm import FRACTIONS_Q8
from earsmith.fixedpoint.stages.spectrum import BANDS, LEVEL_BANDS

# A frame counts as at most 21 dB over the mean, so a bang is soon forgotten. In a pause it counts
# as at most 7.5 dB, since a sibilant lifts too few bands to be told from a pause.
REACHES_Q8 = (7 * 256, 5 * 128)
LEAST_SHARE_Q14 = 1024  # the signal is never put more than 12 dB under the whole
ESTIMATE_SIZE = 2 * BANDS + 2
_RATIO_BITS = 7  # the fraction bits of power / mean, and the most octaves that it can reach
_FIRST_RATE_Q15 = 32767
_DB_Q6_PER_Q8_Q15 = int(quantise(DB_PER_LOG2 / 4, 15))


class Spectra(Stage):
    """`rates_q15` are final, for all frames and for pauses. `zero_q8` is the level of 0 dB SPL."""

    kind = "spectra"
    ratio_bits, first_rate_q15 = _RATIO_BITS, _FIRST_RATE_Q15

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        levels_q8: Field,
        label: Field,
        pause: Field,
        rates_q15: tuple[int, int],
        copy_steps: int,
        zero_q8: int,
    ) -> None:
        super().__init__(name, schedule)
        self.levels_q8 = self.input("levels_q8", levels_q8, BANDS)
        self.label = self.input("label", label, 1)
        self.input("pause", pause, 1)
        self.given("rates_q15", rates_q15, (2,))
        self.rates_q15, self.copy_steps, self.zero_q8 = rates_q15, copy_steps, zero_q8
        self.reaches_q8, self.snr_bands = REACHES_Q8, LEVEL_BANDS
        self.least_share_q14 = LEAST_SHARE_Q14
        self.db_q6_per_q8_q15 = _DB_Q6_PER_Q8_Q15
        self.fractions_q8 = self.share(FRACTIONS_Q8, (64,))
        self._shape = -1, 2, levels_q8.size + 1  # a spectrum ends with its rate, or 0 if unheard
        size, span = 2 * (levels_q8.size + 1), (0, (levels_q8.high << 8) + 255)
        self.copies = self.state(
            "copies", 2 * size, span, "two snapshots of the current scene, the older first"
        )
        self.scene = self.state("scene", None, (-1, label.high), "the label last seen", -1)
        self.wait = self.state("wait", None, (0, copy_steps), "steps until the next snapshot")
        self.scenes = self.output(
            "scenes", (label.high + 1) * size, span, "each scene's spectra", bits=WIDE_BITS
        )
        doc, length = "a scene's signal and noise spectra", (label.high + 1) * ESTIMATE_SIZE
        self.readout("spectra", self.scenes, doc, self.estimates, length, WORD_BITS, "spectra")

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        levels, labels, pauses = inputs
        result = self.scenes.rows(len(levels))
        scenes = state[self.scenes].reshape(self._shape).copy()
        kept = state[self.copies].reshape(self._shape), state[self.scene], state[self.wait]
        _average(levels, labels, pauses, self.rates_q15, self.copy_steps, *kept, scenes, result)
        return [result]

    def estimates(self, scenes: IntArray) -> IntArray:
        """A row for each scene: 1, the signal's levels, the noise's and the SNR; or else zeros.

        The firmware works these out only when asked.
        """
        found = np.zeros((self.label.high + 1, ESTIMATE_SIZE), np.int64)
        for label, (whole, pauses) in enumerate(scenes.astype(np.int64).reshape(self._shape)):
            if pauses[-1]:
                noise_q8 = pauses[:-1] >> 8
                signal_q8, snr_q8 = _separate(whole[:-1] >> 8, noise_q8, self.fractions_q8.values)
                levels_q8 = signal_q8 - self.zero_q8, noise_q8 - self.zero_q8, snr_q8
                found[label] = np.r_[1, (np.hstack(levels_q8) * _DB_Q6_PER_Q8_Q15) >> 15]
        return found


@operator
def _follow(mean_q16: IntArray, levels_q8: IntArray, final_rate_q15: int, reach_q8: int) -> None:
    rate_q15 = mean_q16[-1]
    for band, level_q8 in enumerate(levels_q8):
        gap_q8 = level_q8 - (mean_q16[band] >> 8)
        ratio_q7 = exp2_q14(min(gap_q8, reach_q8) - _RATIO_BITS * 256)
        step_q16 = (rate_q15 * (ratio_q7 - (1 << _RATIO_BITS))) >> 6
        passes = step_q16 > gap_q8 << 8 if gap_q8 > 0 else step_q16 < gap_q8 << 8
        mean_q16[band] += gap_q8 << 8 if passes or rate_q15 == 0 else step_q16
    slower_q15 = max(rate_q15 + ((-rate_q15 * rate_q15) >> 16), final_rate_q15)
    mean_q16[-1] = slower_q15 if rate_q15 else _FIRST_RATE_Q15


@kernel
def _average(
    levels_q8: IntArray,
    labels: IntArray,
    pauses: IntArray,
    rates_q15: tuple[int, int],
    copy_steps: int,
    copies: IntArray,
    scene: IntArray,
    wait: IntArray,
    scenes: IntArray,
    result: IntArray,
) -> None:
    flat = scenes.reshape(-1)
    for step, levels in enumerate(levels_q8):
        label = labels[step, 0]
        if label >= 0:
            if label != scene[0]:
                if scene[0] >= 0:
                    scenes[scene[0]] = copies[0]
                copies[1] = scenes[label]
                scene[0], wait[0] = label, 0
            if wait[0] == 0:
                copies[0] = copies[1]
                copies[1] = scenes[label]
                wait[0] = copy_steps
            wait[0] -= 1
            _follow(scenes[label, 0], levels, rates_q15[0], REACHES_Q8[0])
            if pauses[step, 0]:
                _follow(scenes[label, 1], levels, rates_q15[1], REACHES_Q8[1])
        for i in range(len(flat)):
            result[step, i] = flat[i]


@operator
def _total_q8(levels_q8: IntArray, fractions_q8: IntArray) -> int:
    """The level of the bands together, plus a constant."""
    peak_q8, sum_q14 = int(levels_q8.max()), 0
    for level_q8 in levels_q8:
        sum_q14 += exp2_q14(level_q8 - peak_q8)
    return peak_q8 + log2_q8(sum_q14, fractions_q8)


_FIRST, _STOP = LEVEL_BANDS.start, LEVEL_BANDS.stop


@kernel
def _separate(
    whole_q8: IntArray, noise_q8: IntArray, fractions_q8: IntArray
) -> tuple[IntArray, int]:
    """The signal's levels, and its total over that of the noise."""
    signal_q8 = whole_q8.copy()
    for band in range(len(whole_q8)):
        share_q14 = 16384 - exp2_q14(min(noise_q8[band] - whole_q8[band], 0))
        signal_q8[band] += log2_q8(max(share_q14, LEAST_SHARE_Q14), fractions_q8) - 14 * 256
    signal = _total_q8(signal_q8[_FIRST:_STOP], fractions_q8)
    return signal_q8, signal - _total_q8(noise_q8[_FIRST:_STOP], fractions_q8)
