"""Accumulates each label's log likelihood, and chooses a label with hysteresis.

No score falls further than log2(switch probability) behind the best. That is the forward
algorithm over labels that rarely change, with each sum replaced by its larger term.
"""

import numpy as np

from earsmith.fixedpoint.formats import WIDE_BITS, WORD_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import exp2_q14
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State


class Decision(Stage):
    """The first label comes after `settle_steps`; later ones need a lead of over `margin_q8`."""

    kind = "decision"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        evidence_q8: Field,
        floor_q8: int,
        margin_q8: int,
        settle_steps: int,
    ) -> None:
        super().__init__(name, schedule)
        self.evidence_q8 = self.input("evidence_q8", evidence_q8, ANY)
        self.floor_q8, self.margin_q8 = floor_q8, margin_q8
        swing_q8 = 2 * max(evidence_q8.high, -evidence_q8.low)
        require_fit(f"a score in {name}", floor_q8 - swing_q8, margin_q8, WIDE_BITS)
        self.wait = self.state(
            "wait", None, (0, settle_steps), "steps left before the first label", settle_steps
        )
        self.scores_q8 = self.output(
            "scores_q8",
            evidence_q8.size,
            (floor_q8, 0),
            "log2 of each label's probability over the best one's",
            bits=WIDE_BITS,
        )
        self.label = self.output(
            "label",
            None,
            (-1, evidence_q8.size - 1),
            "the current label, or -1 before the first",
            initial=-1,
        )
        self.probabilities = self.readout(
            f"{name.removesuffix('_decision')}_probabilities",
            self.scores_q8,
            "each label's probability, with 32767 for certainty",
            probabilities_q15,
            bits=WORD_BITS,
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        scores, labels = self.scores_q8.rows(len(inputs[0])), self.label.rows(len(inputs[0]))
        last_scores, last_label = state[self.scores_q8].astype(np.int64), int(state[self.label][0])
        limits = self.floor_q8, self.margin_q8
        _decide(inputs[0], *limits, state[self.wait], last_scores, last_label, scores, labels)
        return [scores, labels]


@kernel
def _decide(
    evidence_q8: IntArray,
    floor_q8: int,
    margin_q8: int,
    wait: IntArray,
    score_q8: IntArray,
    label: int,
    scores_q8: IntArray,
    labels: IntArray,
) -> None:
    for step in range(len(evidence_q8)):
        leader = 0
        for i in range(len(score_q8)):
            score_q8[i] += evidence_q8[step, i]
            if score_q8[i] > score_q8[leader]:
                leader = i
        best_q8 = score_q8[leader]
        for i in range(len(score_q8)):
            scores_q8[step, i] = score_q8[i] = max(score_q8[i] - best_q8, floor_q8)
        if wait[0] > 0:
            wait[0] -= 1
        elif label < 0 or score_q8[label] < -margin_q8:
            label = leader
        labels[step, 0] = label


def probabilities_q15(scores_q8: IntArray) -> IntArray:
    """Rows of scores as rows of probabilities. The firmware works these out only when asked."""
    result = np.empty(scores_q8.shape, np.int16)
    _normalise(np.atleast_2d(scores_q8), np.atleast_2d(result))
    return result


@kernel
def _normalise(scores_q8: IntArray, result: IntArray) -> None:
    for step in range(len(scores_q8)):
        total_q14 = 0
        for score_q8 in scores_q8[step]:
            total_q14 += exp2_q14(score_q8)
        reciprocal = (2**29 - 1) // total_q14
        for i, score_q8 in enumerate(scores_q8[step]):
            result[step, i] = (exp2_q14(score_q8) * reciprocal) >> 14
