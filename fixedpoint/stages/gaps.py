"""What a scene sounds like in the gaps of its speech, where the noise is heard alone.

A step is a gap if its level is under the running mean. A scene's evidence is a weighted sum of the
features, so those that a step cannot give are 0, and two flags stand in for their mean values.
All are differences over time, so neither the level nor the microphone's response changes them.
"""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import mul_q15
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.fixedpoint.stages.flutter import FRAMES, FRAMES_LOG2
from earsmith.fixedpoint.stages.spectrum import BANDS

# The places of the features, all in Q8.
HEARD = 0  # 1, unless it is quiet; then every feature is 0
SWING = 1  # the level's distance from its running mean
FLUTTER = 2  # the two kinds, for each band
GAP = FLUTTER + 2 * BANDS  # 1 in a gap; elsewhere this and all that follow are 0
CHANGE = GAP + 1  # each band's distance from its level in the last gap
FEATURES = CHANGE + BANDS
TRUE_Q8 = 256

FIRST_BAND, STOP_BAND = 1, 13  # of the step's level: 250 to 3400 Hz
SHARE_Q15 = 32768 // (FRAMES * (STOP_BAND - FIRST_BAND))
MEAN_STEPS_LOG2 = 4
HOLD_STEPS = 12  # it is quiet once this many steps in a row were not loud
MOST_Q8 = 1024  # 12 dB of swing or flutter, so that one onset cannot outweigh many steps
MOST_CHANGE_Q8 = 340  # 4 dB: anything larger is speech


class Gaps(Stage):
    """It must run when `sums_q8`, from a `Flutter` on `levels_q8`, has just been completed."""

    kind = "gaps"
    places = (HEARD, SWING, FLUTTER, GAP, CHANGE)
    bands, share_q15 = range(FIRST_BAND, STOP_BAND), SHARE_Q15
    frames_log2, mean_steps_log2, hold_steps = FRAMES_LOG2, MEAN_STEPS_LOG2, HOLD_STEPS
    most_q8, most_change_q8, true_q8 = MOST_Q8, MOST_CHANGE_Q8, TRUE_Q8

    def __init__(
        self, name: str, schedule: Schedule, sums_q8: Field, loud: Field, levels_q8: Field
    ) -> None:
        super().__init__(name, schedule)
        self.sums_q8 = self.input("sums_q8", sums_q8, 3 * BANDS)
        self.loud = self.input("loud", loud, 1)
        low, high = min(levels_q8.low, 0), levels_q8.high
        self.hold = self.state("hold", None, (0, HOLD_STEPS), "steps left until it is quiet")
        self.mean_q8 = self.state(
            "mean_q8", None, (low, high), "the running mean of the steps' levels"
        )
        self.last_q8 = self.state("last_q8", BANDS, (low, high), "the band levels in the last gap")
        self.features_q8 = self.output(
            "features_q8", FEATURES, (0, MOST_Q8), "this step's features"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        (sums_q8, loud), result = inputs, self.features_q8.rows(len(inputs[0]))
        _describe(sums_q8, loud, state[self.hold], state[self.mean_q8], state[self.last_q8], result)
        return [result]


@kernel
def _describe(
    sums_q8: IntArray,
    loud: IntArray,
    hold: IntArray,
    mean_q8: IntArray,
    last_q8: IntArray,
    result: IntArray,
) -> None:
    result[:] = 0
    for step in range(len(sums_q8)):
        sums, features = sums_q8[step], result[step]
        level_q8 = mul_q15(int(sums[FIRST_BAND:STOP_BAND].sum()), SHARE_Q15)
        quiet = hold[0] == 0
        hold[0] = HOLD_STEPS if loud[step, 0] else max(hold[0] - 1, 0)
        if quiet:
            mean_q8[0] = level_q8
            continue
        height_q8 = level_q8 - mean_q8[0]
        mean_q8[0] += height_q8 >> MEAN_STEPS_LOG2
        features[HEARD] = TRUE_Q8
        features[SWING] = min(abs(height_q8), MOST_Q8)
        for i in range(2 * BANDS):
            features[FLUTTER + i] = min(sums[BANDS + i] >> FRAMES_LOG2, MOST_Q8)
        if height_q8 < 0:
            features[GAP] = TRUE_Q8
            for band in range(BANDS):
                band_q8 = sums[band] >> FRAMES_LOG2
                features[CHANGE + band] = min(abs(band_q8 - last_q8[band]), MOST_CHANGE_Q8)
                last_q8[band] = band_q8
