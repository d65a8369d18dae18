"""Turns the scores of some words into one label per utterance.

The word that gets furthest above its threshold is named once no better score has come for a few
steps. Its label is then held, and nothing else is heard, until all scores have long been low.
"""

from collections.abc import Sequence

import numpy as np

from earsmith.fixedpoint.formats import WORD_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

# In steps of 16 ms.
PATIENCE = 4
HOLD = 19
RECALL = 50  # for how long an open gate counts: from a word's loudest part to its last


class Trigger(Stage):
    """With a `gate`, scores count only while it has lately been open.

    The last `slots` scores are negative only while their word is absent, which withdraws it.
    """

    kind = "trigger"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        scores: Sequence[Field],
        thresholds: Sequence[int],
        gate: Field | None = None,
        slots: int = 0,
    ) -> None:
        super().__init__(name, schedule)
        for number, score in enumerate(scores):
            self.input(f"score_{number}", score, 1)
        self.gate = gate and self.input("gate", gate, 1)
        self.given("thresholds", thresholds, (len(scores),))
        self.words = list(zip(scores, thresholds, strict=True))
        self.slots = range(len(scores) - slots, len(scores))
        self.patience, self.hold, self.recall = PATIENCE, HOLD, RECALL
        most = max(0, *(score.high - threshold for score, threshold in self.words))
        least = min(score.low - threshold for score, threshold in self.words)
        require_fit(f"a threshold of {name}", min(thresholds), max(thresholds), WORD_BITS)
        require_fit(f"a lead in {name}", least, most, WORD_BITS)
        labels = -1, len(scores) - 1
        self.best = self.state("best", None, (0, most), "the candidate's lead over its threshold")
        self.candidate = self.state("candidate", None, labels, "the best word so far, or -1", -1)
        self.timer = self.state(
            "timer", None, (1, HOLD), "steps until the candidate becomes the label", HOLD
        )
        self.loud = (
            self.state("loud", None, (0, RECALL), "steps for which scores still count")
            if gate
            else None
        )
        self.label = self.output("label", None, labels, "the word just heard, or -1", -1)

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        scores = np.hstack(inputs[: len(self.words)])
        leads = scores - np.array([threshold for _, threshold in self.words], np.int32)
        if self.loud:
            _silence(inputs[-1], state[self.loud], leads)
        result = self.label.rows(len(leads))
        kept = state[self.best], state[self.candidate], state[self.timer]
        _choose(leads, scores, self.slots.start, *kept, int(state[self.label][0]), result)
        return [result]


@kernel
def _silence(gate: IntArray, loud: IntArray, leads: IntArray) -> None:
    for step in range(len(gate)):
        loud[0] = RECALL if gate[step, 0] else max(loud[0] - 1, 0)
        for word in range(leads.shape[1] if loud[0] == 0 else 0):
            leads[step, word] = 0


@kernel
def _choose(
    leads: IntArray,
    scores: IntArray,
    first_slot: int,
    best: IntArray,
    candidate: IntArray,
    timer: IntArray,
    label: int,
    result: IntArray,
) -> None:
    for step in range(len(leads)):
        if candidate[0] >= first_slot and scores[step, candidate[0]] < 0:
            candidate[0], best[0] = -1, 0
        leader = 0
        for word in range(leads.shape[1]):
            if leads[step, word] > leads[step, leader]:
                leader = word
        if leads[step, leader] <= best[0]:
            timer[0] -= 1
            if timer[0] == 0:
                label, candidate[0], best[0], timer[0] = candidate[0], -1, 0, HOLD
        elif label < 0:
            candidate[0], best[0], timer[0] = leader, leads[step, leader], PATIENCE
        else:
            timer[0] = HOLD
        result[step, 0] = label
