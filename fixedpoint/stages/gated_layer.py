"""A recurrent layer whose units each move towards a candidate, as fast as their gate allows.

It is a GRU without the reset gate, and with clamps for its sigmoid and its tanh. A gate never shuts
entirely, so the layer forgets how it started.
"""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.fixedpoint.stages.byte_layer import ONE_Q10, VALUE_BITS, WEIGHT_BITS, ByteWeights

LEAST_Q10, MOST_Q10 = -ONE_Q10, ONE_Q10 - 1
LEAK_Q10 = 16  # what a shut gate lets through
MOST_GATE_Q10 = ONE_Q10 - LEAK_Q10


class GatedLayer(Stage):
    """Rows are a gate's and a candidate's in turn. Columns are the source's, then the units'."""

    kind = "gated_layer"
    value_bits, leak_q10, most_gate_q10 = VALUE_BITS, LEAK_Q10, MOST_GATE_Q10

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        source: Field,
        weights_q6: IntArray,
        biases_q10: IntArray,
    ) -> None:
        super().__init__(name, schedule)
        self.source = self.input("source", source, ANY)
        units = len(self.given("biases_q10", biases_q10, (ANY,))) // 2
        self.value_q10 = self.output("value_q10", units, (LEAST_Q10, MOST_Q10), "each unit's value")
        self.weights = ByteWeights(self, [source, self.value_q10], weights_q6, biases_q10)

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result, weights = self.value_q10.rows(len(inputs[0])), self.weights
        sums_q16, own_q6 = weights.products(inputs[0]), weights.columns_q6[self.source.size :]
        _recur(sums_q16, own_q6, weights.biases_q10.values, state[self.value_q10].copy(), result)
        return [result]


@kernel
def _recur(
    sums_q16: IntArray,
    columns_q6: IntArray,
    biases_q10: IntArray,
    units_q10: IntArray,
    result: IntArray,
) -> None:
    """`sums_q16` hold the source's part."""
    for step in range(len(sums_q16)):
        sums = sums_q16[step]
        for unit in range(len(units_q10)):
            x, weights = units_q10[unit], columns_q6[unit]
            for row in range(len(sums)):
                sums[row] += weights[row] * x
        for unit in range(len(units_q10)):
            gate_q10 = (sums[2 * unit] >> WEIGHT_BITS) + biases_q10[2 * unit]
            candidate_q10 = (sums[2 * unit + 1] >> WEIGHT_BITS) + biases_q10[2 * unit + 1]
            rate_q10 = clamp(gate_q10, 0, MOST_GATE_Q10) + LEAK_Q10
            gap_q10 = clamp(candidate_q10, LEAST_Q10, MOST_Q10) - units_q10[unit]
            units_q10[unit] += (rate_q10 * gap_q10 + ONE_Q10 // 2) >> VALUE_BITS
            result[step, unit] = units_q10[unit]
