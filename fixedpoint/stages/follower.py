"""Smooths each band's level: quickly upwards and slowly downwards.

A frame is shorter than a low voice's pitch period, so its levels flutter. Following the upper
side of the flutter comes close to averaging powers, without leaving the logarithms.
"""

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

_ATTACK_Q2 = 3


class Follower(Stage):
    """Each step covers 3/4 of a rise and 1/4 of a fall, so it never passes its input."""

    kind = "follower"
    attack_q2 = _ATTACK_Q2

    def __init__(self, name: str, schedule: Schedule, source: Field) -> None:
        super().__init__(name, schedule)
        self.source = self.input("source", source, ANY)
        self.value = self.output(
            "value", source.size, (source.low, source.high), f"smoothed {source.path}", source.low
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.value.rows(len(inputs[0]))
        _follow(inputs[0], state[self.value].astype(np.int32), result)
        return [result]


@kernel
def _follow(x: IntArray, value: IntArray, result: IntArray) -> None:
    for step in range(len(x)):
        for i in range(len(value)):
            change = x[step, i] - value[i]
            value[i] += (change + (_ATTACK_Q2 - 1) * max(change, 0)) >> 2
            result[step, i] = value[i]
