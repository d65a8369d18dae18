"""What FFmpeg does not tell of a file: the length that it states, and whether that is true."""

import os
import re
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from earsmith.fixedpoint.errors import EarsmithError

BIG_ENDIAN_WAV = b"RIFX"
FLAC_START = re.compile(rb"fLaC[\0\x80]\0\0\x22")

_WAV_START = re.compile(rb"(?s)RIF[FX]....WAVE")
_FILE_START = re.compile(rb"(?s)\0{0,7}((RIF[FX]|RF64|FORM)....(WAVE|AIF[FC])|riff\x2e\x91|caff\0)")
# A chunk, which some writers do not align, has a name and a size of under 16 MB in either byte
# order, or in Wave64 a GUID. Tags are appended with no chunk around them.
_METADATA = re.compile(
    rb"(?s)\0?([ -~]{4}(...\0|\0|\xf3\xac|\x2f\x91)|ID3|TAG|APETAGEX|LYRICSBEGIN)"
)
_MOST_CHUNKS = 1000
_MOST_PADDING_BYTES = 4096
# Programs that write to a pipe state a size within 4 kB of one of these, for want of the true one.
_PLACEHOLDERS = (2**31, 2**32)
_LOUDEST_MEAN = 0.35  # of full scale. Text and compressed data, played as PCM, have 0.5 or more.
_LARGEST_OGG_PAGE = 65_307


class WavHeader(NamedTuple):
    start: int  # after any ID3 tag
    big_endian: bool
    seconds: float | None
    overruns: bool  # The samples go on past their stated end, as when a recorder loses its power.


def read_wav_header(path: str) -> WavHeader | None:
    """None for any other kind of file."""
    with Path(path).open("rb") as file:
        start = file.seek(_id3_bytes(file.read(10)))
        if not _WAV_START.match(riff := file.read(12)):
            return None
        order = ">" if riff.startswith(BIG_ENDIAN_WAV) else "<"
        name, rate_hz, frame_bytes, bits = b"", 0, 0, 0
        for _ in range(_MOST_CHUNKS):
            if len(chunk := file.read(24)) < 8:
                break
            name, size = struct.unpack_from(f"{order}4sI", chunk)
            if name == b"fmt " and len(chunk) == 24:
                rate_hz, frame_bytes, bits = struct.unpack_from(f"{order}I4xHH", chunk, 12)
            file.seek(8 - len(chunk) + size + (size % 2 and name != b"data"), os.SEEK_CUR)
            if name == b"data":
                break
        if name != b"data" or not rate_hz * frame_bytes:
            return WavHeader(start, order == ">", None, overruns=False)
        rest = _unexplained(file, path)
    unknown = any(0 <= limit - size <= 4096 for limit in _PLACEHOLDERS)
    seconds = None if unknown else size / (rate_hz * frame_bytes)
    overruns = bool(rest) and _may_be_sound(rest, bits, order, size)
    return WavHeader(start, order == ">", seconds, overruns)


def goes_on_after(path: str, end: int) -> bool:
    """Whether more than padding or metadata follows the samples that end at this byte."""
    with Path(path).open("rb") as file:
        file.seek(end)
        return bool(_unexplained(file, path))


def ends_within_an_ogg_page(path: str) -> bool:
    """Ogg states no length, but each of its pages does."""
    with Path(path).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _LARGEST_OGG_PAGE))
        _, found, page = file.read().rpartition(b"OggS\0")
    segments = sum(page[21:22])
    return bool(found) and len(page) < 22 + segments + sum(page[22 : 22 + segments])


def joined_files(path: str) -> EarsmithError:
    return EarsmithError(f"{path} is several files end to end; join them in an audio editor")


def _id3_bytes(header: bytes) -> int:
    """The size of the tag that begins so, or 0. It is stated in 7 bits a byte."""
    if len(header) < 10 or not header.startswith(b"ID3"):
        return 0
    footer = 10 if header[5] & 0x10 else 0
    return 10 + sum(byte << 7 * place for place, byte in enumerate(header[:5:-1])) + footer


def _unexplained(file: BinaryIO, path: str) -> bytes:
    """The start of the rest of the file, unless that is padding or metadata."""
    rest = file.read(_MOST_PADDING_BYTES)
    if _FILE_START.match(rest):
        raise joined_files(path)
    return rest if len(rest) == _MOST_PADDING_BYTES and not _METADATA.match(rest) else b""


def _may_be_sound(rest: bytes, bits: int, order: str, bytes_before: int) -> bool:
    """Judged by the top byte of each sample, which gives the level in 16- and 24-bit PCM."""
    if bits not in (16, 24):
        return True
    width = bits // 8
    first = ((0 if order == ">" else -1) - bytes_before) % width
    tops = np.frombuffer(rest, np.int8)[first::width]
    return bool(np.abs(tops / 128).mean() < _LOUDEST_MEAN)
