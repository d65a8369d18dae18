import tracemalloc

import numpy as np
import pytest
from scipy import signal

from earsmith.analysis.true_peak import TruePeakMeter


def level_db(*pieces):
    meter = TruePeakMeter()
    for piece in pieces:
        meter.add(piece)
    return meter.level_db


@pytest.mark.parametrize("hz", [100, 2000, 4000, 16000 / 3, 7800])
def test_a_tone_reads_as_its_level_wherever_its_samples_fall(hz):
    n = np.arange(8000)
    fading_in = np.sin(np.pi / 2 * np.minimum(n / 4000, 1)) ** 2
    for phase in np.linspace(0, np.pi / 2, 7):
        tone = np.sqrt(2) * fading_in * np.sin(2 * np.pi * hz * n / 16000 + phase)
        grid_db = 20 * np.log10(np.cos(np.pi * hz / (8 * 16000)))  # half a step from the crest
        assert grid_db - 0.01 < level_db(tone) < 0.01


@pytest.mark.parametrize("place", [0, 1660, 1791, 1792, 3000, 70000, 99700])
def test_a_peak_between_small_samples_is_found_after_larger_ones_and_across_any_cut(place):
    sound = np.zeros(100000)
    sound[50000] = 1
    sound[place : place + 16] = 0.5 * np.r_[(-1) ** np.arange(8), -((-1) ** np.arange(8))]
    peak = np.abs(signal.resample(np.pad(sound, 14000), 8 * 128000)).max()
    assert peak > 1.2
    expected_db = pytest.approx(20 * np.log10(peak / np.sqrt(2)), abs=0.02)
    assert level_db(sound) == expected_db
    assert level_db(*np.split(sound, sorted([0, 1, place + 8, 60000]))) == expected_db


def test_memory_stays_flat():
    piece = np.random.default_rng(0).uniform(-1, 1, 16000)
    tracemalloc.start()
    level_db(*[piece] * 300)
    _, most_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert most_bytes < 4e6
