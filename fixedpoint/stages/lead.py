"""By how much the score of a slot's word is over the threshold that was loaded with it."""

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.fixedpoint.stages.slots import Status

ABSENT = -1
THRESHOLDS = -4096, 32767


class Lead(Stage):
    """It is 0 for any score up to the threshold, and ABSENT unless the slot is listening."""

    kind = "lead"
    listening, absent = int(Status.LISTENING), ABSENT

    def __init__(self, name: str, schedule: Schedule, score: Field, status: Field) -> None:
        super().__init__(name, schedule)
        self.score, self.status = self.input("score", score, 1), self.input("status", status, 1)
        self.threshold = self.buffer("threshold", (1,), "the score to exceed", THRESHOLDS)
        span = ABSENT, max(score.high - self.threshold.low, 0)
        self.value = self.output("value", None, span, "the word's lead, or -1 for no word", ABSENT)

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        scores, statuses = inputs
        leads = np.maximum(scores - self.threshold.now(state), 0)
        result = self.value.rows(len(scores))
        result[:] = np.where(statuses == Status.LISTENING, leads, ABSENT)
        return [result]
