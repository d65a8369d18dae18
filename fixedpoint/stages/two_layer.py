"""Evidence for three labels from two answers in turn, where a positive answer is yes.

The labels are "yes, then no", "yes, then yes" and "no". Each gets the weakest of the answers that
lead to it, so the second answer can never overrule the first.
"""

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State


class TwoLayer(Stage):
    kind = "two_layer"

    def __init__(self, name: str, schedule: Schedule, first: Field, second: Field) -> None:
        super().__init__(name, schedule)
        self.first = self.input("first", first, 1)
        self.second = self.input("second", second, 1)
        reach = max(-first.low, first.high, -second.low, second.high)
        self.evidence_q8 = self.output(
            "evidence_q8", 3, (-reach, reach), "the evidence for each label"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        first, second = inputs
        return [np.hstack([np.minimum(first, -second), np.minimum(first, second), -first])]
