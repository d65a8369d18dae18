import numpy as np
import pytest
from scipy import signal

from earsmith.fixedpoint.stages.frequency_shift import DELAY_SAMPLES, TURN_TICKS
from support.bench import grid
from support.feedback import bench, hard_rows, in_c, ticks

SHIFT = bench("feedback_shift")


def shifted(sound, shifting):
    on = np.resize(shifting, len(sound) // 64)
    steps = [{"audio": row, "shifting": x} for row, x in zip(ticks(sound), on, strict=True)]
    return SHIFT.simulate(steps)["value"].ravel()


def tone(hz):
    return 10000 * np.sin(2 * np.pi * hz / 16000 * np.arange(6400))


@pytest.mark.parametrize("hz", [100, 250, 500, 1000, 2000, 4000, 6500])
def test_a_tone_keeps_its_level_and_rises_by_10_hz_unless_it_is_bass(hz):
    levels_db = 20 * np.log10(np.abs(np.fft.rfft(shifted(tone(hz), 1)[-3200:])) / 1.6e7 + 1e-9)
    line = (hz + 10 * (hz > 730)) // 5
    assert levels_db[line] == pytest.approx(0, abs=0.1)
    levels_db[line] = -99
    assert levels_db.max() < -28
    assert np.delete(levels_db, range(line - 4, line + 5)).max() < -52


def test_turned_off_it_is_flat_and_has_the_stated_delay():
    response = shifted(30000 * np.eye(1, 512)[0], 0) / 30000
    np.testing.assert_allclose(20 * np.log10(np.abs(np.fft.rfft(response))), 0, atol=0.3)
    (delay,) = signal.group_delay((response, 1), [2000], fs=16000)[1]
    assert delay == pytest.approx(DELAY_SAMPLES, abs=0.6)


def test_turning_it_off_makes_no_click_and_ends_where_it_never_ran():
    on = np.arange(100) < TURN_TICKS + 7
    switched, plain = shifted(tone(1500), on), shifted(tone(1500), 0)
    above = signal.butter(8, 4000, "highpass", fs=16000, output="sos")
    assert np.abs(signal.sosfilt(above, switched)[640:]).max() < 10
    assert (switched[2 * TURN_TICKS * 64 :] == plain[2 * TURN_TICKS * 64 :]).all()


def test_silence_after_a_sound_is_silent():
    for row in hard_rows(640):
        assert not shifted(np.pad(row, (0, 1280)), 1)[-320:].any()


@in_c
def test_boundary_values(engine):
    response = shifted(30000 * np.eye(1, 128)[0], 0)
    worst = [32767 * np.sign(response[::-1]), 32767 * np.sign(tone(730)[:640])]
    rows = ticks(np.concatenate([*hard_rows(128), *worst]))
    assert SHIFT.mismatch(engine, grid(shifting=[1, 0], audio=rows)) is None
