"""What one cell of a table says: a frequency or a level."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeVar

from earsmith.audiology.readers.vocabulary import tags
from earsmith.fixedpoint.errors import EarsmithError

Value = TypeVar("Value")

LOWEST_HZ = 100
HIGHEST_HZ = 20_000
LOWEST_DB_HL = -20
HIGHEST_DB_HL = 130
_LOWEST_AUDIBLE_HZ = 20

NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d\d?)?"
_NO_RESPONSE = re.compile(r">=?|[≥↓↘↙⇓⇩⬇]\ufe0f?|\+(?!\s*\d)")
_MARKS = frozenset({"level", "hl", "spl", "other unit", "masked", "no response"})
_DASHES = str.maketrans(dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "-"))


def squeezed(text: str) -> str:
    """`text` in lower case, with one kind of dash and no spaces."""
    return "".join(text.lower().translate(_DASHES).split())


def is_blank(text: str) -> bool:
    """Whether the cell is empty, or says that nothing was measured."""
    return not squeezed(text).strip("-") or tags(text) in ({"absent"}, {"untested"})


def is_level(text: str) -> bool:
    """Whether the cell holds one number with at most a unit and marks, or says 'no response'."""
    return marked_level(text) is not None


@lru_cache(maxsize=4096)
def marked_level(text: str) -> tuple[float | None, frozenset[str]] | None:
    """A level, and the tags of its unit and marks. 'No response' may stand without a level."""
    plain = _NO_RESPONSE.sub(" no response ", text.translate(_DASHES))
    plain = re.sub(r"\*|(?<=[\d( ])[mM]\b", " masked ", plain)
    plain = re.sub(r"[(\[]([^\d(\[]*)[)\]]", r" \1 ", plain)
    number = re.search(rf"(?:[+-]\s?)?{NUMBER}", plain, re.I)
    words = plain.replace(number[0], " ", 1) if number else plain
    said = tags(words)
    if re.search(r"[^\w\s./]", words) or not said <= _MARKS:
        return None
    if number:
        return decibels(number[0]), said
    return (None, said) if "no response" in said else None


def decibels(text: str, units: str = "db") -> float | None:
    """The number in a cell, which may end in a match of the pattern `units`."""
    match = re.fullmatch(rf"\s*([+-]?\s*{NUMBER})\s*(?:{units})?\s*", text.translate(_DASHES), re.I)
    return float(squeezed(match[1]).replace(",", ".")) if match else None


@lru_cache(maxsize=4096)
def frequency_hz(text: str) -> float | None:
    """The frequency in a cell, if it holds one within the limits.

    A bare number too small to be in Hz is in kHz. So '1,500' and '1.500' are 1500 Hz whether the
    mark sets off decimals or thousands.
    """
    if re.search(r"\d(\t|\s+(?!\d{3}(?!\d)))\s*\d", text):  # two numbers, unlike "1 500"
        return None
    ungrouped = re.sub(r"'|[.,](?=\d{3}(?:[.,]\d+|hz))", "", squeezed(text))
    match = re.fullmatch(rf"({NUMBER})(khz|k|hz|)", ungrouped)
    if not match:
        return None
    number, unit = float(match[1].replace(",", ".")), match[2]
    in_khz = unit.startswith("k") or (not unit and number < LOWEST_HZ)
    hz = round(number * 1000, 6) if in_khz else number
    return hz if LOWEST_HZ <= hz <= HIGHEST_HZ else None


def keyed_by_frequency(curve: Mapping[Any, Value]) -> dict[float, Value]:
    """A curve from a design or from Python, with its keys in Hz and ascending."""
    bare = {key: decibels(str(key), units="") for key in curve}
    small = [key for key, number in bare.items() if number and number < _LOWEST_AUDIBLE_HZ]
    if small and any(number and number >= LOWEST_HZ for number in bare.values()):
        raise EarsmithError(f"{small[0]} could be in Hz or in kHz; give every frequency in Hz")
    by_hz: dict[float, Value] = {}
    for key, value in curve.items():
        number = bare[key]
        hz = number if number and not small else frequency_hz(str(key))
        if (
            isinstance(value, dict) and number is not None
        ):  # TOML reads 0.5 = 3 as a table within a table
            raise EarsmithError(f"a dot splits the key after {key}; give that frequency in Hz")
        if hz is None or hz < 0:
            raise EarsmithError(f"{key!r} is not a frequency; give it in Hz, such as 1000")
        if hz in by_hz:
            raise EarsmithError(f"{hz:g} Hz is given twice; keep one of the values")
        by_hz[hz] = value
    return dict(sorted(by_hz.items()))
