"""Follows each band's level in decibels, with one time constant upwards and another downwards."""

from earsmith.fixedpoint.formats import WIDE_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import approach
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

_EXTRA_BITS = 9  # the state is Q17, so that a slow release still moves it


class Envelope(Stage):
    """`rates_q15` are the shares of the gap closed per step, in attack and in release."""

    kind = "envelope"
    extra_bits = _EXTRA_BITS

    def __init__(
        self, name: str, schedule: Schedule, levels_q8: Field, rates_q15: IntArray, start_q8: int
    ) -> None:
        super().__init__(name, schedule)
        self.levels_q8 = self.input("levels_q8", levels_q8, ANY)
        span_q17 = levels_q8.low << _EXTRA_BITS, levels_q8.high << _EXTRA_BITS
        require_fit(f"the state of {name}", *span_q17, WIDE_BITS)
        self.rates_q15 = self.setting(
            "rates_q15",
            rates_q15,
            (2,),
            (1, 32767),
            "the attack and release coefficients",
            multiplier=True,
        )
        self.fine_q17 = self.state(
            "fine_q17",
            levels_q8.size,
            span_q17,
            "the smoothed levels, with extra precision",
            start_q8 << _EXTRA_BITS,
        )
        self.value_q8 = self.output(
            "value_q8", levels_q8.size, (levels_q8.low, levels_q8.high), "the smoothed levels"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.value_q8.rows(len(inputs[0]))
        _smooth(inputs[0], state[self.rates_q15], state[self.fine_q17], result)
        return [result]


@kernel
def _smooth(levels_q8: IntArray, rates_q15: IntArray, fine_q17: IntArray, result: IntArray) -> None:
    for step in range(len(levels_q8)):
        for band in range(len(fine_q17)):
            level_q17 = levels_q8[step, band] << _EXTRA_BITS
            rate_q15 = rates_q15[0] if level_q17 > fine_q17[band] else rates_q15[1]
            fine_q17[band] = approach(fine_q17[band], level_q17, rate_q15)
            result[step, band] = fine_q17[band] >> _EXTRA_BITS
