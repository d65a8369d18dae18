"""Turns one classifier's labels into a choice of program and steps of the volume.

Stages of this kind form a chain, one per classifier. Each passes on the choice of those before it,
unless it has made one of its own.
"""

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp
from earsmith.fixedpoint.shapes import require_within
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

YIELD = 0  # withdraw this classifier's choice; program 0 is the plain fitting
KEEP = -1
MAX_VOLUME_Q8 = 512  # 12 dB either way


class Program(Stage):
    """`actions[label]` is (a program, YIELD or KEEP; a step in Q8), done as the label appears."""

    kind = "program"
    program: Field
    volume_q8: Field

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        label: Field,
        actions: IntArray,
        before: "Program | None",
    ) -> None:
        super().__init__(name, schedule)
        self.label = self.input("label", label, 1)
        if before:
            self.input("fallback", before.program, 1)
            self.input("earlier_q8", before.volume_q8, 1)
        self.before, self.max_volume_q8 = before, MAX_VOLUME_Q8
        self.actions = self.table(
            "actions",
            actions,
            (label.high + 1, 2),
            "each label's action: a program, and a step of the volume",
        )
        chosen = self.actions.values[:, 0]
        last = max(int(chosen.max()), before.program.high if before else 0)
        require_within(
            f"a program in table {name}_actions", chosen.min(), last, range(KEEP, last + 1)
        )
        self.seen = self.state(
            "seen", None, (label.low, label.high), "the classifier's label one step ago", -1
        )
        self.choice = self.state("choice", None, (0, last), "this classifier's program, or 0")
        self.own_q8 = self.state(
            "own_q8", None, (-MAX_VOLUME_Q8, MAX_VOLUME_Q8), "this classifier's share of the volume"
        )
        self.program = self.output("program", None, (0, last), "the program to use")
        self.volume_q8 = self.output(
            "volume_q8", None, (-MAX_VOLUME_Q8, MAX_VOLUME_Q8), "the volume to use"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        labels, steps = inputs[0], len(inputs[0])
        programs, volumes = (
            [rows.copy() for rows in inputs[1:]]
            if self.before
            else np.zeros((2, steps, 1), np.int16)
        )
        seen, choice, own = (state[field] for field in self.state_fields)
        _select(labels, self.actions.values, seen, choice, own, programs, volumes)
        return [programs, volumes]


@kernel
def _select(
    labels: IntArray,
    actions: IntArray,
    seen: IntArray,
    choice: IntArray,
    own_q8: IntArray,
    programs: IntArray,
    volumes_q8: IntArray,
) -> None:
    for step, label in enumerate(labels[:, 0]):
        if label != seen[0] and label >= 0:
            if actions[label, 0] != KEEP:
                choice[0] = actions[label, 0]
            own_q8[0] = clamp(own_q8[0] + actions[label, 1], -MAX_VOLUME_Q8, MAX_VOLUME_Q8)
        seen[0] = label
        if choice[0] != YIELD:
            programs[step, 0] = choice[0]
        volumes_q8[step, 0] = clamp(volumes_q8[step, 0] + own_q8[0], -MAX_VOLUME_Q8, MAX_VOLUME_Q8)
