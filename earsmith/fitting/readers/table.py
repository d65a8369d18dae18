"""Values by frequency from a CSV file, laid out and saved in the many ways that people do."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from earsmith.files import StrPath, input_size, read_text
from earsmith.fitting.readers.cells import (
    HIGHEST_HZ,
    LOWEST_HZ,
    decibels,
    frequency_hz,
    is_blank,
    words,
)
from earsmith.fixedpoint.errors import EarsmithError

MAX_BYTES = 2**18
MAX_ROWS = 500
MAX_COLUMNS = 200
MIN_FREQUENCIES = 3

_HIGHEST_LEVEL_DB = 140
_AUDIOMETRIC_HZ = frozenset({125, 250, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000, 8000})
# Headings of cells that say what the values beside them are, as in "ear, frequency, threshold".
_QUALIFIERS = words("ear side type test tested conduction measure measurement transducer")
# Headings made only of these words, and headings with any summary, are over nothing that we need.
_ASIDES = words("id index no row patient subject name age date test time tested by clinic")
_SUMMARIES = words("pta srt wrs average avg mean total note notes comment comments remark remarks")


class Cell(NamedTuple):
    text: str = ""
    line: int = 0


Grid = list[list[Cell]]


@dataclass(frozen=True)
class Reading:
    """One filled cell, with the frequency and the headings that it stands under."""

    path: StrPath
    line: int
    frequency_hz: float
    headings: tuple[str, ...]
    text: str

    def fault(self, cause: str, remedy: str) -> EarsmithError:
        under = f" under {' '.join(self.headings)!r}" if self.headings else ""
        return EarsmithError(
            f"{self.path}, line {self.line}: {self.text!r} at {self.frequency_hz:g} Hz{under} "
            f"{cause}; {remedy}"
        )


@dataclass(frozen=True)
class Table:
    titles: list[str]  # the cells above the values, headings included
    readings: list[Reading]


def read_table(path: StrPath) -> Table:
    """Read a table whose frequencies run down or across."""
    grid, across, axis = _find_frequencies(path)
    rows = _transposed(grid) if across else grid
    start = _first_frequency(rows, axis)
    above = grid[: axis + 1] if across else grid[:start]
    if across:
        rows, axis = [row[axis:] for row in rows], 0
        header = [row for row in rows[:start] if not _is_aside(row[0].text)]
        header += [row for row in rows[start:] if _is_qualifier(row[0].text)]
    else:
        header = _header(rows[:start], axis)
    headings = _headings(header, len(rows[0]), axis)
    body = [row for row in rows[start:] if row not in header]
    titles = [cell.text for row in above for cell in row if cell.text]
    return Table(titles, list(_readings(path, body, headings, axis)))


def by_frequency(values: Sequence[tuple[Reading, float]]) -> dict[float, float]:
    """The values in order of frequency, provided that no two at one frequency differ."""
    first: dict[float, tuple[Reading, float]] = {}
    for reading, value in values:
        earlier, expected = first.setdefault(reading.frequency_hz, (reading, value))
        if value != expected:
            under = "" if earlier.headings == reading.headings else " ".join(earlier.headings)
            raise reading.fault(
                f"contradicts {earlier.text!r} on line {earlier.line}"
                + (f" under {under!r}" if under else ""),
                "keep one value for each frequency, or give the two different headings",
            )
    return {hz: first[hz][1] for hz in sorted(first)}


def _find_frequencies(path: StrPath) -> tuple[Grid, bool, int]:
    """The cells, whether the frequencies run across, and their row or column.

    The separator and the direction are those that line up the most frequencies.
    """
    if input_size(path) > MAX_BYTES:
        raise _too_large(path)
    text = read_text(path)
    best: tuple[Grid, bool, int] | None = None
    most = 1
    refusal = EarsmithError(
        f"{path} has no row or column of frequencies; give at least {MIN_FREQUENCIES}, such as "
        "500, 1000 and 2000, in cells separated by commas, semicolons or tabs"
    )
    for separator in "\t;,":
        try:
            grid = _split(path, text, separator)
        except EarsmithError as error:
            refusal = error if separator in text else refusal
            continue
        # Split at the wrong separator, the line "250,20" is one cell that reads as a frequency.
        paired = [row for row in grid if sum(bool(cell.text) for cell in row) > 1]
        for across, lines in ((False, _transposed(paired)), (True, grid)):
            for index, cells in enumerate(lines):
                if (count := _count_frequencies(cells)) > most:
                    best, most = (grid, across, index), count
    if best is None:
        raise refusal
    return best


def _split(path: StrPath, text: str, separator: str) -> Grid:
    """The rows and columns that are not empty, as a rectangle."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: Grid = []
    line = 1
    try:
        for fields in reader:
            if any(map(str.strip, fields)):
                rows.append([Cell(field.strip(), line) for field in fields])
            line = reader.line_num + 1
    except csv.Error as error:
        raise EarsmithError(
            f"{path}, line {line}: not valid CSV ({error}); check its quotation marks"
        ) from error
    if len(rows) > MAX_ROWS or any(cell.text for row in rows for cell in row[MAX_COLUMNS:]):
        raise _too_large(path)
    columns = _transposed([row[:MAX_COLUMNS] for row in rows])
    return _transposed([column for column in columns if any(cell.text for cell in column)])


