"""What FFmpeg does not tell of a WAV file: the length that it states, and whether that is true."""

import os
import re
import struct
from pathlib import Path
from typing import NamedTuple

from earsmith.fixedpoint.errors import EarsmithError

_START = re.compile(rb"(?s)\0?RIFF....WAVE")
# A chunk, which some writers do not align, has a name and a size of under 16 MB.
_METADATA = re.compile(rb"(?s)\0?([ -~]{4}...\0|ID3)")
_MOST_CHUNKS = 1000
_MOST_PADDING_BYTES = 4096
# Programs that write to a pipe state a size within 4 kB of one of these, for want of the true one.
_PLACEHOLDERS = (2**31, 2**32)


class WavHeader(NamedTuple):
    seconds: float | None
    overruns: bool  # The samples go on past their stated end, as when a recorder loses its power.


def read_wav_header(path: str) -> WavHeader | None:
    """None for any other kind of file."""
    with Path(path).open("rb") as file:
        if not _START.match(file.read(12)):
            return None
        name, bytes_per_s = b"", 0
        for _ in range(_MOST_CHUNKS):
            if len(chunk := file.read(24)) < 8:
                break
            name, size = struct.unpack_from("<4sI", chunk)
            if name == b"fmt " and len(chunk) == 24:
                rate_hz, frame_bytes = struct.unpack_from("<I4xH", chunk, 12)
                bytes_per_s = rate_hz * frame_bytes
            file.seek(8 - len(chunk) + size + (size % 2 and name != b"data"), os.SEEK_CUR)
            if name == b"data":
                break
        rest = file.read(_MOST_PADDING_BYTES)
    if name != b"data" or not bytes_per_s:
        return None
    if _START.match(rest):
        raise joined_files(path)
    unknown = any(0 <= limit - size <= 4096 for limit in _PLACEHOLDERS)
    overruns = len(rest) == _MOST_PADDING_BYTES and not _METADATA.match(rest)
    return WavHeader(None if unknown else size / bytes_per_s, overruns)


def joined_files(path: str) -> EarsmithError:
    return EarsmithError(f"{path} is several files end to end; join them in an audio editor")
