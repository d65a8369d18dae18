"""Where a sheet's frequencies run, and which of its rows are headings, values and other text."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from earsmith.fitting.readers.cells import NUMBER, decibels, is_level
from earsmith.fitting.readers.entry import MIN_FREQUENCIES
from earsmith.fitting.readers.grid import Grid, Row
from earsmith.fitting.readers.vocabulary import EARS, is_known, tags

ToHz = Callable[[str], float | None]

DETAILS = frozenset({"person", "date", "detail", "note"})
QUALIFIERS = frozenset({"side", "type", "input"})  # head cells that say what the values beside are

_HIGHEST_LEVEL_DB = 140
_AUDIOMETRIC_HZ = frozenset({125, 250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000, 8000})


class Block(NamedTuple):
    """The rows under one header. Each comes with whether it holds values, or only other text."""

    header: Grid
    rows: list[tuple[Row, bool]]
    axis: int | None  # the column of frequencies; None if they are in the header


def score(grid: Grid, to_hz: ToHz) -> int:
    """How well frequencies line up in a row or a column. It is 0 unless at least two do."""
    return _direction(grid, to_hz)[0]


def blocks(grid: Grid, to_hz: ToHz) -> list[Block]:
    """The whole sheet in order. The first block has the titles, and no header."""
    best, axis = _direction(grid, to_hz)
    if not best:
        return [Block([], [(row, False) for row in grid], None)]
    found = [Block([], [], axis)]
    for part in _across(grid, to_hz) if axis is None else _down(grid, axis, to_hz):
        if isinstance(part, list):
            found.append(Block(part, [], axis))
        else:
            found[-1].rows.append(part)
    return found


def split_frequency(text: str, to_hz: ToHz) -> tuple[float | None, str]:
    """The frequency in a cell, and the rest of a heading such as 'R500' or '1 kHz (dB HL)'."""
    if hz := to_hz(text):
        return hz, ""
    match = re.search(rf"(?=\d){NUMBER}\s?(khz|hz|k(?!l))?", text, re.I)
    if match and (hz := to_hz(match[0])) in _AUDIOMETRIC_HZ and (match[1] or len(match[0]) > 2):
        rest = text.replace(match[0], " ", 1).strip()
        if is_known(rest) and not tags(rest) & DETAILS:
            return hz, rest
    return None, text


def _direction(grid: Grid, to_hz: ToHz) -> tuple[int, int | None]:
    # Split at the wrong separator, the line "250,20" is one cell that reads as a frequency.
    paired = [row.cells for row in grid if len(_filled(row.cells)) > 1]
    lines: list[tuple[Sequence[str], int | None]] = [
        *((column, axis) for axis, column in enumerate(zip(*paired, strict=True))),
        *((cells, None) for cells in paired),
    ]
    counts = [(_count(cells, to_hz), axis) for cells, axis in lines]
    scores = [(2 * clear + every, axis) for (clear, every), axis in counts if every > 1]
    return max(scores, key=lambda each: each[0], default=(0, None))


def _count(cells: Sequence[str], to_hz: ToHz) -> tuple[int, int]:
    """How many different frequencies cannot be levels, and how many there seem to be in all."""
    found = {text: hz for text in set(cells) if text and (hz := split_frequency(text, to_hz)[0])}
    every = set(found.values())
    clear = {hz for text, hz in found.items() if not 0 < (decibels(text) or 0) <= _HIGHEST_LEVEL_DB}
    names = [text.lower() for text in cells if len(every) > 1 and _names_frequencies(text)]
    if any("khz" in name for name in names):
        return len(every), len(every)
    usual = _AUDIOMETRIC_HZ & (every if {250, 500} & every else clear)
    are_ids = not names and 2 * len(usual) < len(clear)
    return (0, 0) if are_ids else (len(clear), len(clear | usual))


def _across(grid: Grid, to_hz: ToHz) -> Iterator[Grid | tuple[Row, bool]]:
    """Headers, and the other rows with whether they hold values."""
    counts = [_count(row.cells, to_hz) for row in grid]
    most_clear, most = max(counts)
    start, held = None, list[Row]()  # the first column of values, and a row that may head the next
    for row, (clear, count) in zip(grid, counts, strict=True):
        if count >= min(3, most) and (clear or not most_clear):
            start = next(n for n, text in enumerate(row.cells) if split_frequency(text, to_hz)[0])
            upper = [above for above in held if _is_upper_heading(above, row, start - 1)]
            yield from ((above, False) for above in held if not upper)
            yield [*upper, row]
            held = []
            continue
        yield from ((above, False) for above in held)
        held = [row]
        if start is not None and _holds_values(row, max(start - 1, 0), row.cells[start:]):
            yield held.pop(), True
    yield from ((above, False) for above in held)


def _down(grid: Grid, axis: int, to_hz: ToHz) -> Iterator[Grid | tuple[Row, bool]]:
    """Headers, and the other rows with whether they hold values."""
    has_hz = [bool(split_frequency(row.cells[axis], to_hz)[0]) for row in grid]
    named = next((n for n, row in enumerate(grid) if _names_frequencies(row.cells[axis])), 0)
    if sum(has_hz[:named]) == 1:  # A lone number above the header is a part of the title.
        has_hz[:named] = [False] * named
    done = 0
    for is_body, group in groupby(has_hz):
        rows = grid[done : done + len(list(group))]
        is_first, done = not done, done + len(rows)
        if is_body:
            yield from ((row, True) for row in rows)
            continue
        top, end = _header(rows, axis, is_first) if done < len(grid) else (0, 0)
        for n, row in enumerate(rows):
            if n == top < end:
                yield rows[top:end]
            elif not top <= n < end:
                is_title = is_first and (n < top or not end)
                yield row, not is_title and _holds_values(row, axis, _beside(row, axis))


def _header(rows: Grid, axis: int, is_first: bool) -> tuple[int, int]:
    """The span of the header among the rows that come before some frequencies. It may be empty."""
    wide = [n for n, row in enumerate(rows) if _beside(row, axis)]
    found = [n for n in wide if _names_frequencies(rows[n].cells[axis])]
    if not found and wide:
        corner, cells = rows[wide[-1]].cells[axis], _beside(rows[wide[-1]], axis)
        is_pair = _is_detail(corner) or (len(cells) == 1 and tags(corner) & QUALIFIERS)
        says_more = len(cells) > 1 or tags(cells[0]) & EARS
        if not is_pair and (is_first or (says_more and not any(map(is_level, cells)))):
            found = wide[-1:]
    if not found:
        return 0, 0
    top, end = found[-1], found[-1] + 1
    while end in wide and not rows[end].cells[axis]:
        end += 1
    while top and _is_upper_heading(rows[top - 1], rows[top], axis):
        top -= 1
    return top, end


def _is_upper_heading(row: Row, below: Row, corner: int) -> bool:
    """Whether a row heads the columns of the one below, as "Right, Left" does "AC, BC, AC, BC"."""
    key = row.cells[corner] if corner >= 0 else ""
    cells, lower = _filled(row.cells[corner + 1 :]), _filled(below.cells[corner + 1 :])
    if not cells or (len(cells) == 1 and len(set(lower)) == len(lower) and not key):
        return False
    if _names_frequencies(key) and is_known(key):
        return all(tags(text) <= {"level", "hl", "spl"} for text in lower) or len(cells) > 1
    if key:
        return tags(key) <= QUALIFIERS and len(cells) > 1 and all(map(is_known, cells))
    return any(is_known(text) and not tags(text) & DETAILS for text in cells)


def _names_frequencies(text: str) -> bool:
    return "frequency" in tags(text) and not re.search(r"\d", text)


def _holds_values(row: Row, key: int, cells: Sequence[str]) -> bool:
    """A row such as "Age, 67" does not, though its number stands among the values."""
    keys = _filled(row.cells[: key + 1]) or _filled(row.cells)
    is_detail = keys and _is_detail(keys[0]) and sum(map(is_level, row.cells)) < MIN_FREQUENCIES
    return any(map(is_level, cells)) and not is_detail


def _is_detail(text: str) -> bool:
    return bool(tags(text) & DETAILS) and not tags(text) & {*EARS, "discomfort"}


def _beside(row: Row, axis: int) -> list[str]:
    return _filled(row.cells[:axis] + row.cells[axis + 1 :])


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for text in cells if text]
