"""Feedback paths drawn at random, for when none has been measured.

Both families are modelled on paths measured behind the ear: two or three damped resonances between
2.5 and 6.7 kHz that peak after about a millisecond, and a tail with 1% of the energy. They are made
in different ways, so that a canceller that is tuned on one can be scored on the other.
"""

from typing import Literal, TypeAlias

import numpy as np

from earsmith.blocks.feedback.path import FeedbackPath
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ

Family: TypeAlias = Literal["tuning", "scoring"]

TAPS = 100
_LAGS = np.arange(TAPS)
_TAIL_FROM, _TAIL_DECAY = 32, 15  # samples: 9 dB less energy is left after each 16
_GREATEST_DB = -25


def drawn_pair(family: Family, seed: int) -> tuple[FeedbackPath, FeedbackPath]:
    """An ear in the open, whose greatest gain is -25 dB, and the same with a telephone at it.

    The telephone adds a reflection, and raises the greatest gain by 2 to 7 dB.
    """
    rng = np.random.default_rng([seed, family == "scoring"])
    if family == "tuning":
        band_hz = (1200, 3200) if seed % 4 == 3 else (2500, 6700)  # a quarter are in the ear
        free, reflected = (_side_by_side(rng, band_hz, onset) for onset in (8, 11))
    else:
        free, reflected = _in_series(rng), _in_series(rng)
    held = _with_greatest(free, 0) + _with_greatest(reflected, rng.uniform(-3, 3))
    return (
        FeedbackPath(_with_greatest(free, _GREATEST_DB), SAMPLE_RATE_HZ, f"{family} path {seed}"),
        FeedbackPath(
            _with_greatest(held, _GREATEST_DB + rng.uniform(2, 7)),
            SAMPLE_RATE_HZ,
            f"{family} path {seed}, with a telephone",
        ),
    )


def _side_by_side(rng: np.random.Generator, band_hz: tuple[int, int], onset: int) -> FloatArray:
    """A sum of resonances that start together, and a tail of noise."""
    time = np.maximum(_LAGS - onset - rng.integers(8), 0)
    head = np.zeros(TAPS)
    for _ in range(rng.integers(2, 4)):
        rise, turn = time / rng.uniform(2.5, 5), 2 * np.pi * rng.uniform(*band_hz) / SAMPLE_RATE_HZ
        head += rng.uniform(0.4, 1) * rise * np.exp(-rise) * np.sin(turn * time + rng.uniform(0, 7))
    return _with_tail(head, np.diff(rng.normal(size=TAPS + 1)))


def _in_series(rng: np.random.Generator) -> FloatArray:
    """Resonators in a row, as a converter's linear-phase filter and a noisy measurement leave them.

    So it rings before its peak, starts between two samples, and has an offset.
    """
    size = 1024
    hz = np.fft.rfftfreq(size, 1 / SAMPLE_RATE_HZ)
    z = np.exp(2j * np.pi * hz / SAMPLE_RATE_HZ)
    spectrum = (1 - 1 / z) * np.clip((7600 - hz) / 400, 0, 1) * z ** -rng.uniform(10, 16)
    for _ in range(rng.integers(2, 4)):
        pole = rng.uniform(0.7, 0.86) * np.exp(
            2j * np.pi * rng.uniform(2500, 6700) / SAMPLE_RATE_HZ
        )
        spectrum *= (1 - 0.5 / z**2) / ((1 - pole / z) * (1 - pole.conjugate() / z))
    head = np.fft.irfft(spectrum)[:TAPS]
    echoes = np.convolve(head, rng.normal(size=TAPS) * (rng.random(TAPS) < 0.4))[:TAPS]
    path = _with_tail(head, echoes)
    return np.asarray(path + np.linalg.norm(path) * 8e-4 * (rng.normal(size=TAPS) + rng.normal()))


def _with_tail(head: FloatArray, texture: FloatArray) -> FloatArray:
    tail = texture * np.exp(-np.abs(_LAGS - _TAIL_FROM) / _TAIL_DECAY)
    return np.asarray(head + 0.1 * tail * np.linalg.norm(head) / np.linalg.norm(tail[_TAIL_FROM:]))


def _with_greatest(taps: FloatArray, gain_db: float) -> FloatArray:
    return np.asarray(taps * 10 ** (gain_db / 20) / np.abs(np.fft.rfft(taps, 1024)).max())
