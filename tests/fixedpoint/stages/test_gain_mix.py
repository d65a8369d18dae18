import numpy as np

from earsmith.fixedpoint.stages.controls import Sound
from earsmith.fixedpoint.stages.gain_mix import (
    GLIDE_STEP_Q8,
    LEAST_GAIN_Q8,
    MAX_OFFSET_Q8,
    MOST_GAIN_Q8,
)
from support.bench import around, bench, grid, rails

MIX = bench("agc_gains")
STAGE = MIX.stage
FADE_STEP_Q8 = STAGE.fade_step_q8
UNITY = {"base_q8": -STAGE.calibration_q8, "change_q8": 0, "program": 0, "volume_q8": 0}
UNITY |= {"sound": Sound.ON}


def test_the_change_counts_at_once_and_program_and_volume_fade_in():
    chosen = {"change_q8": 70, "program": 1, "volume_q8": -33, "sound": Sound.ON}
    gains_q8 = MIX.simulate([chosen, *[{}] * 299])["gains_q8"]
    offsets_q8, faded_q8 = (
        STAGE.programs_q8.values[1] - 33,
        FADE_STEP_Q8 * np.arange(1, 301)[:, None],
    )
    expected = (
        STAGE.base_q8.values + STAGE.calibration_q8 + 70 + offsets_q8.clip(-faded_q8, faded_q8)
    )
    np.testing.assert_array_equal(gains_q8, expected)


def test_after_a_refit_the_gain_glides_until_it_has_arrived():
    refitted = UNITY | {"change_q8": 2000, "gains_q8": -2000, "gliding": 1}
    gains_q8 = MIX.simulate([refitted, *[{}] * 166, {"change_q8": 0}])["gains_q8"][:, 0]
    glide = -2000 + GLIDE_STEP_Q8 * np.arange(1, 167)
    np.testing.assert_array_equal(gains_q8, [*glide, 2000, 0])


def test_nothing_fades_or_glides_into_the_first_tick_that_is_heard():
    first = {"change_q8": 2000, "gliding": 1, "volume_q8": -500, "sound": Sound.STARTING}
    assert (MIX.simulate([UNITY | first])["gains_q8"] == 1500).all()


def test_boundary_values(engine):
    fades = grid(offsets_q8=[*around(-FADE_STEP_Q8, 0, FADE_STEP_Q8)])
    glides = grid(
        gains_q8=around(-GLIDE_STEP_Q8, GLIDE_STEP_Q8),
        gliding=[0, 1],
        sound=list(Sound),
        offsets_q8=[0],
    )
    steps = [UNITY | step for step in fades + glides]
    for limit_q8 in (LEAST_GAIN_Q8, MOST_GAIN_Q8):
        steps += grid(base_q8=[limit_q8 - STAGE.calibration_q8], change_q8=around(0), gliding=[0])
    rows = np.linspace(-MAX_OFFSET_Q8, MAX_OFFSET_Q8, STAGE.programs_q8.values.size, dtype=int)
    steps += grid(
        **{name: rails(field) for name, field in STAGE.inputs.items()},
        **{
            name: rails(getattr(STAGE, name))
            for name in ("base_q8", "offsets_q8", "gains_q8", "gliding")
        },
        programs_q8=[*rails(STAGE.programs_q8), rows.reshape(-1, 8)],
    )
    assert MIX.mismatch(engine, steps) is None
