"""The listeners of the Clarity and Cadenza challenges, as JSON."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from earsmith.audiology.readers.entry import Entry, exported
from earsmith.audiology.readers.grid import MAX_BYTES
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.files import decoded

_FREQUENCIES = "audiogram_cfs"
_LEVELS = {"audiogram_levels_l": "left", "audiogram_levels_r": "right"}


def read_clarity(path: Path) -> list[Entry]:
    """An object keyed by listener, a list of listeners, or one listener."""
    try:
        data = json.loads(decoded(path, "JSON", MAX_BYTES), object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise EarsmithError(f"{path}: not valid JSON ({error}); correct it") from None
    if isinstance(data, dict) and _FREQUENCIES not in map(str.lower, data):
        listeners = list(data.items())
    else:
        listeners = [("", each) for each in (data if isinstance(data, list) else [data])]
    if not listeners or not all(isinstance(listener, dict) for _, listener in listeners):
        raise _not_listeners(path)
    return [
        entry
        for number, (key, listener) in enumerate(listeners, 1)
        for entry in _listener(f"{path}, listener {number}", key, number, listener)
    ]


def _listener(place: str, key: str, number: int, listener: dict[str, Any]) -> Iterator[Entry]:
    fields = {name.lower(): value for name, value in listener.items()}
    hz = fields.pop(_FREQUENCIES, None)
    if not isinstance(hz, list) or not fields.keys() & _LEVELS:
        raise _not_listeners(place)
    person = tuple(dict.fromkeys(filter(None, (key, str(fields.get("name") or "")))))
    for name, levels in fields.items():
        if name not in _LEVELS:
            if isinstance(levels, list) and any(isinstance(x, int | float) for x in levels):
                raise EarsmithError(f"{place}: the numbers of {name!r} are not known; delete them")
        elif levels and not (isinstance(levels, list) and len(levels) == len(hz)):
            raise EarsmithError(
                f"{place}: {name} does not match {_FREQUENCIES}; give one level for each frequency"
            )
        else:
            for frequency, level in zip(hz, levels or (), strict=False):
                text = "" if level is None else str(level)
                entry = exported(place, str(frequency), text, (name,), {_LEVELS[name]})
                yield replace(entry, person=person or (f"#{number}",))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        if table.setdefault(key, value) is not value:
            raise ValueError(f"the key {key!r} is given twice")
    return table


def _not_listeners(place: object) -> EarsmithError:
    return EarsmithError(
        f"{place} is not in the form of Clarity's listeners; give each listener the lists "
        f"{_FREQUENCIES}, {' and '.join(_LEVELS)}"
    )
