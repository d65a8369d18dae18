"""Where a sheet's frequencies run, and which of its rows are headings, values and other text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from earsmith.audiology.readers.cells import NUMBER, decibels, frequency_hz, is_level
from earsmith.audiology.readers.entry import MIN_FREQUENCIES
from earsmith.audiology.readers.grid import Grid, Row
from earsmith.audiology.readers.vocabulary import DETAILS, EARS, QUALIFIERS, is_key, is_known, tags

_HIGHEST_LEVEL_DB = 140
_AUDIOMETRIC_HZ = frozenset({125, 250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000, 8000})


class Block(NamedTuple):
    """The rows under one header. Each comes with whether it holds values, or only other text."""

    header: Grid
    rows: list[tuple[Row, bool]]
    axis: int | None  # the column of frequencies, if they run down


def score(grid: Grid) -> int:
    """How well frequencies line up in a row or a column. It is 0 unless at least two do."""
    return _direction(grid)[0]


def blocks(grid: Grid) -> list[Block]:
    """The whole sheet in order. The first block has the titles, and no header."""
    best, axis = _direction(grid)
    if not best:  # A sheet may give discomfort at one frequency.
        named = (n for row in grid for n, text in enumerate(row.cells) if names_frequencies(text))
        axis = next(named, None)
    grid = grid if axis is None else _without_sidebar(grid, axis)
    headers = dict(_headers_across(grid) if axis is None else _headers_down(grid, axis))
    found, key, end = [Block([], [], None)], 0, 0
    for n, row in enumerate(grid):
        if n in headers:
            end = headers[n]
            found.append(Block(grid[n:end], [], axis))
            key = _corner(grid[end - 1]) if axis is None else axis
        elif (
            end <= n < len(grid) - 1 and n + 1 not in headers and _heads_findings(row, grid[n + 1])
        ):
            end, key = n + 1, 0
            found.append(Block([row], [], None))
        if n >= end:
            block = found[-1]
            has_hz = block.axis is not None and split_frequency(row.cells[block.axis])[0]
            is_open = len(found) > 1 or _is_an_ear(_filled(row.cells)[0])
            block.rows.append((row, bool(has_hz) or (is_open and _holds_values(row, key))))
    return found


def split_frequency(text: str) -> tuple[float | None, str]:
    """The frequency in a cell, and the rest of a heading such as 'R500' or '1 kHz (dB HL)'."""
    if hz := frequency_hz(text):
        return hz, ""
    match = re.search(rf"(?=\d){NUMBER}\s?(khz|hz|k(?!l))?", text, re.I)
    if match and (hz := frequency_hz(match[0])) in _AUDIOMETRIC_HZ:
        rest = text.replace(match[0], " ", 1).strip()
        if (match[1] or len(match[0]) > 2) and is_known(rest) and not tags(rest) & DETAILS:
            return hz, rest
    return None, text


def names_frequencies(text: str) -> bool:
    return "frequency" in tags(text) and not re.search(r"\d", text)


def _direction(grid: Grid) -> tuple[int, int | None]:
    # Split at the wrong separator, the line "250,20" is one cell that reads as a frequency.
    paired = [row.cells for row in grid if len(_filled(row.cells)) > 1]
    counts: list[tuple[tuple[int, int], int | None]] = [
        *((_count(column), axis) for axis, column in enumerate(zip(*paired, strict=True))),
        *((_count(cells), None) for cells in paired),
    ]
    scores = [(2 * clear + every, axis) for (clear, every), axis in counts if every > 1]
    return max(scores, key=lambda each: each[0], default=(0, None))


def _count(cells: Sequence[str]) -> tuple[int, int]:
    """How many different frequencies cannot be levels, and how many there seem to be in all."""
    found = {text: hz for text in set(cells) if text and (hz := split_frequency(text)[0])}
    every = set(found.values())
    clear = {hz for text, hz in found.items() if not 0 < (decibels(text) or 0) <= _HIGHEST_LEVEL_DB}
    names = [text.lower() for text in cells if len(every) > 1 and names_frequencies(text)]
    if any("khz" in name for name in names):
        return len(every), len(every)
    usual = _AUDIOMETRIC_HZ & (every if {250, 500} & every else clear)
    are_ids = not names and 2 * len(usual) < len(clear)
    return (0, 0) if are_ids else (len(clear), len(clear | usual))


def _without_sidebar(grid: Grid, axis: int) -> Grid:
    """Details beside the table, as a column of "Name", "Age" and "Ear" with answers, go above."""
    for n in set(range(len(grid[0].cells) - 1)) - {axis - 1, axis}:
        keys = {row.cells[n] for row in grid} - {""}
        is_beside = any(row.cells[n] and frequency_hz(row.cells[axis]) for row in grid)
        if len(keys) > 1 and is_beside and all(map(is_key, keys)):
            blank = [""] * len(grid[0].cells)
            above = [
                Row(at, [*blank[:axis], ": ".join(_filled(x[n : n + 2])), *blank[axis + 1 :]])
                for at, x in grid
            ]
            rest = [Row(at, [*x[:n], "", "", *x[n + 2 :]]) for at, x in grid]
            return [row for row in above + rest if any(row.cells)]
    return grid


def _headers_across(grid: Grid) -> Iterator[tuple[int, int]]:
    """The first row of each header, and the row after its last."""
    counts = [_count(row.cells) for row in grid]
    most_clear, most = max(counts, default=(0, 0))
    for n, (clear, count) in enumerate(counts):
        if count > 1 and (clear > 1 or (count >= min(3, most) and (clear or not most_clear))):
            above, corner = grid[n - 1], _corner(grid[n])
            is_text = n > 0 and not any(map(is_level, above.cells))
            yield n - (is_text and _is_upper_heading(above, grid[n], corner)), n + 1


def _headers_down(grid: Grid, axis: int) -> Iterator[tuple[int, int]]:
    """Likewise, among the rows before each run of frequencies. The first may have no rows."""
    with_hz = [n for n, row in enumerate(grid) if split_frequency(row.cells[axis])[0]]
    named = [n for n, row in enumerate(grid) if names_frequencies(row.cells[axis])]
    if named and sum(n < named[0] for n in with_hz) == 1:
        del with_hz[0]  # A lone number above the header is a part of the title.
    for start, stop in zip([0, *(n + 1 for n in with_hz)], with_hz, strict=False):
        wide = [n for n in range(start, stop) if _beside(grid[n], axis)]
        found = [n for n in wide if names_frequencies(grid[n].cells[axis])]
        if found := found or [n for n in wide[-1:] if _is_header(grid[n], axis, not start)]:
            top, end = found[-1], found[-1] + 1
            while end < stop and not grid[end].cells[axis]:
                end += 1
            while top > start and _is_upper_heading(grid[top - 1], grid[top], axis):
                top -= 1
            yield top, end
        elif not start:
            yield stop, stop


def _is_header(row: Row, axis: int, is_first: bool) -> bool:
    """Whether a row that does not name the frequencies below it heads their values all the same."""
    corner, cells = row.cells[axis], _beside(row, axis)
    is_pair = _is_detail(corner) or (len(cells) == 1 and tags(corner) & QUALIFIERS)
    says_more = (len(cells) > 1 or tags(cells[0]) & EARS) and not any(map(is_level, cells))
    return not is_pair and bool(is_first or says_more)


def _is_upper_heading(row: Row, below: Row, corner: int) -> bool:
    """Whether a row heads the columns of the one below, as "Right, Left" does "AC, BC, AC, BC"."""
    key = row.cells[corner] if corner >= 0 else ""
    cells, lower = _filled(row.cells[corner + 1 :]), _filled(below.cells[corner + 1 :])
    if not cells or (len(cells) == 1 and len(set(lower)) == len(lower) and not key):
        return False
    if any(tags(text) in ({"yes"}, {"no"}) for text in cells):  # as in "Test, left, Aided, no"
        return False
    if names_frequencies(key) and is_known(key):
        return all(tags(text) <= {"level", "hl", "spl"} for text in lower) or len(cells) > 1
    if _is_an_ear(key):  # of tables side by side
        return all(map(_is_an_ear, cells)) and len(set(lower)) < len(lower)
    if key:
        return tags(key) <= QUALIFIERS | {"date"} and len(cells) > 1 and all(map(is_known, cells))
    return any(is_known(text) and not tags(text) & DETAILS for text in cells)


def _heads_findings(row: Row, below: Row) -> bool:
    """Whether it heads a table without frequencies, as "Ear, SRT, MCL, UCL" does."""
    cells, telling = _filled(row.cells[1:]), {*EARS, "speech", "comfort", "discomfort", "summary"}
    are_headings = len(cells) > bool(row.cells[0]) and all(tags(x) & telling for x in cells)
    if not (are_headings and all(map(is_known, cells)) and _holds_values(below, 0)):
        return False
    return not (frequency_hz(below.cells[0]) or _count(below.cells)[0])


def _holds_values(row: Row, key: int) -> bool:
    """A row such as "Age, 67" does not, though its number stands among the values."""
    keys = _filled(row.cells[: key + 1]) or _filled(row.cells)
    is_detail = _is_detail(keys[0]) and sum(map(is_level, row.cells)) < MIN_FREQUENCIES
    return any(map(is_level, _beside(row, key))) and not is_detail


def _corner(header: Row) -> int:
    """The column before the first frequency, which is -1 if that is in the first."""
    return next(n for n, text in enumerate(header.cells) if split_frequency(text)[0]) - 1


def _is_detail(text: str) -> bool:
    return bool(tags(text) & DETAILS) and not tags(text) & {*EARS, "discomfort"}


def _is_an_ear(text: str) -> bool:
    return bool(tags(text) & EARS) and tags(text) <= EARS | {"side"}


def _beside(row: Row, key: int) -> list[str]:
    return [text for n, text in enumerate(row.cells) if text and n != key]


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for text in cells if text]
