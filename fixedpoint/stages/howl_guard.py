"""Lowers the gain when a howl starts in spite of the canceller.

A howl is suspected while the output is loud and steady, and the input is a tone. A tone from
outside looks the same, so the guard tries it: it turns the gain down until the output has fallen by
4 dB, and waits. A howl then dies, and the cut is kept. Any other sound goes on, gets its gain back
at once, and is left alone for 5 s, unless there has just been a howl.

The frequency shift makes a tone near its crossover beat, and each trough looks like a howl that
dies. So while the input is still a tone, the output must stay down for a whole beat.

After a first howl the gain is back within a third of a second, in which the canceller has usually
caught up. Each howl that follows soon is tried sooner, and makes the return slower.
"""

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel, operator
from earsmith.fixedpoint.ops import clamp, exp2_q14, log2_q8
from earsmith.fixedpoint.pipeline import TICK_SAMPLES
from earsmith.fixedpoint.stage import Field, Stage, State
from earsmith.fixedpoint.stages.frequency_shift import TURN_TICKS
from earsmith.fixedpoint.stages.logarithm import FRACTIONS_Q8

LEVEL_SAMPLES = 16  # of a tick, that the output's level is taken from
STEADY_Q8 = 170  # within 4 dB of its mean
TONAL_Q8, WARY_TONAL_Q8 = 900, 640  # 10.5 dB of prediction gain spares music; 7.5 dB after a howl
SUSPECT_TICKS, SOONER_TICKS = 100, 24  # 0.4 s, and less for each recent howl
REST_TICKS, WAIT_TICKS, CALM_TICKS = 1250, 20, 1250
FALLEN_Q8, DIED_Q8 = 170, 425  # 4 and 10 dB
CUT_STEP_Q12, MOST_CUT_Q12 = 340, 6 * 4096  # 0.5 dB a tick, up to 36 dB
RETURN_Q12, MOST_HOWLS = 1024, 3  # over 8**howls: 47, 6 and 0.7 dB a second
STAIR = 8  # samples for each step of the gain, of about 0.1 dB at most
WATCHING = 0  # otherwise `trial` counts the wait down, while the output stays fallen


