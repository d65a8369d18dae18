"""Lowers the gain when a howl starts in spite of the canceller.

A howl is suspected while the output is loud and steady, the input is a tone, and the canceller
finds feedback in it. A tone from outside can look the same, so the guard tries it: it turns the
gain down until the output has fallen by 4 dB, and waits. A howl then dies, and the cut is kept.
Any other sound goes on, gets its gain back at once, and is left alone for some seconds.

After a first howl the gain is back within a third of a second, in which the canceller has usually
caught up. Each howl that follows soon is tried sooner, and makes the return slower.
"""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.jit import kernel, operator
from earsmith.fixedpoint.ops import clamp, exp2_q14, log2_q8
from earsmith.fixedpoint.pipeline import TICK_SAMPLES
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Stage, State
from earsmith.fixedpoint.stages.canceller import Canceller
from earsmith.fixedpoint.stages.logarithm import FRACTIONS_Q8

OUTPUT_SAMPLES, INPUT_SAMPLES = 32, 16  # of a tick, that its levels are taken from
STEADY_Q8, TONAL_Q8, FEEDBACK_Q8 = 128, 512, 384  # within 3 dB; 6 dB predicted; 9 dB down at most
SUSPECT_TICKS, SOONER_TICKS = 100, 24  # 0.4 s, and less for each recent howl
REST_TICKS, WAIT_TICKS, CALM_TICKS = 1000, 20, 1250
FALLEN_Q8, DIED_Q8 = 170, 510  # 4 and 12 dB
CUT_STEP_Q12, MOST_CUT_Q12 = 340, 6 * 4096  # 0.5 dB a tick, up to 36 dB
RETURN_Q12, MOST_HOWLS = 1024, 3  # over 8**howls: 47, 6 and 0.7 dB a second
WATCHING, LOWERING = 0, WAIT_TICKS + 1  # between them, `trial` counts the wait down
UNITY_Q14 = 16384
_OUTPUT, _USUAL, _FEEDBACK = range(3)


