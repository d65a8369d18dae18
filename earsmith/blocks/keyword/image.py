"""A word for a slot, from a model or from a stored image, with the reason for any refusal."""

import re
from pathlib import Path
from typing import TypeAlias

import numpy as np

from earsmith.blocks.keyword.model import IMAGE_SUFFIX, KeywordModel
from earsmith.design import Design, DesignSource
from earsmith.fixedpoint import framing
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.framing import CHECKSUM_WORDS, Verdict
from earsmith.fixedpoint.stages.slots import Slots, slots_among
from earsmith.fixedpoint.word_image import MAGIC, MAGIC_BYTES, RECIPES, TABLES_PLACE, header_of
from earsmith.io.bare_words import read_words, start_of, write_words
from earsmith.io.files import StrPath, check_outputs

WordSource: TypeAlias = StrPath | KeywordModel | IntArray

_MAX_MODEL_BYTES = 2**22
_FORMAT = re.compile(rb'"format"\s*:\s*"earsmith-keyword-model"')
_DAMAGE = {
    Verdict.OTHER_DESIGN: "is no word's image",
    Verdict.WRONG_LENGTH: "is truncated, or has more at its end",
    Verdict.CORRUPT: "fails its checksum",
}


def holds_word(source: WordSource) -> bool:
    """Whether it is meant as a keyword's model or image. It may still be damaged."""
    if isinstance(source, np.ndarray):
        return bool(source.size and source.flat[0] == MAGIC)
    if isinstance(source, KeywordModel):
        return True
    return start_of(source, len(MAGIC_BYTES)) == MAGIC_BYTES or _holds_model(source)


def word_image(source: WordSource, design: DesignSource = None) -> IntArray:
    """The image of a model or a file, provided that the design's slots accept it."""
    slots = slots_among(Design.load(design).pipeline.stages)
    name, words = _whole_image(source)
    if slots.check(words):
        raise EarsmithError(f"{name} {_refusal(slots, words)}")
    return words


def convert_word(source: StrPath, output: StrPath) -> IntArray:
    """Write a stored model as an image. It needs no design."""
    if Path(output).suffix.lower() != IMAGE_SUFFIX:
        raise EarsmithError(f"a word's image goes in a {IMAGE_SUFFIX} file, which {output} is not")
    check_outputs([output], [source])
    _, words = _whole_image(source)
    write_words(output, words)
    return words


def _holds_model(path: StrPath) -> bool:
    return bool(_FORMAT.search(start_of(path, _MAX_MODEL_BYTES)))


def _whole_image(source: WordSource) -> tuple[str, IntArray]:
    if isinstance(source, KeywordModel):
        name, words = f"the word {source.name!r}", source.image()
    elif isinstance(source, np.ndarray):
        name, words = "the image", source
        if words.dtype != np.int16 or words.ndim != 1:
            raise EarsmithError("an image is one row of int16")
    elif Path(source).suffix.lower() == ".json" or _holds_model(source):
        name, words = str(source), KeywordModel.read(source).image()
    else:
        name, words = str(source), read_words(source)
    if verdict := framing.check_frame(MAGIC, words, TABLES_PLACE + CHECKSUM_WORDS):
        raise EarsmithError(f"{name} {_DAMAGE[verdict]}; `earsmith enroll -o word.bin` writes one")
    return name, words


def _refusal(slots: Slots, words: IntArray) -> str:
    """Why the slots do not take an image that is whole."""
    its, own = header_of(words), slots.header
    if its.recipe not in range(len(RECIPES)):
        return "is of a recipe that this release lacks; enrol it again"
    if its.recipe != own.recipe:
        recipe = RECIPES[its.recipe]
        return (
            f"is of the {recipe} recipe, and the slots are for the {slots.recipe} one; "
            f'give [keyword] recipe = "{recipe}", or enrol the word again'
        )
    if its.sample_rate_hz != own.sample_rate_hz:
        return (
            f"was trained at {its.sample_rate_hz} Hz, and cannot run at {own.sample_rate_hz} Hz; "
            "enrol it again with this design"
        )
    if len(words) < slots.least_words:
        return "is too short to hold a word; enrol it again"
    return f"is beyond what a slot can hold: {slots.excess(words)}"
