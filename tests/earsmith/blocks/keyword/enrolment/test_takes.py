import numpy as np
import pytest

from earsmith.blocks.keyword.enrolment.takes import find_takes
from support.keywords import RATE, takes

RNG = np.random.default_rng(0)


def tone(seconds, amplitude, hz=500):
    return amplitude * np.sin(2 * np.pi * hz * np.arange(int(seconds * RATE)) / RATE)


def lengths(*parts, noise=3):
    samples = np.concatenate([np.zeros(RATE), *parts, np.zeros(RATE)])
    samples = (samples + RNG.normal(0, noise, len(samples))).astype(np.int16)
    return [take.seconds for take in find_takes(samples, "")]


def test_one_recording_is_cut_at_its_pauses_whatever_each_take_s_level():
    levels = np.tile([62, 76], 5)
    joined = np.concatenate([takes("one", db_spl=level, pad=RATE // 4)[0] for level in levels])
    found = [take.seconds for take in find_takes(joined, "")]
    assert found == pytest.approx([found[0]] * 10, abs=0.06)


def test_a_short_silence_is_part_of_the_word():
    assert lengths(tone(0.3, 3000), tone(0.25, 0), tone(0.3, 3000)) == pytest.approx(
        [0.85], abs=0.04
    )


def test_a_faint_final_hiss_is_part_of_the_word():
    hiss = tone(0.15, 25, hz=6000)
    assert lengths(tone(0.5, 3000), hiss) == pytest.approx([0.65], abs=0.04)


def test_an_s_behind_a_long_soft_n_is_part_of_a_word_that_is_cut_without_silence():
    parts = tone(0.5, 3000), tone(0.16, 100), tone(0.08, 200, hz=6000)
    (take,) = find_takes(np.concatenate(parts).astype(np.int16), "")
    assert take.seconds == pytest.approx(0.74, abs=0.03)


def test_a_click_is_no_take():
    assert lengths(tone(0.01, 20000), tone(1, 0), tone(0.5, 5000)) == pytest.approx([0.5], abs=0.04)


def test_a_loud_click_does_not_hide_a_soft_word():
    assert lengths(tone(0.03, 30000), tone(1, 0), tone(0.5, 500)) == pytest.approx([0.5], abs=0.04)


def test_a_word_is_found_in_noise():
    assert lengths(tone(0.6, 3000), noise=300) == pytest.approx([0.6], abs=0.05)


@pytest.mark.parametrize("noise", [0, 1, 3000])
def test_silence_and_steady_noise_hold_no_take(noise):
    assert lengths(noise=noise) == []
