"""The nearest codeword, found as the largest x·c - |c|²/2. The lowest index wins a tie."""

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
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

MAX_LENGTH = 4000  # of a codeword, so that half its square fits one word on the 56k


class Codeword(Stage):
    """While `gate` is 0 the result is the reserved index, one past the codebook's last."""

    kind = "codeword"

    def __init__(
        self, name: str, schedule: Schedule, source: Field, gate: Field, codebook: FloatArray
    ) -> None:
        super().__init__(name, schedule)
        self.source = self.input("source", source, ANY)
        self.gate = self.input("gate", gate, 1)
        vectors = quantise(self.given("vectors", codebook, (ANY, source.size)), 0)
        self.count = len(vectors)
        self.vectors = self.table(
            "vectors",
            vectors,
            (self.count, source.size),
            "the codebook, with one codeword in each row",
        )
        self.biases = self.table(
            "biases",
            -((vectors**2).sum(axis=1) >> 1),
            (self.count,),
            "each codeword's bias: minus half of its squared length",
            WIDE_BITS,
        )
        reach = max(-source.low, source.high)
        low, high = prove_dot(f"a sum in {name}", vectors, -reach, reach)
        lowest_bias = int(np.min(self.biases.values))
        require_fit(f"a score in {name}", low + lowest_bias, high, ACCUMULATOR_BITS)
        self.index = self.output(
            "index",
            None,
            (0, self.count),
            f"the nearest codeword, or {self.count} while the gate is shut",
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        x, gate = inputs
        result = self.index.rows(len(x))
        _nearest(x, gate, self.vectors.values, self.biases.values, result)
        return [result]


@kernel
def _nearest(
    x: IntArray, gate: IntArray, vectors: IntArray, biases: IntArray, result: IntArray
) -> None:
    count, size = vectors.shape
    for step in range(len(x)):
        nearest, best = count, 0
        for index in range(count if gate[step, 0] else 0):
            score = np.int64(biases[index])
            for i in range(size):
                score += vectors[index, i] * x[step, i]
            if index == 0 or score > best:
                nearest, best = index, int(score)
        result[step, 0] = nearest
