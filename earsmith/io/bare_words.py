"""An image as a device keeps it: 16-bit words, low byte first, and nothing else."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.io.files import StrPath, atomic_write, input_size

_MAX_BYTES = 2**16


def words_of(data: bytes) -> IntArray:
    return np.frombuffer(data + bytes(len(data) % 2), "<i2").astype(np.int16)


def start_of(path: StrPath, size: int) -> bytes:
    """A file's first bytes, or none if it cannot be read: whatever reads it next says why."""
    with suppress(OSError, ValueError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                return file.read(size)
    return b""


def read_words(path: StrPath) -> IntArray:
    if input_size(path) > _MAX_BYTES:
        raise EarsmithError(f"{path} is too large to be a parameter image")
    return words_of(Path(path).read_bytes())


def write_words(path: StrPath, words: IntArray) -> None:
    with atomic_write(path) as temporary:
        temporary.write_bytes(words.astype("<i2").tobytes())
