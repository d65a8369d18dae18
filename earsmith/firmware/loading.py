"""Loading fittings and keywords into the running firmware of each ear, before any audio."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TypeAlias

import numpy as np

from earsmith.blocks.agc.image_file import holds_fitting, require_loaded
from earsmith.blocks.agc.migration import convert_fitting
from earsmith.blocks.keyword.image import holds_word, word_image
from earsmith.blocks.keyword.model import KeywordModel
from earsmith.codegen.engines.base import Engine
from earsmith.design import Design
from earsmith.fixedpoint import image
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Side
from earsmith.io.files import StrPath
from earsmith.io.notes import log

Loadable: TypeAlias = StrPath | IntArray | KeywordModel
Engines: TypeAlias = Mapping[Side, Engine]  # a design for one ear has one, on Side.EITHER


def load_into(engines: Engines, design: Design, sources: Sequence[Loadable]) -> None:
    """In the order given: a fitting replaces one for the same ear, and a word its namesake."""
    fittings = []
    for source in sources:
        if not isinstance(source, str | PathLike | np.ndarray | KeywordModel):
            raise EarsmithError(
                f"cannot load a {type(source).__name__}; give a file, an image or a KeywordModel"
            )
        if isinstance(source, KeywordModel) or holds_word(source):
            _load_word(engines, design, source)
        elif isinstance(source, np.ndarray) or holds_fitting(source):
            fittings.append(source)
        else:
            raise EarsmithError(
                f"{source} is neither a fitting nor a keyword; "
                "`earsmith fit` and `earsmith enroll` write those"
            )
    _load_fittings(engines, design, fittings)


def _load_word(engines: Engines, design: Design, source: Loadable) -> None:
    """Both ears listen for it."""
    words = word_image(source, design)
    for engine in engines.values():
        if verdict := engine.load_word(words):
            raise EarsmithError(
                f"the firmware refused a valid word ({verdict.name}); run `earsmith verify` on it"
            )


def _load_fittings(engines: Engines, design: Design, sources: Sequence[StrPath | IntArray]) -> None:
    """Each goes to the ear that it names, or to both if it names none."""
    names: dict[Side, str] = {}
    for source in sources:
        words = convert_fitting(source, design)
        ear = Side(int(words[image.EAR_PLACE]))
        names[ear] = "the fitting" if isinstance(source, np.ndarray) else str(source)
        for side, engine in engines.items():
            if side == ear or Side.EITHER in (side, ear):
                require_loaded(engine.load_fitting(words), names[ear])
    if Side.EITHER in engines and names.keys() >= {Side.LEFT, Side.RIGHT}:
        raise EarsmithError(
            f"{names[Side.LEFT]} is for the left ear and {names[Side.RIGHT]} for the right, but "
            'this design has one ear; load one of them, or set ear = "both" in [agc]'
        )
    if names and Side.EITHER not in {*names, *engines}:
        for side in engines.keys() - names.keys():
            log.warning(
                f"no fitting was given for the {side.name.lower()} ear: it has the design's"
            )
