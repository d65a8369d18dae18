"""Each band's prescribed gain, as a change from its gain for speech at 65 dB SPL.

The law has one slope below the band's reference level and one above it, between two bounds.
"""

from earsmith.fixedpoint.formats import FloatArray, IntArray, gain_q8, quantise
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp, mul_q15
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

MAX_CHANGE_Q8 = 2047  # 48 dB


class GainLaw(Stage):
    """`slopes[band]` is in dB per dB, below and above; `bounds_db` is (least, most) per band."""

    kind = "gain_law"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        levels_q8: Field,
        references_q8: IntArray,
        slopes: FloatArray,
        bounds_db: FloatArray,
    ) -> None:
        super().__init__(name, schedule)
        self.levels_q8 = self.input("levels_q8", levels_q8, ANY)
        bands = levels_q8.size
        slopes = self.given("slopes_q15", slopes, (bands, 2))
        bounds_db = self.given("bounds_db", bounds_db, (bands, 2))
        self.references_q8 = self.table(
            "references_q8", references_q8, (bands,), "calibrated band levels"
        )
        # Levels are log2 of power and gains log2 of amplitude, hence the half.
        self.slopes_q15 = self.setting(
            "slopes_q15",
            quantise(slopes / 2, 15),
            (bands, 2),
            (-16384, 16384),
            "per band: below, above",
        )
        least, most = gain_q8(bounds_db.T).clip(-MAX_CHANGE_Q8, MAX_CHANGE_Q8)
        self.least_q8 = self.setting("least_q8", least, (bands,), (-MAX_CHANGE_Q8, 0), "per band")
        self.most_q8 = self.setting("most_q8", most, (bands,), (0, MAX_CHANGE_Q8), "per band")
        self.change_q8 = self.output(
            "change_q8", bands, (-MAX_CHANGE_Q8, MAX_CHANGE_Q8), "from the gain at 65 dB"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.change_q8.rows(len(inputs[0]))
        slopes, least, most = (state[setting] for setting in self.settings)
        _apply(inputs[0], self.references_q8.values, slopes, least, most, result)
        return [result]


@kernel
def _apply(
    levels_q8: IntArray,
    references_q8: IntArray,
    slopes_q15: IntArray,
    least_q8: IntArray,
    most_q8: IntArray,
    result: IntArray,
) -> None:
    for step in range(len(levels_q8)):
        for band in range(len(references_q8)):
            excess_q8 = levels_q8[step, band] - references_q8[band]
            slope_q15 = slopes_q15[band, 0] if excess_q8 < 0 else slopes_q15[band, 1]
            result[step, band] = clamp(mul_q15(excess_q8, slope_q15), least_q8[band], most_q8[band])
