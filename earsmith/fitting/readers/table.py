"""A table's values by frequency, each under its headings, and the text around them."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from earsmith.files import StrPath
from earsmith.fitting.readers.cells import frequency_hz, is_blank, is_level
from earsmith.fitting.readers.entry import MIN_FREQUENCIES, Entry
from earsmith.fitting.readers.grid import Grid, Row, read_grids
from earsmith.fitting.readers.layout import (
    QUALIFIERS,
    Block,
    ToHz,
    blocks,
    score,
    split_frequency,
)
from earsmith.fitting.readers.vocabulary import EARS, UNKNOWN, WHEN_IN_USE, is_known, tags
from earsmith.fixedpoint.errors import EarsmithError

_REMARKS = frozenset({"masked", "no response"})  # hold for one row, not for the next
_BINARY = _REMARKS | {"masking", "response", "aided", "aid"}  # flags that may be given as 0 and 1
_FLAGS = _BINARY | {"bone", "field", "untested"}
_MEASURES = EARS | {"threshold", "air", "discomfort", "gain"}


class Caption(NamedTuple):
    """Text that is no value or heading: a title, a section's name, a corner, a note or a footer."""

    place: str
    cells: list[str]  # none for a frequency without values, which still ends the titles above it
    is_note: bool = False  # it stands beside the values, not above or below them
    may_be_row: bool = False  # it stands where a row's heading would, had the row any values


Sheet = list[Entry | Caption]


class _Role(Enum):
    VALUE = auto()
    LABEL = auto()  # says what the values in its row are, as "Left" or "dB HL" does
    FLAG = auto()  # says whether its own heading holds for them
    PERSON = auto()
    DATE = auto()
    NOTE = auto()
    DETAIL = auto()  # of no use: an age, the row's number, or the frequency itself


def read_table(path: StrPath, to_hz: ToHz = frequency_hz) -> dict[str, Sheet]:
    """Each sheet's values and captions in order, whether its frequencies run down or across.

    `to_hz` says which cells are frequencies. An entry's tags are those of its headings alone.
    """
    grids = read_grids(path, lambda grid: score(grid, to_hz))
    sheets = {
        name: [item for block in blocks(grid, to_hz) for item in _items(block, to_hz)]
        for name, grid in grids.items()
    }
    if not any(isinstance(item, Entry) for sheet in sheets.values() for item in sheet):
        raise EarsmithError(
            f"{path} has no row or column of frequencies with values; give at least "
            f"{MIN_FREQUENCIES}, such as 500, 1000 and 2000, in cells separated by commas, "
            "semicolons or tabs"
        )
    return sheets


def _items(block: Block, to_hz: ToHz) -> Iterator[Entry | Caption]:
    header, axis = block.header, block.axis
    body = [row for row, has_values in block.rows if has_values]
    headings = _headings(header, len((header or body or [Row("", [])])[0].cells), axis)
    column_hz: list[float | None] = [None] * len(headings)
    if axis is None and header:
        for n, text in enumerate(header[-1].cells):
            column_hz[n], rest = split_frequency(text, to_hz)
            if column_hz[n]:
                headings[n] = tuple(filter(None, (*headings[n][:-1], rest)))
    start = axis or next((n for n, hz in enumerate(column_hz) if hz and axis is None), 0)
    roles = [
        _Role.VALUE if hz else _role(" ".join(headings[n]), n, body, axis, start)
        for n, hz in enumerate(column_hz)
    ]
    for n, role in enumerate(roles):
        if axis is not None and role != _Role.DETAIL and _is_second_axis(headings[n], n, body):
            raise EarsmithError(
                f"{body[0].place}: a second column has other frequencies; give all the values one "
                "column of frequencies, or put one table below the other"
            )
    if corner := _corner(headings, roles, body, start if axis is None else 0, axis):
        yield Caption(header[-1].place, corner)
    is_alone = roles.count(_Role.VALUE) == 1 or (axis is None and len(body) == 1)
    above = body[0].cells if body else []
    for row, has_values in block.rows:
        if not has_values:
            is_heading = axis is None and bool(header) and not any(row.cells[start:])
            yield Caption(row.place, [text for text in row.cells if text], may_be_row=is_heading)
            continue
        cells = above = _merged_down(row.cells, above, body[0].cells, roles)
        found = {role: list[tuple[int, str]]() for role in _Role}
        for n, text in enumerate(cells):
            if not is_blank(text) or (text and roles[n] == _Role.LABEL):
                found[roles[n]].append((n, text))
        row_hz, rest = (None, "") if axis is None else split_frequency(cells[axis], to_hz)
        labels = [text for _, text in found[_Role.LABEL]] + ([rest] if rest else [])
        flags = [_flag(" ".join(headings[n]), text) for n, text in found[_Role.FLAG]]
        flags += [said for _, text in found[_Role.NOTE] if (said := tags(text)) <= _REMARKS]
        if notes := [text for _, text in found[_Role.NOTE]]:
            yield Caption(row.place, notes, is_note=True)
        if not found[_Role.VALUE]:
            yield Caption(row.place, [])
        person = tuple(text for _, text in found[_Role.PERSON])
        if any(tags(text) == {"summary"} for text in person):  # "Mean" is no one's name.
            labels, person = [*labels, *person], ()
        date = " ".join(text for _, text in found[_Role.DATE])
        for n, text in found[_Role.VALUE]:
            names = (*labels, *headings[n])
            said = frozenset[str]().union(*map(tags, names))
            said = said.union(*(flag for flag in flags if flag & EARS <= said))
            hz = column_hz[n] or row_hz
            if axis is None and "discomfort" in said and found[_Role.VALUE] == [(start, text)]:
                hz = (
                    None  # "UCL, 85" is not of the first frequency, under which it happens to fall.
                )
            entry = Entry(row.place, hz, text, names, said, person, date)
            if not (is_alone or (headings[n] if axis is not None else names or person or date)):
                raise entry.fault(
                    "has no heading",
                    "name each row or column of values, and quote numbers that hold a comma",
                )
            yield entry


