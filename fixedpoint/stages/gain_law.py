"""Each channel's prescribed gain, as a change from its gain for speech at 65 dB SPL.

The law has one slope below that speech's level and one above it, between two bounds.
"""

from earsmith.fixedpoint.formats import FloatArray, IntArray, gain_q8, quantise
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp, mul_q15
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

MAX_CHANGE_Q8 = 2047  # 48 dB


class GainLaw(Stage):
    """`slopes[k]` is in dB per dB, below and above; `bounds_db[k]` is (least, most)."""

    kind = "gain_law"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        excess_q8: Field,
        slopes: FloatArray,
        bounds_db: FloatArray,
    ) -> None:
        super().__init__(name, schedule)
        self.excess_q8 = self.input("excess_q8", excess_q8, ANY)
        size = excess_q8.size
        # Levels are log2 of power and gains log2 of amplitude, hence the half.
        slopes_q15 = quantise(self.given("slopes_q15", slopes, (size, 2)) / 2, 15)
        self.slopes_q15 = self.setting(
            "slopes_q15",
            slopes_q15,
            (size, 2),
            (-16384, 16384),
            "each channel's slope below normal speech, then above",
            multiplier=True,
        )
        bounds_db = self.given("bounds_db", bounds_db, (size, 2))
        least, most = gain_q8(bounds_db.T).clip(-MAX_CHANGE_Q8, MAX_CHANGE_Q8)
        self.least_q8 = self.setting(
            "least_q8", least, (size,), (-MAX_CHANGE_Q8, 0), "each channel's least change of gain"
        )
        self.most_q8 = self.setting(
            "most_q8", most, (size,), (0, MAX_CHANGE_Q8), "each channel's greatest change of gain"
        )
        self.change_q8 = self.output(
            "change_q8",
            size,
            (-MAX_CHANGE_Q8, MAX_CHANGE_Q8),
            "each channel's gain, less that for speech at 65 dB SPL",
            scratch=True,
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.change_q8.rows(len(inputs[0]))
        slopes, least, most = (state[setting] for setting in self.settings)
        _apply(inputs[0], slopes, least, most, result)
        return [result]


@kernel
def _apply(
    excess_q8: IntArray,
    slopes_q15: IntArray,
    least_q8: IntArray,
    most_q8: IntArray,
    result: IntArray,
) -> None:
    for step in range(len(excess_q8)):
        for k in range(len(least_q8)):
            slope_q15 = slopes_q15[k, 0] if excess_q8[step, k] < 0 else slopes_q15[k, 1]
            result[step, k] = clamp(mul_q15(excess_q8[step, k], slope_q15), least_q8[k], most_q8[k])