class HowlGuard(Stage):
    """`suspect_q8` and `loud_q8` are log2 of the summed magnitudes of OUTPUT_SAMPLES samples."""

    kind = "howl_guard"

    def __init__(
        self,
        name: str,
        audio: Field,
        canceller: Canceller,
        tonality_q8: Field,
        suspect_q8: int,
        loud_q8: int,
    ) -> None:
        super().__init__(name)
        self.input("audio", audio, TICK_SAMPLES)
        self.input("microphone", canceller.microphone, TICK_SAMPLES)
        self.input("cancelled", canceller.value, TICK_SAMPLES)
        self.input("played", canceller.played, ANY)
        self.input("tonality_q8", tonality_q8, 1)
        self.suspect_q8, self.loud_q8 = suspect_q8, loud_q8
        self.output_samples, self.input_samples = OUTPUT_SAMPLES, INPUT_SAMPLES
        self.steady_q8, self.tonal_q8, self.feedback_q8 = STEADY_Q8, TONAL_Q8, FEEDBACK_Q8
        self.sooner_ticks, self.fallen_q8, self.died_q8 = SOONER_TICKS, FALLEN_Q8, DIED_Q8
        self.cut_step_q12, self.return_q12 = CUT_STEP_Q12, RETURN_Q12
        self.fractions_q8 = self.share(FRACTIONS_Q8, (64,))
        level, cut = (-23 * 256, 23 * 256), (0, MOST_CUT_Q12)
        self.levels_q8 = self.state(
            "levels_q8", 3, level, "the output's level, its mean, and the feedback's over the input"
        )
        self.suspicion = self.state(
            "suspicion", None, (-REST_TICKS, SUSPECT_TICKS), "ticks for which a howl was suspected"
        )
        self.trial = self.state(
            "trial", None, (WATCHING, LOWERING), "0, or the ticks left to wait; the top is lowering"
        )
        self.howls = self.state("howls", None, (0, MOST_HOWLS), "how many there were of late")
        self.calm = self.state("calm", None, (0, CALM_TICKS), "ticks until those are forgotten")
        self.kept_q12 = self.state("kept_q12", None, cut, "the cut that the last howl needed")
        self.cut_q12 = self.state("cut_q12", None, cut, "the cut in use, as log2 of amplitude")
        self.is_loud = self.output("is_loud", None, (0, 1), "1 if the output could be a howl")
        self.value = self.output_like("value", audio, "the audio, less the cut")
        self.readout(
            "feedback_cut_q12", self.cut_q12, "the howl guard's cut: 4096 is 6.02 dB, and 0 is none"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        audio, microphone, cancelled, played, tonalities = inputs
        is_loud, result = self.is_loud.rows(len(audio)), self.value.rows(len(audio))
        levels, suspicion, trial, howls, calm, kept, cut = (state[x] for x in self.state_fields)
        _guard(
            audio,
            (microphone, cancelled, played),
            tonalities,
            self.fractions_q8.values,
            (self.suspect_q8, self.loud_q8),
            levels,
            (suspicion, trial, howls, calm, kept, cut),
            is_loud,
            result,
        )
        return [is_loud, result]


@operator
def _measure(
    microphone: IntArray,
    cancelled: IntArray,
    played: IntArray,
    fractions_q8: IntArray,
    levels_q8: IntArray,
) -> None:
    """The input is taken as differences over two samples, which have no DC offset."""
    output, heard, feedback = 1, 1, 1
    for n in range(OUTPUT_SAMPLES):
        output += abs(int(played[len(played) - 1 - n]))
    for n in range(INPUT_SAMPLES):
        change = cancelled[n + 2] - cancelled[n]
        heard += abs(change)
        feedback += abs(microphone[n + 2] - microphone[n] - change)
    share_q8 = log2_q8(feedback, fractions_q8) - log2_q8(heard, fractions_q8)
    levels_q8[_OUTPUT] += (log2_q8(output, fractions_q8) - levels_q8[_OUTPUT]) >> 2
    levels_q8[_FEEDBACK] += (share_q8 - levels_q8[_FEEDBACK]) >> 3


@operator
def _decide(levels_q8: IntArray, is_suspect: bool, memory: tuple[IntArray, ...]) -> None:
    suspicion, trial, howls, calm, kept_q12, cut_q12 = memory
    fall_q8 = levels_q8[_USUAL] - levels_q8[_OUTPUT]
    if trial[0] == WATCHING:
        levels_q8[_USUAL] -= fall_q8 >> 4
        if is_suspect and abs(fall_q8) < STEADY_Q8:
            suspicion[0] += 1
        else:
            suspicion[0] -= clamp(suspicion[0], -4, 2)
        if suspicion[0] >= SUSPECT_TICKS - SOONER_TICKS * howls[0]:
            suspicion[0], trial[0] = 0, LOWERING
        kept_q12[0] = max(kept_q12[0] - (RETURN_Q12 >> 3 * howls[0]), 0)
        cut_q12[0] = max(cut_q12[0] - 2 * CUT_STEP_Q12, kept_q12[0])
        if kept_q12[0] == 0:
            calm[0] = max(calm[0] - 1, 0)
            howls[0] = howls[0] if calm[0] else 0
    elif trial[0] == LOWERING and fall_q8 < FALLEN_Q8 and cut_q12[0] < MOST_CUT_Q12:
        cut_q12[0] = min(cut_q12[0] + CUT_STEP_Q12, MOST_CUT_Q12)
    elif fall_q8 >= DIED_Q8:
        trial[0], kept_q12[0] = WATCHING, cut_q12[0]
        howls[0], calm[0] = min(howls[0] + 1, MOST_HOWLS), CALM_TICKS
    else:
        trial[0] -= 1
        suspicion[0] = -REST_TICKS if trial[0] == WATCHING else 0


@kernel
def _guard(
    audio: IntArray,
    signals: tuple[IntArray, IntArray, IntArray],
    tonalities_q8: IntArray,
    fractions_q8: IntArray,
    thresholds_q8: tuple[int, int],
    levels_q8: IntArray,
    memory: tuple[IntArray, ...],
    is_loud: IntArray,
    result: IntArray,
) -> None:
    (microphone, cancelled, played), (suspect_q8, loud_q8) = signals, thresholds_q8
    cut_q12 = memory[-1]
    for step in range(len(audio)):
        _measure(microphone[step], cancelled[step], played[step], fractions_q8, levels_q8)
        is_loud[step, 0] = levels_q8[_OUTPUT] > loud_q8 or cut_q12[0] > 0
        is_suspect = (
            levels_q8[_OUTPUT] > suspect_q8
            and levels_q8[_FEEDBACK] > -FEEDBACK_Q8
            and tonalities_q8[step, 0] > TONAL_Q8
        )
        first_q14 = exp2_q14(-(cut_q12[0] >> 4))
        _decide(levels_q8, is_suspect, memory)
        change_q14 = exp2_q14(-(cut_q12[0] >> 4)) - first_q14
        for n in range(TICK_SAMPLES):
            gain_q14 = first_q14 + ((n * change_q14) >> 6)
            result[step, n] = (audio[step, n] * gain_q14 + UNITY_Q14 // 2) >> 14
