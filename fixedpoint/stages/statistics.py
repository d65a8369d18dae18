"""The running mean of each input, and its mean absolute deviation from that mean.

Both are one-pole smoothers. Their rate starts at 1 and falls as 2/n to its final value, so the
first steps average all that has been heard, and no guess at a starting value lingers.
"""

import numpy as np

from earsmith.fixedpoint.formats import IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import approach
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

_EXTRA_BITS = 8  # the state's precision beyond the input's


class Statistics(Stage):
    """`value` is the means, then the deviations. While `gate`, if given, is 0, nothing changes."""

    kind = "statistics"
    extra_bits = _EXTRA_BITS

    def __init__(
        self, name: str, schedule: Schedule, source: Field, rate_q15: int, gate: Field | None = None
    ) -> None:
        super().__init__(name, schedule)
        self.source = self.input("source", source, ANY)
        self.gate = gate and self.input("gate", gate, 1)
        self.final_rate_q15 = max(1, rate_q15)
        require_fit(f"the rate of {name}", 0, rate_q15, 16)
        low = min(source.low, 0)
        high = max(source.high, 0) - low
        self.value = self.output(
            "value", 2 * source.size, (low, high), f"means of {source.path}, then deviations"
        )
        self.fine = self.state(
            "fine",
            2 * source.size,
            (low << _EXTRA_BITS, high << _EXTRA_BITS),
            "the means and deviations, with extra precision",
        )
        self.rate_q15 = self.state(
            "rate_q15", None, (1, 32767), "the next step's smoothing coefficient", 32767
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        x, result = inputs[0], self.value.rows(len(inputs[0]))
        gate = inputs[1] if self.gate else np.ones((len(x), 1), np.int16)
        _follow(x, gate, self.final_rate_q15, state[self.rate_q15], state[self.fine], result)
        return [result]


@kernel
def _follow(
    x: IntArray,
    gate: IntArray,
    final_rate_q15: int,
    rate_q15: IntArray,
    fine: IntArray,
    result: IntArray,
) -> None:
    size = x.shape[1]
    for step in range(len(x)):
        if gate[step, 0]:
            rate = int(rate_q15[0])
            for i in range(size):
                target = int(x[step, i]) << _EXTRA_BITS
                fine[i] = approach(fine[i], target, rate)
                fine[size + i] = approach(fine[size + i], abs(target - fine[i]), rate)
            rate_q15[0] = max(rate + ((-rate * rate) >> 16), final_rate_q15)
        for i in range(2 * size):
            result[step, i] = fine[i] >> _EXTRA_BITS
