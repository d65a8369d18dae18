"""The gain at each knot: the fitting's, plus the AGC's change, plus the program and the volume.

Program and volume fade in slowly. After a refit the whole gain glides, so neither makes a click.
"""

import numpy as np

from earsmith.fixedpoint.formats import WORD_BITS, FloatArray, IntArray, gain_q8, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp
from earsmith.fixedpoint.shapes import ANY, require_within
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.fixedpoint.stages.program import MAX_VOLUME_Q8, Program

LEAST_GAIN_Q8, MOST_GAIN_Q8 = -8 * 256, 11 * 256 - 1  # -48 to 66 dB, from input to output words
MAX_OFFSET_Q8 = 1024  # 24 dB
FADE_STEP_Q8 = 2  # 12 dB a second
GLIDE_STEP_Q8, GLIDE_STEPS = 24, 128  # up to 72 dB, in half a second


class GainMix(Stage):
    """`calibration_db` turns acoustic gain into digital. `programs_db` starts with program 1."""

    kind = "gain_mix"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        change_q8: Field,
        base_db: FloatArray,
        calibration_db: float,
        programs_db: FloatArray,
        selector: Program | None,
    ) -> None:
        super().__init__(name, schedule)
        self.change_q8 = self.input("change_q8", change_q8, ANY)
        self.selector, knots = selector, change_q8.size
        base_db = self.given("base_q8", base_db, (knots,))
        self.calibration_q8 = int(gain_q8(calibration_db))
        self.fade_step_q8, self.glide_step_q8 = FADE_STEP_Q8, GLIDE_STEP_Q8
        span = LEAST_GAIN_Q8 - self.calibration_q8, MOST_GAIN_Q8 - self.calibration_q8
        self.base_q8 = self.setting(
            "base_q8", gain_q8(base_db), (knots,), span, "each knot's gain for speech at 65 dB SPL"
        )
        reach = MAX_OFFSET_Q8 + MAX_VOLUME_Q8
        least, most = LEAST_GAIN_Q8 + change_q8.low - reach, MOST_GAIN_Q8 + change_q8.high + reach
        require_fit(f"a gain in {name}", least, most, WORD_BITS)
        if selector:
            program = self.input("program", selector.program, 1)
            self.input("volume_q8", selector.volume_q8, 1)
            rows_db = self.given("programs_q8", [np.zeros(knots), *programs_db], (ANY, knots))
            require_within(
                f"the row of table {name}_programs_q8",
                program.low,
                program.high,
                range(len(rows_db)),
            )
            self.programs_q8 = self.setting(
                "programs_q8",
                gain_q8(rows_db),
                (ANY, knots),
                (-MAX_OFFSET_Q8, MAX_OFFSET_Q8),
                "each knot's gain offset, with a row for each program",
            )
            self.offsets_q8 = self.state(
                "offsets_q8",
                knots,
                (-reach, reach),
                "the program's offsets plus the volume, as faded in so far",
            )
        self.gliding = self.state(
            "gliding",
            None,
            (0, GLIDE_STEPS),
            "steps left of the glide to a new fitting",
            on_refit=GLIDE_STEPS,
        )
        self.gains_q8 = self.output(
            "gains_q8",
            knots,
            (LEAST_GAIN_Q8, MOST_GAIN_Q8),
            "each knot's digital gain, as log2 of amplitude",
            initial=-4 * 256,  # a fitting loaded at power-on glides up from here
            saturates=True,
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        wanted = inputs[0] + (state[self.base_q8] + self.calibration_q8)
        if self.selector:
            _, programs, volumes = inputs
            _add_offsets(programs, volumes, state[self.programs_q8], state[self.offsets_q8], wanted)
        result = self.gains_q8.rows(len(wanted))
        _glide(wanted, state[self.gliding], state[self.gains_q8].copy(), result)
        return [result]


@kernel
def _add_offsets(
    programs: IntArray,
    volumes_q8: IntArray,
    programs_q8: IntArray,
    offsets_q8: IntArray,
    wanted_q8: IntArray,
) -> None:
    for step in range(len(programs)):
        for k in range(len(offsets_q8)):
            gap_q8 = programs_q8[programs[step, 0], k] + volumes_q8[step, 0] - offsets_q8[k]
            offsets_q8[k] += clamp(gap_q8, -FADE_STEP_Q8, FADE_STEP_Q8)
            wanted_q8[step, k] += offsets_q8[k]


@kernel
def _glide(wanted_q8: IntArray, gliding: IntArray, gains_q8: IntArray, result: IntArray) -> None:
    for step in range(len(wanted_q8)):
        for k in range(len(gains_q8)):
            gain_q8 = clamp(wanted_q8[step, k], LEAST_GAIN_Q8, MOST_GAIN_Q8)
            if gliding[0]:
                gain_q8 = clamp(gain_q8, gains_q8[k] - GLIDE_STEP_Q8, gains_q8[k] + GLIDE_STEP_Q8)
            result[step, k] = gains_q8[k] = gain_q8
        gliding[0] = max(gliding[0] - 1, 0)
