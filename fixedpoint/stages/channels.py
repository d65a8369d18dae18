"""The level in each of the compressor's channels, against that of speech at 65 dB SPL.

A channel has two bands of its own, and its gain also reaches the band to either side. Of those
four it takes the one that is furthest above its reference. A mean would miss a sibilant that fills
only one of them, and so give it too much gain.
"""

from earsmith.fixedpoint.errors import ShapeError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

LEAST_Q8, MOST_Q8 = -15 * 256, 20 * 256  # -45 to 60 dB


class Channels(Stage):
    kind = "channels"

    def __init__(
        self, name: str, schedule: Schedule, levels_q8: Field, references_q8: IntArray
    ) -> None:
        super().__init__(name, schedule)
        self.levels_q8 = self.input("levels_q8", levels_q8, ANY)
        if levels_q8.size % 2:
            raise ShapeError(f"{name} takes bands in pairs, but {levels_q8.path} has an odd number")
        self.references_q8 = self.table(
            "references_q8",
            references_q8,
            (levels_q8.size,),
            "each band's reference level, that of normal speech",
        )
        self.excess_q8 = self.output(
            "excess_q8",
            levels_q8.size // 2,
            (LEAST_Q8, MOST_Q8),
            "each channel's level above normal speech",
            scratch=True,
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.excess_q8.rows(len(inputs[0]))
        _loudest(inputs[0], self.references_q8.values, result)
        return [result]


@kernel
def _loudest(levels_q8: IntArray, references_q8: IntArray, result: IntArray) -> None:
    bands = len(references_q8)
    for step in range(len(levels_q8)):
        for k in range(bands // 2):
            most_q8 = LEAST_Q8
            for band in range(max(2 * k - 1, 0), min(2 * k + 3, bands)):
                most_q8 = max(most_q8, levels_q8[step, band] - references_q8[band])
            result[step, k] = min(most_q8, MOST_Q8)
