"""How well small features match each of some patterns: a bias plus a sum with 8-bit weights.

Two patterns share each word of the table, and one multiplication serves both. Their sums can be
told apart afterwards because each is proven to fit 16 bits.
"""

import numpy as np

from earsmith.fixedpoint.errors import ShapeError
from earsmith.fixedpoint.formats import WORD_BITS, IntArray, prove_dot, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

MAX_WEIGHT = 127


class Affinity(Stage):
    """Each of an even number of `rows` is a bias followed by the weights."""

    kind = "affinity"

    def __init__(self, name: str, schedule: Schedule, source: Field, rows: IntArray) -> None:
        super().__init__(name, schedule)
        self.source = self.input("source", source, ANY)
        rows = self.given("rows", rows, (ANY, 1 + source.size))
        if len(rows) % 2:
            raise ShapeError(f"table {name}_rows must have an even number of rows")
        biases, self.weights = rows[:, 0], np.ascontiguousarray(rows[:, 1:], np.int16)
        heaviest, reach = int(np.abs(rows[:, 1:]).max()), max(-source.low, source.high)
        require_fit(f"a weight in {name}", -heaviest, heaviest, 8)
        _, most = prove_dot(f"a sum in {name}", self.weights, -reach, reach)
        require_fit(f"a sum in {name}", -most, most, WORD_BITS)
        self.pairs = self.table(
            "pairs",
            256 * rows[0::2, 1:] + rows[1::2, 1:],
            (len(rows) // 2, source.size),
            "8-bit weights, a row per two patterns: 256 times the first's plus the second's",
        )
        self.biases = self.table("biases", biases, (len(rows),), "each pattern's bias")
        swings = reach * np.abs(rows[:, 1:]).sum(axis=1)
        span = int((biases - swings).min()), int((biases + swings).max())
        self.value = self.output("value", len(rows), span, "each pattern's score")

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.value.rows(len(inputs[0]))
        _match(inputs[0], np.ascontiguousarray(self.weights.T), self.biases.values, result)
        return [result]


@kernel
def _match(x: IntArray, columns: IntArray, biases: IntArray, result: IntArray) -> None:
    """Patterns are the inner dimension, which vectorises. Every partial sum fits the result."""
    for step in range(len(x)):
        sums = result[step]
        for row in range(len(sums)):
            sums[row] = biases[row]
        for i in range(len(columns)):
            feature, weights = x[step, i], columns[i]
            for row in range(len(sums)):
                sums[row] += weights[row] * feature