def _too_large(path: StrPath) -> EarsmithError:
    return EarsmithError(
        f"{path} is over the limit of {MAX_ROWS} rows, {MAX_COLUMNS} columns or "
        f"{MAX_BYTES >> 10} kB for a table; save one person's values in a file of their own"
    )


def _transposed(grid: Grid) -> Grid:
    return [list(cells) for cells in zip_longest(*grid, fillvalue=Cell())]


def _count_frequencies(cells: Sequence[Cell]) -> int:
    """How many different frequencies the cells hold that cannot be mistaken for levels."""
    found = {cell.text: hz for cell in cells if cell.text and (hz := frequency_hz(cell.text))}
    clear = {hz for text, hz in found.items() if not 0 < (decibels(text) or 0) <= _HIGHEST_LEVEL_DB}
    if any("khz" in cell.text.lower() for cell in cells):
        return len(set(found.values()))
    if {250, 500} & set(found.values()):
        return len(clear | (_AUDIOMETRIC_HZ & set(found.values())))
    return len(clear)


def _first_frequency(rows: Grid, axis: int) -> int:
    """Where the frequencies start. A number with a heading after it is a part of the title."""
    texts = [row[axis].text for row in rows]
    found = [index for index, text in enumerate(texts) if frequency_hz(text)]
    headed = [i for i in range(found[-1]) if re.match(r"freq|k?hz", texts[i], re.I)]
    return found[1] if headed and found[0] < headed[0] < found[1] else found[0]


def _header(above: Grid, axis: int) -> Grid:
    """The last row above the values, and the one before it if the last cannot stand alone.

    It cannot if it repeats itself, as do "Hz, dB, dB" and "Hz, AC, UCL, AC, UCL", or holds units.
    """
    if not above:
        return []
    names = [cell.text.lower() for cell in above[-1][axis + 1 :] if cell.text]
    units = all(re.fullmatch(r"\W*(db\W*(hl|spl)?)?\W*", name) for name in names)
    header = above[-2:] if units or len(set(names)) < len(names) else above[-1:]
    return [row for row in header if row is above[-1] or not _is_aside(row[axis].text)]


def _headings(header: Grid, width: int, axis: int) -> list[tuple[str, ...]]:
    """Each column's headings. An outer one spans the empty cells after it, as merged cells do."""
    headings: list[tuple[str, ...]] = [()] * width
    for row in header:
        spanning = ""
        for column, cell in enumerate(row):
            spans = row is not header[-1] and header[-1][column].text
            spanning = "" if column == axis else cell.text or (spanning if spans else "")
            headings[column] += (spanning,) if spanning else ()
    return headings


def _is_qualifier(heading: str) -> bool:
    return bool(words(heading)) and words(heading) <= _QUALIFIERS and not re.search(r"\d", heading)


def _is_aside(heading: str) -> bool:
    named = words(heading)
    if named & _SUMMARIES or heading == "#":
        return True
    return bool(named) and named <= _ASIDES and not named <= _QUALIFIERS


def _readings(
    path: StrPath, body: Grid, headings: list[tuple[str, ...]], axis: int
) -> Iterator[Reading]:
    names = [" ".join(heading) for heading in headings]
    qualifiers = [column for column, name in enumerate(names) if _is_qualifier(name)]
    values = [
        column
        for column, name in enumerate(names)
        # An unnamed column before the frequencies numbers the rows.
        if (column > axis or (column < axis and name))
        and column not in qualifiers
        and not _is_aside(name)
    ]
    last = max(index for index, row in enumerate(body) if frequency_hz(row[axis].text))
    for index, row in enumerate(body):
        filled = [column for column in values if not is_blank(row[column].text)]
        hz = frequency_hz(row[axis].text)
        if hz is None:
            cells = [row[column] for column in filled if row[column].text not in headings[column]]
            _refuse_stray(path, row[axis], cells, in_footer=index > last)
            continue
        beside = tuple(row[column].text for column in qualifiers if row[column].text)
        if words(" ".join(beside)) & _SUMMARIES:
            continue
        for column in filled:
            cell = row[column]
            reading = Reading(path, cell.line, hz, beside + headings[column], cell.text)
            if headings[column] or len(values) == 1:
                yield reading
            elif decibels(cell.text) is not None:
                raise reading.fault(
                    "has no heading",
                    "name each row or column of values, and quote numbers that hold a comma",
                )


def _refuse_stray(path: StrPath, label: Cell, cells: list[Cell], *, in_footer: bool) -> None:
    """Values without a frequency would be lost, unless they are a summary or a footer's text."""
    if in_footer:
        cells = [cell for cell in cells if decibels(cell.text) is not None]
    if not cells or _is_aside(label.text):
        return
    if not label.text:
        raise EarsmithError(
            f"{path}, line {cells[0].line}: {cells[0].text!r} has no frequency; "
            "add the frequency, and quote numbers that hold a comma"
        )
    raise EarsmithError(
        f"{path}, line {label.line}: {label.text!r} is not a frequency from {LOWEST_HZ} to "
        f"{HIGHEST_HZ} Hz; correct it, or delete it with its values"
    )
