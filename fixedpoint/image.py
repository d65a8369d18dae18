"""The parameter image: new values for a pipeline's settings, as the firmware's loader takes them.

    a magic word, two words of layout hash | every setting in order | two words of checksum

Words are signed 16-bit values. This module is also the simulator's form of that loader.
"""

import zlib
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Protocol

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Pipeline
from earsmith.fixedpoint.stage import Setting

MAGIC = 0x4532  # "E2": the 2 is the format's version
MODULUS = 65521  # the largest prime under 2**16, as in Adler-32
HEADER_WORDS, CHECKSUM_WORDS = 3, 2


class HasSettings(Protocol):
    @property
    def settings(self) -> Sequence[Setting]: ...


class Verdict(IntEnum):
    LOADED = 0
    OTHER_DESIGN = 1
    WRONG_LENGTH = 2
    CORRUPT = 3
    OUT_OF_RANGE = 4


def header_of(
    magic: int, sample_rate_hz: int, settings: Sequence[Setting], salts: list[str]
) -> list[int]:
    """The hash covers the settings' names, shapes and limits, and what they take for granted."""
    layout = [(s.name, s.values.shape, s.low, s.high, s.total) for s in settings]
    digest = zlib.crc32(ascii((sample_rate_hz, layout, salts)).encode())
    return [magic, digest >> 16 & 0x7FFF, digest & 0x7FFF]


def header(pipeline: Pipeline) -> list[int]:
    salts = [block.hash_salt for block in pipeline.blocks if block.hash_salt]
    return header_of(MAGIC, pipeline.sample_rate_hz, pipeline.settings, salts)


def offsets(owner: HasSettings) -> dict[Setting, int]:
    """Where each setting starts, counted from the end of the header."""
    sizes = [setting.values.size for setting in owner.settings]
    return {setting: sum(sizes[:number]) for number, setting in enumerate(owner.settings)}


def length(owner: HasSettings) -> int:
    return HEADER_WORDS + sum(setting.values.size for setting in owner.settings) + CHECKSUM_WORDS


def seal(words: IntArray) -> IntArray:
    """`words`, and then their checksum."""
    running = 1 + np.cumsum(words.astype(np.uint16), dtype=np.int64)
    checksum = np.array([running[-1], running.sum()]) % MODULUS
    return np.concatenate([words, checksum]).astype(np.int16)


def encode(pipeline: Pipeline, values: Mapping[str, IntArray] | None = None) -> IntArray:
    """An image for `pipeline`, of its own settings or of `values` by the settings' names."""
    tables = [(values or {}).get(s.name, s.values).ravel() for s in pipeline.settings]
    return seal(np.concatenate([header(pipeline), *tables]))


def decode(owner: HasSettings, words: IntArray) -> dict[Setting, IntArray]:
    payload = words[HEADER_WORDS:].astype(np.int32)
    return {
        setting: payload[start : start + setting.values.size].reshape(setting.values.shape)
        for setting, start in offsets(owner).items()
    }


def check(pipeline: Pipeline, words: IntArray) -> Verdict:
    return check_against(header(pipeline), pipeline, words)


def check_against(expected_header: list[int], owner: HasSettings, words: IntArray) -> Verdict:
    if len(words) >= HEADER_WORDS and words[:HEADER_WORDS].tolist() != expected_header:
        return Verdict.OTHER_DESIGN
    if len(words) != length(owner):
        return Verdict.WRONG_LENGTH
    if not np.array_equal(seal(words[:-CHECKSUM_WORDS]), words):
        return Verdict.CORRUPT
    if not all(setting.admits(values) for setting, values in decode(owner, words).items()):
        return Verdict.OUT_OF_RANGE
    return Verdict.LOADED
