"""The program that one classifier of scenes asks for.

Stages of this kind form a chain, one per classifier. Each passes on the choice of those before it,
unless it has made one of its own.
"""

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.shapes import require_within
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

PLAIN = 0  # the fitting without any offsets; as a label's program, it leaves the choice to others
MAX_PROGRAMS = 64  # besides the plain one


class Program(Stage):
    """`programs` has one for each label. While there is no label, the last choice stands."""

    kind = "program"
    program: Field

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        label: Field,
        programs: IntArray,
        fallback: Field | None,
    ) -> None:
        super().__init__(name, schedule)
        self.label = self.input("label", label, 1)
        self.fallback = fallback and self.input("fallback", fallback, 1)
        self.programs = self.table("programs", programs, (label.high + 1,), "each label's program")
        first, last = int(self.programs.values.min()), int(self.programs.values.max())
        require_within(f"a program in table {name}_programs", first, last, range(MAX_PROGRAMS + 1))
        self.choice = self.state("choice", None, (0, last), "this classifier's program, or 0")
        last = max(last, fallback.high if fallback else 0)
        self.program = self.output("program", None, (0, last), "the program to use")

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        labels = inputs[0][:, 0]
        choices = np.concatenate([state[self.choice], self.programs.values[labels]])
        latest = np.maximum.accumulate(np.where(labels >= 0, np.arange(1, len(choices)), 0))
        result = self.program.rows(len(labels))
        result[:, 0] = choices[latest]
        state[self.choice][0] = choices[latest.max(initial=0)]
        return [np.where(result == PLAIN, inputs[1], result) if self.fallback else result]
