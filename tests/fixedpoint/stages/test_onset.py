import numpy as np
import pytest

from support.bench import around, bench, grid, rails

ONSET = bench("agc_onset")
STAGE = ONSET.stage
TAPS = np.arange(-8, 8) * 499
FLOOR = STAGE.floor * 64 / STAGE.count  # as the samples' magnitude


def gains_db(magnitudes, offset=0):
    signs = (-1) ** np.arange(64)
    steps = [
        {"samples": offset + round(x) * signs, "offset_q6": 64 * offset, "designed": 30000}
        for x in magnitudes
    ]
    return 20 * np.log10(ONSET.simulate(steps)["taps"][:, 0] / 30000)


@pytest.mark.parametrize("offset", [0, 1311, -20000])
def test_sound_under_the_floor_passes_whatever_the_offset(offset):
    assert not gains_db([0, FLOOR, 0, 0, FLOOR], offset).any()


def test_a_sudden_sound_is_held_at_the_floor_and_let_go_by_3_5_db_a_tick():
    expected = np.minimum(-20 + 3.52 * np.arange(10), 0)
    assert gains_db([0, *[10 * FLOOR] * 10])[1:] == pytest.approx(expected, abs=0.1)


def test_a_click_is_held_down_until_the_filter_has_passed_it():
    assert list(gains_db([0, 10 * FLOOR, 0, 0]) < -15) == [False, True, True, False]


def test_a_loud_talkers_next_syllable_passes_and_a_much_later_one_does_not():
    loud = [10 * FLOOR] * 20
    assert gains_db([*loud, *[0] * 125, 10 * FLOOR])[-1] == 0
    assert gains_db([*loud, *[0] * 1000, 10 * FLOOR])[-1] < -19


def test_boundary_values(engine):
    rng, (least, most) = np.random.default_rng(0), rails(STAGE.allowed)
    steps = grid(
        samples=[*rails(STAGE.samples), 0, *rng.integers(-32768, 32768, (2, 64))],
        offset_q6=[*rails(STAGE.offset_q6), *around(0)],
        allowed=[least, most],
        designed=[TAPS, *rails(STAGE.designed)],
    )
    levels = [0, *around(least, 255, 512, 768, 1024, 16383, 21845)]
    steps += grid(
        samples=[0],
        offset_q6=[0],
        designed=[TAPS, 32767],
        last=levels,
        allowed=[least, least + 1, *around(512, 1024, 21845, most - 1)],
    )
    steps += grid(samples=64 * np.eye(64, dtype=int), last=[0])
    assert ONSET.mismatch(engine, steps) is None
