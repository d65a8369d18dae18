"""One FIR over the recent steps of each feature. Taps that sum to zero keep only its changes."""

import numpy as np

from earsmith.fixedpoint.formats import FloatArray, IntArray, prove_dot, quantise
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State


class Deltas(Stage):
    """`taps` start with the newest step's. The history stays put, and the taps slide over it."""

    kind = "deltas"

    def __init__(self, name: str, schedule: Schedule, source: Field, taps: FloatArray) -> None:
        super().__init__(name, schedule)
        self.source = self.input("source", source, ANY)
        taps_q15 = quantise(self.given("taps_q15", taps, (ANY,)), 15)
        self.length = len(taps_q15)
        self.taps_q15 = self.table(
            "taps_q15",
            np.tile(taps_q15, 2),
            (2 * self.length,),
            "the taps, newest first, stored twice so that they can start at any slot of the ring",
        )
        span = min(source.low, 0), max(source.high, 0)
        low, high = prove_dot(f"a sum in {name}", taps_q15, *span)
        self.history = self.state(
            "history",
            source.size * self.length,
            span,
            "a ring buffer of recent values for each feature",
        )
        self.newest = self.state(
            "newest", None, (0, self.length - 1), "the slot of the newest value in each ring"
        )
        self.value = self.output(
            "value", source.size, (low >> 15, high >> 15), f"the deltas of {source.path}"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.value.rows(len(inputs[0]))
        rings = state[self.history].reshape(self.source.size, self.length)
        _filter(inputs[0], self.taps_q15.values, rings, state[self.newest], result)
        return [result]


@kernel
def _filter(
    x: IntArray, taps_q15: IntArray, rings: IntArray, newest: IntArray, result: IntArray
) -> None:
    """Unrolls each ring into a line, so that one tap at a time meets all the steps."""
    (features, length), steps = rings.shape, len(x)
    line, totals = np.empty(length + steps, np.int16), np.empty(steps, np.int32)
    last_slot = (newest[0] - steps) % length
    for feature in range(features):
        for age in range(length):
            line[length - 1 - age] = rings[feature, (newest[0] + age) % length]
        for step in range(steps):
            line[length + step] = x[step, feature]
        totals[:] = 0
        for age in range(length):
            tap_q15, earlier = taps_q15[age], line[length - age :]
            for step in range(steps):
                totals[step] += tap_q15 * earlier[step]
            rings[feature, (last_slot + age) % length] = line[-1 - age]
        for step in range(steps):
            result[step, feature] = totals[step] >> 15
    newest[0] = last_slot
