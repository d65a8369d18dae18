"""Whether the summed power of a run of bands reaches a threshold, from their logarithms.

A band that is d octaves under the threshold adds 2**-d of it. The gate takes (1 - d/7.5)**4 for
that, which needs no table and puts the threshold within 1 dB for any spread of the power.
"""

from earsmith.fixedpoint.errors import ShapeError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp
from earsmith.fixedpoint.shapes import ANY, require_within
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

_REACH_Q3 = 60  # 7.5 octaves
_TOP_Q3 = 63  # so that a term is under 2**24


class LevelGate(Stage):
    kind = "level_gate"
    top_q3 = _TOP_Q3

    def __init__(
        self, name: str, schedule: Schedule, levels_q8: Field, bands: range, threshold_q8: int
    ) -> None:
        super().__init__(name, schedule)
        self.levels_q8 = self.input("levels_q8", levels_q8, ANY)
        self.bands = bands
        if not bands or bands.step != 1:
            raise ShapeError(f"the bands of {name} must be a run of one or more neighbours")
        require_within(f"the bands of {name}", bands[0], bands[-1], range(levels_q8.size))
        self.base_q3 = (threshold_q8 >> 5) - _REACH_Q3
        self.reach_q3 = _REACH_Q3
        self.open = self.output("open", None, (0, 1), "1 while the level reaches the threshold")

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.open.rows(len(inputs[0]))
        _gate(inputs[0], self.bands.start, self.bands.stop, self.base_q3, result)
        return [result]


@kernel
def _gate(levels_q8: IntArray, first: int, stop: int, base_q3: int, result: IntArray) -> None:
    for step in range(len(levels_q8)):
        total = 0
        for level_q8 in levels_q8[step, first:stop]:
            height = clamp((level_q8 >> 5) - base_q3, 0, _TOP_Q3)
            total += (height * height) * (height * height)
        result[step, 0] = total >= _REACH_Q3**4
