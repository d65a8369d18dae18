"""Holds a sudden loud sound down until the gain control has heard it.

Gains that are worked out every second tick come up to 12 ms after the sound that they are for. So
each tick's level is measured on its samples, which the filter has yet to pass, and the taps are
scaled down by as much as that is over an allowed level. The allowed level rises by half in a tick,
up to twice the sound's, and falls by 8 dB a second to a floor, which normal speech stays under.
"""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.pipeline import TICK_SAMPLES
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import EVERY_TICK, Field, Stage, State

STRIDE = 3  # between the samples that are measured
LEVEL_SHIFT = 6  # from their summed magnitudes to a level
FALL_SHIFT = 8
MOST_LEVEL = 32767


class Onset(Stage):
    """`floor` is the mean magnitude of the samples up to which nothing is ever held down."""

    kind = "onset"
    stride, level_shift, fall_shift = STRIDE, LEVEL_SHIFT, FALL_SHIFT

    def __init__(
        self, name: str, samples: Field, offset_q6: Field, designed: Field, floor: float
    ) -> None:
        super().__init__(name, EVERY_TICK)
        self.samples = self.input("samples", samples, TICK_SAMPLES)
        self.offset_q6 = self.input("offset_q6", offset_q6, 1)
        self.designed = self.input("designed", designed, ANY)
        self.count = len(range(0, samples.size, STRIDE))
        self.floor = min(max(round(floor * self.count / 2**LEVEL_SHIFT), 2), MOST_LEVEL)
        loudest = self.count * (samples.high - samples.low) >> LEVEL_SHIFT
        self.last = self.state("last", None, (0, loudest), "the last tick's level")
        self.allowed = self.state(
            "allowed", None, (self.floor, MOST_LEVEL), "the level that passes whole", self.floor
        )
        self.taps = self.output(
            "taps",
            designed.size,
            (designed.low, designed.high),
            "the designed taps, none of them any larger",
            scratch=True,
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        samples, offsets_q6, designed = inputs
        result, last, allowed = self.taps.rows(len(samples)), state[self.last], state[self.allowed]
        _hold_down(samples, offsets_q6, designed, self.floor, last, allowed, result)
        return [result]


@kernel
def _hold_down(
    samples: IntArray,
    offsets_q6: IntArray,
    designed: IntArray,
    floor: int,
    last: IntArray,
    allowed: IntArray,
    result: IntArray,
) -> None:
    for step in range(len(samples)):
        offset, total = offsets_q6[step, 0] >> 6, 0
        for n in range(0, samples.shape[1], STRIDE):
            total += abs(samples[step, n] - offset)
        # The filter is about to pass the end of the last tick and the start of this one.
        level, passed = max(total >> LEVEL_SHIFT, int(last[0])), int(allowed[0])
        share_q15 = (passed << 15) // level if level > passed else 1 << 15
        for i in range(designed.shape[1]):
            result[step, i] = designed[step, i] * share_q15 >> 15
        risen = min(passed + (passed >> 1), 2 * level, MOST_LEVEL)
        allowed[0] = max(risen, passed + (-passed >> FALL_SHIFT), floor)
        last[0] = total >> LEVEL_SHIFT
