"""Sound at a level, and the frames in which a listener takes it in."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ

FRAME_SAMPLES = 256
FRAME_S = FRAME_SAMPLES / SAMPLE_RATE_HZ
FEATURES = 48
NORMAL_DB_SPL = 65
MAX_DB_SPL = 130

_BLOCK_SAMPLES = 64 * FRAME_SAMPLES


class Hearing(Protocol):
    """What turns sound into a recogniser's input: an ear, or the mel filterbank."""

    @property
    def name(self) -> str: ...

    def stream(self, chunks: Iterable[FloatArray]) -> Iterator[FloatArray]:
        """Frames x `FEATURES`, from rest, for 16 kHz sound with an RMS of 1 at 0 dB SPL."""


def features(hearing: Hearing, sound: FloatArray) -> FloatArray:
    """The whole of `hearing.stream` at once."""
    return np.concatenate([np.empty((0, FEATURES), np.float32), *hearing.stream([sound])])


def whole_frames(chunks: Iterable[FloatArray]) -> Iterator[FloatArray]:
    """The same samples in short blocks of whole frames. A last, partial frame is dropped."""
    pending = np.empty(0)
    for chunk in chunks:
        for start in range(0, len(chunk), _BLOCK_SAMPLES):
            pending = np.r_[pending, chunk[start : start + _BLOCK_SAMPLES]]
            if not np.isfinite(pending).all():
                raise EarsmithError("the sound holds NaN or infinite samples; repair it")
            if whole := len(pending) - len(pending) % FRAME_SAMPLES:
                yield pending[:whole]
                pending = pending[whole:]


def check_level(db_spl: float) -> None:
    if not 0 <= db_spl <= MAX_DB_SPL:
        raise EarsmithError(f"cannot play at {db_spl:g} dB SPL; choose from 0 to {MAX_DB_SPL}")


def at_level(samples: NDArray[Any], db_spl: float, name: object = "the audio") -> FloatArray:
    """`samples` without their mean, with an overall level of `db_spl`: an RMS of 1 is 0 dB."""
    check_level(db_spl)
    sound = samples - samples.mean(dtype=float)
    if not sound.any():
        raise EarsmithError(f"{name} is silent, so it has no level to set; give a recording")
    return np.asarray(sound * (10 ** (db_spl / 20) / sound.std()), float)