class HowlGuard(Stage):
    """`suspect_q8` and `loud_q8` are log2 of the summed magnitudes of LEVEL_SAMPLES samples."""

    kind = "howl_guard"

    def __init__(
        self,
        name: str,
        audio: Field,
        last_output: Field,
        tonality_q8: Field,
        suspect_q8: int,
        loud_q8: int,
    ) -> None:
        super().__init__(name)
        self.input("audio", audio, TICK_SAMPLES)
        self.input("last_output", last_output, TICK_SAMPLES)
        self.input("tonality_q8", tonality_q8, 1)
        self.suspect_q8, self.loud_q8, self.level_samples = suspect_q8, loud_q8, LEVEL_SAMPLES
        self.stair, self.beat_ticks = STAIR, TURN_TICKS
        self.steady_q8, self.tonal_q8, self.wary_tonal_q8 = STEADY_Q8, TONAL_Q8, WARY_TONAL_Q8
        self.sooner_ticks, self.fallen_q8, self.died_q8 = SOONER_TICKS, FALLEN_Q8, DIED_Q8
        self.cut_step_q12, self.return_q12 = CUT_STEP_Q12, RETURN_Q12
        self.fractions_q8 = self.share(FRACTIONS_Q8, (64,))
        level, cut = (0, 21 * 256), (0, MOST_CUT_Q12)
        self.level_q8 = self.state("level_q8", None, level, "the output's level")
        self.usual_q8 = self.state("usual_q8", None, level, "its mean, which a trial holds")
        self.suspicion = self.state(
            "suspicion",
            None,
            (-REST_TICKS, SUSPECT_TICKS),
            "ticks for which a howl was suspected, or in a trial has seemed dead",
        )
        self.trial = self.state(
            "trial", None, (WATCHING, WAIT_TICKS), "0, or the ticks that a trial has left to wait"
        )
        self.howls = self.state("howls", None, (0, MOST_HOWLS), "how many there were of late")
        self.calm = self.state("calm", None, (0, CALM_TICKS), "ticks until those are forgotten")
        self.kept_q12 = self.state("kept_q12", None, cut, "the cut that the last howl needed")
        self.cut_q12 = self.state("cut_q12", None, cut, "the cut in use, as log2 of amplitude")
        self.may_howl = self.output(
            "may_howl", None, (0, 1), "1 while the output is very loud, or a howl is held down"
        )
        self.value = self.output_like("value", audio, "the audio, less the cut")
        self.readout(
            "feedback_cut_q12", self.cut_q12, "the howl guard's cut: 4096 is 6.02 dB, and 0 is none"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        audio, last_output, tonalities = inputs
        may_howl, result = self.may_howl.rows(len(audio)), self.value.rows(len(audio))
        memory, fractions = tuple(state[x] for x in self.state_fields), self.fractions_q8.values
        thresholds = self.suspect_q8, self.loud_q8
        _guard(audio, last_output, tonalities, fractions, thresholds, memory, may_howl, result)
        return [may_howl, result]


@operator
def _decide(is_suspect: bool, may_beat: bool, memory: tuple[IntArray, ...]) -> None:
    level_q8, usual_q8, suspicion, trial, howls, calm, kept_q12, cut_q12 = memory
    fall_q8 = usual_q8[0] - level_q8[0]
    if trial[0] == WATCHING:
        usual_q8[0] -= fall_q8 >> 4
        if is_suspect and abs(fall_q8) < STEADY_Q8:
            suspicion[0] += 1
        else:
            suspicion[0] -= clamp(suspicion[0], -8, 2)
        if suspicion[0] >= SUSPECT_TICKS - SOONER_TICKS * howls[0]:
            suspicion[0], trial[0] = 0, WAIT_TICKS
        kept_q12[0] = max(kept_q12[0] - (RETURN_Q12 >> 3 * howls[0]), 0)
        cut_q12[0] = max(cut_q12[0] - 2 * CUT_STEP_Q12, kept_q12[0])
        if kept_q12[0] == 0:
            calm[0] = max(calm[0] - 1, 0)
            howls[0] = howls[0] if calm[0] else 0
    elif fall_q8 < FALLEN_Q8 and cut_q12[0] < MOST_CUT_Q12:
        cut_q12[0] = min(cut_q12[0] + CUT_STEP_Q12, MOST_CUT_Q12)
    elif fall_q8 >= DIED_Q8 and may_beat and suspicion[0] < TURN_TICKS:
        suspicion[0] += 1
    elif fall_q8 >= DIED_Q8:
        suspicion[0], trial[0], kept_q12[0] = 0, WATCHING, cut_q12[0]
        howls[0], calm[0] = min(howls[0] + 1, MOST_HOWLS), CALM_TICKS
    else:
        trial[0] -= 1
        suspicion[0] = -REST_TICKS if trial[0] == WATCHING and howls[0] == 0 else 0


@kernel
def _guard(
    audio: IntArray,
    last_output: IntArray,
    tonalities_q8: IntArray,
    fractions_q8: IntArray,
    thresholds_q8: tuple[int, int],
    memory: tuple[IntArray, ...],
    may_howl: IntArray,
    result: IntArray,
) -> None:
    suspect_q8, loud_q8 = thresholds_q8
    level_q8, _, _, _, howls, _, kept_q12, cut_q12 = memory
    for step in range(len(audio)):
        magnitude = 1
        for n in range(TICK_SAMPLES - LEVEL_SAMPLES, TICK_SAMPLES):
            magnitude += abs(int(np.int64(last_output[step, n])))
        level_q8[0] += (log2_q8(magnitude, fractions_q8) - level_q8[0]) >> 2
        may_howl[step, 0] = level_q8[0] > loud_q8 or kept_q12[0] > 0
        first_q14 = exp2_q14(-(cut_q12[0] >> 4))
        is_tone = tonalities_q8[step, 0] > (WARY_TONAL_Q8 if howls[0] else TONAL_Q8)
        may_beat = tonalities_q8[step, 0] > WARY_TONAL_Q8
        _decide(level_q8[0] > suspect_q8 and is_tone, may_beat, memory)
        change_q14 = exp2_q14(-(cut_q12[0] >> 4)) - first_q14
        for n in range(TICK_SAMPLES):
            gain_q14 = first_q14 + ((n // STAIR * STAIR * change_q14) >> 6)
            result[step, n] = (audio[step, n] * gain_q14 + 8192) >> 14
