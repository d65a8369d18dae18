"""How far each band stands above its own floor, and how far it lies under the loudest band's peak.

Floor and peak are averages in decibels that move quickly one way and slowly the other. The results
are differences of levels, so they do not depend on the calibration or on how loud the sound is.
A step of 1024 is 12 dB over the floor, and 24 dB under the peak.
"""

from earsmith.fixedpoint.formats import WIDE_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

LEAST, MOST = -2048, 2047
EXTRA_BITS = 8  # of the floors and the peak, so that their slow direction still moves them
SLOW_LOG2, FLOOR_FALL_LOG2, PEAK_RISE_LOG2 = 8, 4, 2  # time constants, in steps
CENTRE = 1024  # the usual distance from the floor and from the peak, which becomes 0


class Prominence(Stage):
    """`value` holds each band's height over its floor, and then each one's under the peak."""

    kind = "prominence"
    extra_bits, centre = EXTRA_BITS, CENTRE
    slow_log2, floor_fall_log2, peak_rise_log2 = SLOW_LOG2, FLOOR_FALL_LOG2, PEAK_RISE_LOG2

    def __init__(self, name: str, schedule: Schedule, levels_q8: Field) -> None:
        super().__init__(name, schedule)
        self.levels_q8 = self.input("levels_q8", levels_q8, ANY)
        bands, span = levels_q8.size, (levels_q8.low << EXTRA_BITS, levels_q8.high << EXTRA_BITS)
        require_fit(f"the state of {name}", *span, WIDE_BITS)
        self.floors_q16 = self.state("floors_q16", bands, span, "each band's floor", span[1])
        self.peak_q16 = self.state("peak_q16", None, span, "the loudest band's peak", span[0])
        self.value = self.output(
            "value",
            2 * bands,
            (LEAST, MOST),
            "each band against its floor, and then against the peak",
            scratch=True,
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.value.rows(len(inputs[0]))
        _compare(inputs[0], state[self.floors_q16], state[self.peak_q16], result)
        return [result]


@kernel
def _compare(
    levels_q8: IntArray, floors_q16: IntArray, peak_q16: IntArray, result: IntArray
) -> None:
    bands = len(floors_q16)
    for step in range(len(levels_q8)):
        loudest_q8, peak_q8 = levels_q8[step, 0], peak_q16[0] >> EXTRA_BITS
        for band in range(bands):
            level_q8 = levels_q8[step, band]
            gap_q16 = (level_q8 << EXTRA_BITS) - floors_q16[band]
            floors_q16[band] += gap_q16 >> (SLOW_LOG2 if gap_q16 >= 0 else FLOOR_FALL_LOG2)
            result[step, band] = clamp((gap_q16 >> EXTRA_BITS) - CENTRE, LEAST, MOST)
            result[step, bands + band] = clamp(((level_q8 - peak_q8) >> 1) + CENTRE, LEAST, MOST)
            loudest_q8 = max(loudest_q8, level_q8)
        gap_q16 = (loudest_q8 << EXTRA_BITS) - peak_q16[0]
        peak_q16[0] += gap_q16 >> (PEAK_RISE_LOG2 if gap_q16 >= 0 else SLOW_LOG2)