def _headings(header: Grid, width: int, axis: int | None) -> list[tuple[str, ...]]:
    """Each column's headings. An upper one spans the empty cells after it, as merged cells do."""
    headings: list[tuple[str, ...]] = [()] * width
    for row in header:
        spanning = ""
        for n, text in enumerate(row.cells):
            spans = row is not header[-1] and header[-1].cells[n] and n - 1 != axis
            spanning = text or (spanning if spans else "")
            headings[n] += (spanning,) if spanning else ()
    return headings


def _corner(
    headings: list[tuple[str, ...]], roles: list[_Role], body: Grid, start: int, axis: int | None
) -> list[str]:
    """The headings over no values, which may still speak of them, as "Hz (left ear)" does."""
    found = []
    for n, role in enumerate(roles):
        cells = [row.cells[n] for row in body if row.cells[n]]
        if n == axis or role == _Role.LABEL or (n < start and not cells):
            # Over 50, 65 and 80, "dB SPL" is the unit of these.
            own = {"spl"} if n != axis and any(map(is_level, cells)) else set()
            plain = QUALIFIERS | {"frequency", "level", UNKNOWN} | own
            found += [text for text in headings[n] if not tags(text) <= plain]
    return found


def _role(heading: str, column: int, body: Grid, axis: int | None, start: int) -> _Role:
    """What a column holds that has no frequency for a heading. The frequencies are from `start`."""
    said = tags(heading)
    cells = [row.cells[column] for row in body if not is_blank(row.cells[column])]
    if column == axis or not cells or (axis is not None and _repeats(body, column, axis, said)):
        return _Role.DETAIL
    has_levels = any(map(is_level, cells))
    if "note" in said and not (has_levels and said & _MEASURES):
        return _Role.NOTE
    if not said & _MEASURES:
        is_count = _ascend(cells)
        if "detail" in said:
            return _Role.DETAIL
        if "date" in said:
            return _Role.DATE
        if "person" in said:  # An ID that changes with each frequency is the row's.
            return _Role.DETAIL if axis is not None and is_count else _Role.PERSON
        is_numbered = said <= {"no", "no response"}  # as "#", "No." and "Nr." are
        if is_numbered and is_count and column < start and (axis or cells[0] in ("0", "1")):
            return _Role.DETAIL
    if said & QUALIFIERS and said <= QUALIFIERS | ({"level", "spl"} if "input" in said else set()):
        return _Role.LABEL
    if all(map(_is_answer, cells)) and (said & _BINARY or not has_levels):
        return _Role.FLAG if said & _FLAGS or not said & _MEASURES else _Role.VALUE
    if axis is None and column < start:
        return _Role.VALUE if has_levels and said & {"discomfort", "summary"} else _Role.LABEL
    if not has_levels and all(map(is_known, cells)) and body[0].cells[column]:
        return _Role.LABEL
    return _Role.VALUE if has_levels or said & _MEASURES else _Role.NOTE


def _is_second_axis(headings: tuple[str, ...], column: int, body: Grid) -> bool:
    said = tags(" ".join(headings))
    if said - EARS - {"side", "frequency"} or (said and "frequency" not in said):
        return False
    texts = {row.cells[column] for row in body}
    return sum(bool(frequency_hz(x)) and (bool(said) or not is_level(x)) for x in texts) > 1


def _ascend(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and all(float(a) < float(b) for a, b in pairwise(cells))


def _repeats(body: Grid, column: int, axis: int, said: frozenset[str]) -> bool:
    return "frequency" in said and all(row.cells[column] == row.cells[axis] for row in body)


def _is_answer(text: str) -> bool:
    return text in ("0", "1") or tags(text) in ({"yes"}, {"no"})


def _flag(heading: str, answer: str) -> frozenset[str]:
    """The tags that an answer gives to the values beside it; with an ear, to that ear's only."""
    said, is_yes = tags(heading), answer == "1" or "yes" in tags(answer)
    if "response" in said:
        return frozenset() if is_yes else said & EARS | {"no response"}
    if not (is_yes and said & _FLAGS):
        return frozenset()
    return frozenset(WHEN_IN_USE.get(tag, tag) for tag in said & (_FLAGS | EARS))


def _merged_down(
    cells: list[str], above: list[str], first: list[str], roles: list[_Role]
) -> list[str]:
    """An empty label takes the one above, as merged cells do, unless one before it has changed."""
    merged = list(cells)
    if any(tags(text) == {"summary"} for text in cells):
        return merged
    for n, role in enumerate(roles):
        if role in (_Role.LABEL, _Role.PERSON, _Role.DATE):
            if cells[n] and cells[n] != above[n] and role == _Role.LABEL:
                break
            if not cells[n] and first[n] and not tags(above[n]) & _REMARKS:
                merged[n] = above[n]
    return merged
