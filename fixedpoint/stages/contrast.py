"""Band levels with the noise, the loudness and most of the microphone taken out.

A band near its tracked noise floor is pushed down. All bands are then taken relative to the recent
peak and cut off 36 dB under it, so a word looks much the same in quiet as in noise. Last, 3/4 of
each band's running mean is removed. Times are for steps of 32 ms; 256 is 3 dB.
"""

import numpy as np

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import WORD_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

RISE_Q8 = 24  # of the floor in a step: 9 dB/s
DEPTH_Q8 = 14 * 256  # the floor stays this near the peak, so it recovers soon from digital silence
MARGIN_Q8 = 3 * 256  # a band that is less far above its floor loses twice the shortfall
FALL_Q8 = 16  # of the peak in a step: 6 dB/s
RANGE_Q8 = 12 * 256
LOADED_BOOSTS_Q8 = 0, 16 * 256
_MEAN_SHIFT = 4  # the running mean has a time constant of 16 steps
_MEAN_SHARE_Q2 = 3


class Contrast(Stage):
    """`boosts_q8` are added first. They make the spectrum of average speech flat."""

    kind = "contrast"
    mean_shift, mean_share_q2 = _MEAN_SHIFT, _MEAN_SHARE_Q2

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        levels_q8: Field,
        boosts_q8: IntArray,
        switch: Field | None = None,
    ) -> None:
        super().__init__(name, schedule, switch)
        self.levels_q8 = self.input("levels_q8", levels_q8, ANY)
        self.rise_q8, self.depth_q8, self.margin_q8 = RISE_Q8, DEPTH_Q8, MARGIN_Q8
        self.fall_q8, self.range_q8 = FALL_Q8, RANGE_Q8
        self.boosts_q8 = self.loadable(
            "boosts_q8",
            boosts_q8,
            (levels_q8.size,),
            "each band's pre-emphasis, which makes average speech flat",
            LOADED_BOOSTS_Q8,
        )
        if min(levels_q8.low, self.boosts_q8.low) < 0:
            raise EarsmithError(f"{name} needs levels and boosts from 0 up")
        bands, top_q8 = levels_q8.size, levels_q8.high + self.boosts_q8.high
        require_fit(f"a level in {name}", -top_q8 - RANGE_Q8, top_q8, WORD_BITS)
        self.floors_q8 = self.state(
            "floors_q8",
            bands,
            (0, top_q8),
            "each band's noise floor",
            levels_q8.high if switch else top_q8,
        )
        if switch:  # The floors start from the greatest level that the word's own boosts give.
            doc = "the greatest of the boosts"
            self.raised_by[self.floors_q8] = self.buffer("most_q8", (1,), doc, LOADED_BOOSTS_Q8)
        self.peak_q8 = self.state(
            "peak_q8", None, (0, top_q8), "the decaying peak of the loudest band"
        )
        self.means_q8 = self.state(
            "means_q8",
            bands,
            (-RANGE_Q8, 0),
            "each band's running mean, relative to the peak",
            -RANGE_Q8 // 2,
        )
        self.value_q8 = self.output(
            "value_q8",
            bands,
            (-RANGE_Q8, _MEAN_SHARE_Q2 * RANGE_Q8 // 4),
            "each band's normalised level",
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.value_q8.rows(len(inputs[0]))
        kept = state[self.floors_q8], state[self.peak_q8], state[self.means_q8]
        _contrast(inputs[0], self.boosts_q8.now(state), *kept, result)
        return [result]


@kernel
def _contrast(
    levels_q8: IntArray,
    boosts_q8: IntArray,
    floors_q8: IntArray,
    peak_q8: IntArray,
    means_q8: IntArray,
    result: IntArray,
) -> None:
    cleaned_q8 = np.empty(len(floors_q8), np.int64)
    for step in range(len(levels_q8)):
        deepest_q8, top_q8 = peak_q8[0] - DEPTH_Q8, max(peak_q8[0] - FALL_Q8, 0)
        for band in range(len(floors_q8)):
            level_q8 = levels_q8[step, band] + boosts_q8[band]
            change_q8 = min((level_q8 - floors_q8[band]) >> 1, RISE_Q8)
            floors_q8[band] = max(floors_q8[band] + change_q8, deepest_q8)
            cleaned_q8[band] = level_q8 + 2 * min(level_q8 - floors_q8[band] - MARGIN_Q8, 0)
            top_q8 = max(top_q8, cleaned_q8[band])
        peak_q8[0] = top_q8
        for band in range(len(floors_q8)):
            height_q8 = max(cleaned_q8[band] - top_q8, -RANGE_Q8)
            means_q8[band] += (height_q8 - means_q8[band]) >> _MEAN_SHIFT
            result[step, band] = height_q8 + ((-_MEAN_SHARE_Q2 * means_q8[band]) >> 2)
