"""Keywords for tests: scraps of the synthetic clip as words, and detectors with random tables."""

from dataclasses import replace
from functools import cache

import numpy as np
import soxr

import earsmith
from earsmith.fixedpoint.blocks.frontend import frontend
from earsmith.fixedpoint.blocks.keyword import Hmms, Keyword, Templates, keyword_block

RATE = 16000
STARTS_S = {"one": 9.0, "two": 7.0}
WORD = 17000


@cache
def _clip():
    return earsmith.read_audio(earsmith.SYNTHETIC_CLIP)


def scrap(start_s, seed=0, length=WORD, db_spl=70, pad=RATE // 2):
    """A stretch of the clip's clean speech at another pace, between two quiet pauses."""
    rng = np.random.default_rng(seed)
    word = _clip()[int(start_s * RATE) :][:length].astype(float)
    word = soxr.resample(word, RATE * rng.uniform(0.94, 1.06), RATE)
    word *= 32768 * 10 ** ((db_spl - 110) / 20) / word.std()
    padded = np.pad(word, pad)
    return np.rint(padded + rng.normal(0, word.std() / 300, len(padded))).astype(np.int16)


def say(name, seed=100, **options):
    return scrap(STARTS_S[name], seed, **options)


def takes(name, count=10, **options):
    return [say(name, seed, **options) for seed in range(count)]


@cache
def model(name, recipe="default"):
    return earsmith.enroll(takes(name), name, recipe).model


def steady_sounds(seconds=20):
    """Noises, tones and buzzes, each of which starts and stops in silence."""
    white = np.random.default_rng(0).normal(0, 0.02, seconds * RATE)
    rumble = np.convolve(white, np.hanning(40) / 4, "same")
    turns = 2 * np.pi * np.arange(seconds * RATE) / RATE
    tones = [0.05 * wave(hz * turns) for hz in (120, 440, 3000) for wave in (np.sin, np.tan)]
    sounds = [white, rumble, *np.clip(tones, -0.05, 0.05)]
    return np.concatenate([np.pad(sound, 5 * RATE) for sound in sounds])


def design(*models, **settings):
    return {"keyword": {"models": list(models), **settings}}


def random_keywords(seed):
    """Both kinds of detector, in odd sizes, with thresholds so low that they keep firing."""
    rng = np.random.default_rng(seed)

    def patterns(count, features):
        weights = rng.integers(-127, 128, (count, features))
        weights = np.trunc(weights * np.minimum(1, 990 / np.abs(weights).sum(1, keepdims=True)))
        return np.column_stack([rng.integers(-1000, 1000, count), weights]).astype(int)

    pairs, gaps, fillers, states = rng.integers(1, 8, 4)
    templates = Templates(
        rng.integers(0, 3000, 16),
        rng.integers(-2000, 2000, 32),
        patterns(4, 32),
        patterns(2 * pairs, 32),
        rng.integers(0, 20, gaps),
    )
    hmms = Hmms(
        rng.integers(-9000, 9000, 16),
        patterns(10, 16),
        rng.integers(0, 16, (10, fillers + states)),
        rng.integers(0, 60, (fillers, fillers)),
        rng.integers(0, 9, (states, 2)),
    )
    front = frontend()
    words = [Keyword("templates", templates, 0), Keyword("hmms */", hmms, 100)]
    return replace(front, blocks=(keyword_block(front, words, twice=True, min_level_db_fs=-45),))
