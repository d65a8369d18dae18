"""More kinds of each sound than were recorded, so that a model learns the class, not the takes."""

from collections.abc import Sequence

import numpy as np
import soxr

from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ
from earsmith.stimuli.conversation import through_handset
from earsmith.stimuli.mixing import BLOCK, Sound, blocks_in, filtered, pick, room_response

BLOCKS = blocks_in(16)  # the length of every sound made here
_SAMPLES = BLOCKS * BLOCK
_HZ = np.fft.rfftfreq(_SAMPLES, 1 / SAMPLE_RATE_HZ)
_OCTAVES = np.arange(-4.0, 4.0)  # from 1 kHz

SPEED_OCTAVES = 0.25
TILT_DB_PER_OCTAVE = 2.0
RIPPLE_DB = 2.0
ROOM_SHARE = 0.4  # of the talkers
TALKER_DIRECT_DB = (-8, 12)  # over the reverberation


def _colour(rng: np.random.Generator, tilt_db_per_octave: float, ripple_db: float) -> np.ndarray:
    gains_db = tilt_db_per_octave * _OCTAVES + rng.normal(0, ripple_db, len(_OCTAVES))
    return np.asarray(np.interp(_HZ, 1000 * 2**_OCTAVES, 10 ** (gains_db / 20)))


def _microphone(rng: np.random.Generator) -> np.ndarray:
    return _colour(rng, rng.uniform(-TILT_DB_PER_OCTAVE, TILT_DB_PER_OCTAVE), RIPPLE_DB)


def _room(rng: np.random.Generator, direct_db: float) -> np.ndarray:
    """With a reverberation time of 0.2 to 1 s."""
    return np.fft.rfft(room_response(rng.uniform(0.2, 1), direct_db, rng), _SAMPLES)


def variant(sound: Sound, rng: np.random.Generator, *, indoors: bool = False) -> Sound:
    """A stretch of `sound` at another speed, through another microphone."""
    speed = 2 ** rng.uniform(-SPEED_OCTAVES, SPEED_OCTAVES)
    stretch = sound.excerpt(int(BLOCKS * speed) + 1, rng)
    samples = soxr.resample(stretch, speed * SAMPLE_RATE_HZ, SAMPLE_RATE_HZ)[:_SAMPLES]
    room = _room(rng, rng.uniform(*TALKER_DIRECT_DB)) if indoors else 1
    return Sound(filtered(samples, _microphone(rng) * room))


def handset(talker: Sound, rng: np.random.Generator) -> Sound:
    """The talker over one of many lines and earpieces."""
    band_hz = rng.uniform(230, 400), rng.uniform(3100, 3700)
    return through_handset(talker, band_hz, order=int(rng.integers(2, 9)))


def muffled(sound: Sound, rng: np.random.Generator) -> Sound:
    """With one or both ends of its spectrum cut, as a line's are, though it is no voice."""
    low_hz, high_hz = 2 ** rng.uniform(5, 9), 2 ** rng.uniform(10, 12.5)
    response = 1 / (1 + (_HZ / high_hz) ** 4) / (1 + (low_hz / (_HZ + 1)) ** 3)
    return Sound(filtered(sound.samples, response))


def synthetic_babble(talkers: Sequence[Sound], rng: np.random.Generator) -> Sound:
    """Four to 24 talkers at unequal distances in a room."""
    count = int(np.exp(rng.uniform(np.log(4), np.log(25))))
    voices = [pick(talkers, rng).excerpt(BLOCKS, rng, rng.normal(-40, 3)) for _ in range(count)]
    return Sound(filtered(np.sum(voices, 0), _microphone(rng) * _room(rng, rng.uniform(-6, 10))))


def synthetic_music(rng: np.random.Generator) -> Sound:
    """Notes of one timbre that are struck and die away, within two or three octaves, in a room."""
    harmonics = np.arange(1, 9)
    strengths = rng.random(len(harmonics)) * harmonics ** -rng.uniform(0.5, 3)
    wave = (strengths @ np.sin(2 * np.pi * np.outer(harmonics, np.arange(4096) / 4096))).astype("f")
    time_s = np.arange(SAMPLE_RATE_HZ, dtype=np.float32) / SAMPLE_RATE_HZ
    envelope = np.minimum(time_s / 2 ** rng.uniform(-8, -4), 1) * (1 - time_s)
    envelope *= np.exp(-time_s * 2 ** rng.uniform(-1, 3.5))
    total, lowest_hz = np.zeros(_SAMPLES + len(time_s), np.float32), 2 ** rng.uniform(6.5, 9)
    for start in rng.integers(_SAMPLES, size=int(2 ** rng.uniform(4, 7))):
        hz = lowest_hz * 2 ** (rng.integers(28) / 12)
        note = wave[(4096 * hz * time_s).astype(np.int32) % 4096] * envelope
        total[start : start + len(note)] += rng.uniform(1000, 4000) * note
    return Sound(filtered(total[:_SAMPLES], _microphone(rng) * _room(rng, rng.uniform(-5, 15))))


def synthetic_traffic(rng: np.random.Generator) -> Sound:
    """Two low-pitched noises, each swelling and fading over seconds as vehicles do."""
    total = np.zeros(_SAMPLES, np.float32)
    for _ in range(2):
        white = rng.standard_normal(_SAMPLES, np.float32)
        noise = Sound(filtered(white, _colour(rng, rng.uniform(-8, -2), 3)))
        knots_db = rng.normal(0, rng.uniform(0, 4), rng.integers(4, 24))
        times = np.linspace(0, len(knots_db) - 1, _SAMPLES)
        swell = np.interp(times, np.arange(len(knots_db)), 10 ** (knots_db / 20))
        total += noise.excerpt(BLOCKS, rng, -40) * swell.astype(np.float32)
    return Sound(total)
