"""Loading stored data into the running firmware of each ear, before any audio."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from earsmith.blocks.agc.image_file import require_loaded
from earsmith.blocks.agc.migration import convert_fitting
from earsmith.codegen.engines.base import Engine
from earsmith.design import Design
from earsmith.fixedpoint import image
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Side
from earsmith.io.files import StrPath
from earsmith.io.notes import log

Loadable: TypeAlias = StrPath | IntArray
Engines: TypeAlias = Mapping[Side, Engine]  # a design for one ear has one, on Side.EITHER


def load_into(engines: Engines, design: Design, sources: Sequence[Loadable]) -> None:
    """In the order given, so that a later fitting for an ear replaces an earlier one."""
    _load_fittings(engines, design, sources)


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
