"""Passes a label on only when it comes for the second time in a row, and soon enough."""

from collections.abc import Sequence

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State


class Twice(Stage):
    """`heard` returns to -1 between labels. A third utterance starts a new pair.

    `leads` are those of the last labels. A negative one says that its word has left its slot.
    """

    kind = "twice"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        heard: Field,
        window_steps: int,
        leads: Sequence[Field] = (),
    ) -> None:
        super().__init__(name, schedule)
        self.heard = self.input("heard", heard, 1)
        self.first_slot = heard.high + 1 - len(leads)
        self.leads = {
            label: self.input(f"lead_{label}", lead, 1)
            for label, lead in enumerate(leads, self.first_slot)
        }
        self.window_steps = window_steps
        labels = heard.low, heard.high
        self.last = self.state("last", None, labels, "the label heard one step ago", -1)
        self.first = self.state("first", None, labels, "the label that awaits its repetition", -1)
        self.timer = self.state("timer", None, (0, window_steps), "steps left for the repetition")
        self.label = self.output("label", None, labels, "the word just repeated, or -1", -1)

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.label.rows(len(inputs[0]))
        kept = state[self.last], state[self.first], state[self.timer]
        heard, leads = np.hsplit(np.hstack(inputs), [1])
        _pair(
            heard,
            leads,
            self.first_slot,
            self.window_steps,
            *kept,
            int(state[self.label][0]),
            result,
        )
        return [result]


@kernel
def _pair(
    heard: IntArray,
    leads: IntArray,
    first_slot: int,
    window_steps: int,
    last: IntArray,
    first: IntArray,
    timer: IntArray,
    label: int,
    result: IntArray,
) -> None:
    for step in range(len(heard)):
        timer[0] = max(timer[0] - 1, 0)
        if first[0] >= first_slot and leads[step, first[0] - first_slot] < 0:
            timer[0] = 0
        word = heard[step, 0]
        if word < 0:
            label = -1
        elif last[0] < 0:
            if timer[0] > 0 and word == first[0]:
                label, timer[0] = word, 0
            else:
                first[0], timer[0] = word, window_steps
        last[0] = word
        result[step, 0] = label
