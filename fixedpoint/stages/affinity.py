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
MAX_PAIR, MAX_SCORE = 257 * MAX_WEIGHT, 32767


def pair_up(rows: IntArray) -> IntArray:
    """The weights of each two rows, after their biases, as one row of words."""
    return 256 * rows[0::2, 1:] + rows[1::2, 1:]


def _split(pairs: IntArray) -> IntArray:
    firsts = (pairs.astype(np.int32) + 128) >> 8
    return np.hstack([firsts, pairs - 256 * firsts]).reshape(-1, pairs.shape[1]).astype(np.int16)


class Affinity(Stage):
    """Each of an even number of `rows` is a bias followed by the weights."""

    kind = "affinity"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        source: Field,
        rows: IntArray,
        switch: Field | None = None,
    ) -> None:
        super().__init__(name, schedule, switch)
        self.source = self.input("source", source, ANY)
        rows = self.given("rows", rows, (ANY, 1 + source.size))
        if len(rows) % 2:
            raise ShapeError(f"table {name}_rows must have an even number of rows")
        biases, self.weights = rows[:, 0], np.ascontiguousarray(rows[:, 1:], np.int16)
        heaviest, reach = int(np.abs(rows[:, 1:]).max()), max(-source.low, source.high)
        require_fit(f"a weight in {name}", -heaviest, heaviest, 8)
        _, most = prove_dot(f"a sum in {name}", self.weights, -reach, reach)
        require_fit(f"a sum in {name}", -most, most, WORD_BITS)
        self.reach, scores = reach, (-MAX_SCORE, MAX_SCORE)
        self.pairs = self.loadable(
            "pairs",
            pair_up(rows),
            (len(rows) // 2, source.size),
            "8-bit weights, a row per two patterns: 256 times the first's plus the second's",
            (-MAX_PAIR, MAX_PAIR),
        )
        self.biases = self.loadable("biases", biases, (len(rows),), "each pattern's bias", scores)
        swings = reach * np.abs(rows[:, 1:]).sum(axis=1)
        span = int((biases - swings).min()), int((biases + swings).max())
        self.value = self.output(
            "value", len(rows), scores if switch else span, "each pattern's score"
        )

    def admits(self, pairs: IntArray, biases: IntArray) -> bool:
        """Whether no score of these patterns can overflow. A loader must check that."""
        swings = self.reach * np.abs(_split(pairs)).sum(axis=1)
        return bool((np.abs(biases.astype(np.int32)) + swings <= MAX_SCORE).all())

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.value.rows(len(inputs[0]))
        weights = _split(state[self.pairs]) if self.switch else self.weights
        _match(inputs[0], np.ascontiguousarray(weights.T), self.biases.now(state), result)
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
