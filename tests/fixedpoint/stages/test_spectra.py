from collections import namedtuple

import numpy as np
import pytest

from earsmith.fixedpoint.blocks.frontend import FRAME
from earsmith.fixedpoint.formats import DB_PER_LOG2
from earsmith.fixedpoint.stages.spectra import Spectra
from support.designs import run_stage, signal

Estimate = namedtuple("Estimate", "signal_db_spl_q6 noise_db_spl_q6 snr_db_q6")
COPY_STEPS = 250
STAGE = Spectra(
    "spectra",
    FRAME,
    signal(16, 0, 15615),
    signal(None, -1, 2),
    signal(None, 0, 1),
    rates_q15=(32, 64),
    copy_steps=COPY_STEPS,
    zero_q8=5000,
)


def estimates(powers, labels, pauses):
    """Powers are relative to that of 0 dB SPL."""
    levels_q8 = np.rint(5000 + 256 * np.log2(powers))
    (scenes,) = run_stage(STAGE, levels_q8, *np.broadcast_arrays(labels, pauses))
    rows = enumerate(STAGE.estimates(scenes[-1]))
    return {label: Estimate(row[1:17], row[17:33], row[33]) for label, row in rows if row[0]}


def test_the_estimates_are_mean_powers_and_not_mean_levels():
    """The mean level of exponentially distributed power is 2.5 dB too low."""
    rng = np.random.default_rng(0)
    pause = rng.random(6000) < 0.5
    noise = rng.exponential(np.logspace(6, 4, 16), (6000, 16))
    speech = rng.exponential(np.logspace(6, 5.5, 16), (6000, 16)) * ~pause[:, None]
    ((label, found),) = estimates(speech + noise, 1, pause).items()
    assert label == 1
    noise_db, speech_db = (10 * np.log10(x.mean(axis=0)) for x in (noise, speech))
    np.testing.assert_allclose(found.noise_db_spl_q6 / 64, noise_db, atol=0.5)
    np.testing.assert_allclose(found.signal_db_spl_q6 / 64, speech_db, atol=1)
    snr_db = 10 * np.log10(speech[:, 1:].sum() / noise[:, 1:].sum())
    assert found.snr_db_q6 / 64 == pytest.approx(snr_db, abs=0.5)


def test_noise_alone_has_the_least_snr():
    (found,) = estimates(np.full((100, 16), 1e6), 0, np.ones(100)).values()
    np.testing.assert_allclose(found.noise_db_spl_q6 / 64, 60, atol=0.05)
    assert found.snr_db_q6 / 64 == pytest.approx(-4 * DB_PER_LOG2, abs=0.1)


@pytest.mark.parametrize("change", [700, 751, 999])
def test_a_late_label_leaves_nothing_of_the_next_scene_in_the_last(change):
    steps = np.arange(2000)
    powers = np.where(steps < change, 1e3, 1e8)[:, None].repeat(16, axis=1)
    found = estimates(powers, np.where(steps < change + COPY_STEPS, 0, 2), 1)
    assert list(found) == [0, 2]
    np.testing.assert_allclose(found[0].noise_db_spl_q6 / 64, 30, atol=0.05)
    np.testing.assert_allclose(found[2].noise_db_spl_q6 / 64, 80, atol=0.05)


def test_there_is_no_estimate_without_a_label_or_without_a_pause():
    assert not estimates(np.ones((50, 16)), -1, np.ones(50))
    assert not estimates(np.ones((50, 16)), 0, np.zeros(50))


def test_levels_at_the_rails_keep_the_state_in_its_range():
    rng = np.random.default_rng(0)
    levels_q8 = rng.choice([0, 1, 15614, 15615], (40, 16)).repeat(rng.integers(1, 50, 40), axis=0)
    labels = np.arange(len(levels_q8)) // 100 % 3
    (scenes,) = run_stage(STAGE, levels_q8, labels, labels * 0 + 1)
    assert STAGE.scenes.low <= scenes.min() <= scenes.max() <= STAGE.scenes.high
