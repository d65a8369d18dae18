"""Finds the pauses of speech: frames near a floor that falls fast and rises slowly.

A frame's level is the mean of its 16 band levels in decibels, so speech in any band lifts it,
however weak that band is. If no pause comes for a while, the noise has risen, and the floor moves
to the lowest level of that while.
"""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.fixedpoint.stages.spectrum import BANDS

# For a step of 16 ms. The sum of 16 levels in Q8 is their mean in Q12.
RISE_Q12 = 128  # 6 dB a second
FALL_BITS = 2
MARGIN_Q12 = 2048  # 1.5 dB
PATIENCE = 188  # 3 s


class Pause(Stage):
    kind = "pause"

    def __init__(self, name: str, schedule: Schedule, levels_q8: Field) -> None:
        super().__init__(name, schedule)
        self.levels_q8 = self.input("levels_q8", levels_q8, BANDS)
        self.rise_q12, self.fall_bits = RISE_Q12, FALL_BITS
        self.margin_q12, self.patience = MARGIN_Q12, PATIENCE
        span = 0, levels_q8.size * levels_q8.high
        self.state("floor_q12", None, span, "the noise floor, as a mean band level", span[1])
        self.state("lowest_q12", None, span, "the lowest level since the last pause")
        self.state("waited", None, (0, PATIENCE), "steps since the last pause")
        self.found = self.output("found", None, (0, 1), "1 in a pause, else 0")

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.found.rows(len(inputs[0]))
        floor, lowest, waited = (state[field] for field in self.state_fields)
        _find(inputs[0], floor, lowest, waited, result)
        return [result]


@kernel
def _find(
    levels_q8: IntArray,
    floor_q12: IntArray,
    lowest_q12: IntArray,
    waited: IntArray,
    found: IntArray,
) -> None:
    for step, levels in enumerate(levels_q8):
        level_q12 = levels.sum()
        if waited[0] == 0 or level_q12 < lowest_q12[0]:
            lowest_q12[0] = level_q12
        waited[0] += 1
        if waited[0] == PATIENCE:
            floor_q12[0] = lowest_q12[0]
        gap_q12 = level_q12 - floor_q12[0]
        floor_q12[0] += RISE_Q12 if gap_q12 > RISE_Q12 else gap_q12 >> FALL_BITS
        found[step, 0] = level_q12 < floor_q12[0] + MARGIN_Q12
        if found[step, 0] or waited[0] == PATIENCE:
            waited[0] = 0
