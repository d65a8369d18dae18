"""Each feature one step ago and its slope around that step, scaled and clamped to six bits."""

from earsmith.fixedpoint.formats import WORD_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp, mul_q15
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

REACH = 32
LOW, HIGH = -REACH, REACH - 1


class Context(Stage):
    """Results and `gains_q15` alternate: a feature, its slope, the next feature, and so on."""

    kind = "context"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        source: Field,
        gains_q15: IntArray,
        switch: Field | None = None,
    ) -> None:
        super().__init__(name, schedule, switch)
        self.source = self.input("source", source, ANY)
        low, high = min(source.low, 0), max(source.high, 0)
        require_fit(f"a slope in {name}", low - high, high - low, WORD_BITS)
        self.gains_q15 = self.loadable(
            "gains_q15",
            gains_q15,
            (2 * source.size,),
            "the gain of each feature, then of its slope",
            (-32768, 32767),
        )
        self.last = self.state("last", source.size, (low, high), "the input one step ago")
        self.before = self.state("before", source.size, (low, high), "the input two steps ago")
        self.value = self.output(
            "value", 2 * source.size, (LOW, HIGH), "each feature, followed by its slope"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.value.rows(len(inputs[0]))
        _widen(inputs[0], self.gains_q15.now(state), state[self.last], state[self.before], result)
        return [result]


@kernel
def _widen(
    x: IntArray, gains_q15: IntArray, last: IntArray, before: IntArray, result: IntArray
) -> None:
    for step in range(len(x)):
        for i in range(len(last)):
            slope = x[step, i] - before[i]
            result[step, 2 * i] = clamp(mul_q15(last[i], gains_q15[2 * i]), LOW, HIGH)
            result[step, 2 * i + 1] = clamp(mul_q15(slope, gains_q15[2 * i + 1]), LOW, HIGH)
            before[i], last[i] = last[i], x[step, i]
