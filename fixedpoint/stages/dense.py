"""A matrix times a vector, floored once per row: cepstra, or a layer of a network."""

import numpy as np

from earsmith.fixedpoint.formats import (
    ACCUMULATOR_BITS,
    WIDE_BITS,
    FloatArray,
    IntArray,
    prove_dot,
    quantise,
    require_fit,
)
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State


class Dense(Stage):
    """`weights @ source + biases`, held within `limits`: a lower limit of 0 makes a rectifier.

    Weights of 1 or more need fewer than 15 `fraction_bits`. Biases are in the output's units.
    """

    kind = "dense"
    hot_inputs = ("source",)

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        source: Field,
        weights: FloatArray,
        biases: FloatArray | None = None,
        fraction_bits: int = 15,
        limits: tuple[int, int] | None = None,
    ) -> None:
        super().__init__(name, schedule)
        self.source = self.input("source", source, ANY)
        self.fraction_bits, self.limits = fraction_bits, limits
        title, shape = f"weights_q{fraction_bits}", (ANY, source.size)
        weights = self.given(title, weights, shape)
        self.weights = self.table(
            title,
            quantise(weights, fraction_bits),
            shape,
            f"the weights of {source.path}, with a row for each output",
        )
        rows = (len(weights),)
        self._offsets, self.biases = np.zeros(rows, np.int64), None
        if biases is not None:
            self._offsets = quantise(self.given("biases", biases, rows), 0)
            self.biases = self.table("biases", self._offsets, rows, "each output's bias", WIDE_BITS)
        low, high = prove_dot(f"a sum in {name}", self.weights.values, source.low, source.high)
        low = (low >> fraction_bits) + int(self._offsets.min())
        high = (high >> fraction_bits) + int(self._offsets.max())
        require_fit(f"a sum in {name}", low, high, ACCUMULATOR_BITS)
        self.value = self.output(
            "value",
            len(weights),
            limits or (low, high),
            f"weighted sums of {source.path}",
            scratch=True,
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result, span = self.value.rows(len(inputs[0])), (self.value.low, self.value.high)
        _multiply(inputs[0], self.weights.values, self.fraction_bits, self._offsets, *span, result)
        return [result]


def finest_fraction_bits(weights: FloatArray, source: Field) -> int:
    """The most that leave each weight within its word, and each sum within the accumulator."""
    reach = np.abs(weights).sum(axis=1).max() * max(-source.low, source.high)
    fullness = max(np.abs(weights).max() / 2**15, reach / 2**31, 2**-16)
    return int(np.clip(-np.log2(1.01 * fullness), 0, 15))


@kernel
def _multiply(
    x: IntArray,
    weights: IntArray,
    fraction_bits: int,
    biases: IntArray,
    low: int,
    high: int,
    result: IntArray,
) -> None:
    rows, columns = weights.shape
    for step in range(len(x)):
        for row in range(rows):
            total = 0
            for column in range(columns):
                total += weights[row, column] * x[step, column]
            result[step, row] = clamp((total >> fraction_bits) + biases[row], low, high)
