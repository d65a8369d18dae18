"""Gains that cut each knot by its share of a depth, which glides so that it makes no click."""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp
from earsmith.fixedpoint.shapes import ANY, require_within
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.fixedpoint.stages.byte_layer import ONE_Q10, VALUE_BITS

MOST_DEPTH_Q8 = 1024  # 24 dB
GLIDE_STEP_Q8 = 4  # 12 dB a second, at a step for each frame


class Cut(Stage):
    """The depth starts at 0, so nothing is cut before the shares have settled."""

    kind = "cut"
    share_bits, glide_step_q8 = VALUE_BITS, GLIDE_STEP_Q8

    def __init__(self, name: str, schedule: Schedule, shares_q10: Field, wanted_q8: Field) -> None:
        super().__init__(name, schedule)
        self.shares_q10 = self.input("shares_q10", shares_q10, ANY)
        self.wanted_q8 = self.input("wanted_q8", wanted_q8, 1)
        require_within(f"a share in {name}", shares_q10.low, shares_q10.high, range(ONE_Q10 + 1))
        self.depth_q8 = self.state(
            "depth_q8", None, (0, MOST_DEPTH_Q8), "the deepest cut, as glided to so far"
        )
        self.gains_q8 = self.output(
            "gains_q8",
            shares_q10.size,
            (-MOST_DEPTH_Q8, 0),
            "what is added to each knot's gain, as log2 of amplitude",
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.gains_q8.rows(len(inputs[0]))
        _cut(inputs[0], inputs[1], state[self.depth_q8], result)
        return [result]


@kernel
def _cut(shares_q10: IntArray, wanted_q8: IntArray, depth_q8: IntArray, result: IntArray) -> None:
    for step in range(len(shares_q10)):
        gap_q8 = clamp(wanted_q8[step, 0], 0, MOST_DEPTH_Q8) - depth_q8[0]
        depth_q8[0] += clamp(gap_q8, -GLIDE_STEP_Q8, GLIDE_STEP_Q8)
        for k in range(shares_q10.shape[1]):
            result[step, k] = (shares_q10[step, k] * -depth_q8[0]) >> VALUE_BITS
