"""What each column of a table holds: values, or something that is said of the values beside."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

from earsmith.audiology.readers import vocabulary as v
from earsmith.audiology.readers.cells import frequency_hz, is_blank, is_level
from earsmith.audiology.readers.grid import Grid
from earsmith.audiology.readers.layout import Block, names_frequencies, split_frequency
from earsmith.audiology.readers.vocabulary import DETAILS, EARS, KINDS, Tags, is_known, tags
from earsmith.fixedpoint.errors import EarsmithError

REMARKS = frozenset({"masked", "no response"})  # hold for one row, not for the next
BEFALLS = REMARKS | {"masking", "response", "untested"}  # what a flag may say of a value
AIR = frozenset({"threshold", "air"})
_MEASURES = EARS | AIR | {"discomfort", "gain"}

# A label says what the values in its row are, and a flag whether its own heading holds for them.
Role = Literal["value", "label", "flag", "person", "date", "note", "unused"]


@dataclass
class Column:
    headings: tuple[str, ...]
    cells: list[str]  # of the rows that hold values
    hz: float | None = None
    role: Role = "value"

    @cached_property
    def said(self) -> Tags:
        return tags(" | ".join(self.headings))


def read_columns(block: Block, body: Grid) -> list[Column]:
    header, axis, place = block.header, block.axis, body[0].place
    cells = zip(*(row.cells for row in body), strict=True)
    columns = [Column(_headings(header, n, axis), [*each]) for n, each in enumerate(cells)]
    for column, text in zip(columns, header[-1].cells if header else (), strict=False):
        if axis is None and (split := split_frequency(text))[0]:
            column.hz, column.headings = split[0], (*column.headings[:-1], *filter(None, split[1:]))
    start = axis or next((n for n, column in enumerate(columns) if column.hz), 0)
    for n, column in enumerate(columns):
        is_again = axis is not None and column.cells == columns[axis].cells
        if n == axis or (is_again and "frequency" in column.said):
            column.role = "unused"
        elif axis is not None and _holds_frequencies(column):
            raise EarsmithError(
                f"{place}: a second column has other frequencies; give all the values one "
                "column of frequencies, or put one table below the other"
            )
        elif not column.hz:
            column.role = _role(column, n < start, axis is not None)
        if column.role == "label" and column.said == {"route"}:  # where A is air and B is bone
            column.cells = [{"a": "air", "b": "bone"}.get(x.lower(), x) for x in column.cells]
    has_ears = all(x.said & EARS for x in columns if x.role == "value")
    for column in columns if has_ears else ():  # Then "Better ear" and the like only remark.
        if column.role == "label" and v.union(map(tags, column.cells)) <= EARS:
            column.role = "note"
    _share_ears(columns, place)
    _merge_down(columns)
    return columns


def _headings(header: Grid, column: int, axis: int | None) -> tuple[str, ...]:
    """An upper heading spans the empty cells after it, as a merged cell does."""
    found = []
    for row in header:
        n = column
        while n and not row.cells[n] and row is not header[-1] and header[-1].cells[n]:
            n -= 1
        if n == column or n != axis or tags(row.cells[n]) & EARS:
            found.append(row.cells[n])
    return tuple(filter(None, found))


def _role(column: Column, is_before: bool, runs_down: bool) -> Role:
    """What a column holds. Its cells tell first, and then its heading."""
    said, cells = column.said, [text for text in column.cells if not is_blank(text)]
    if not cells:
        return "value" if said & v.TELLING and not is_before else "unused"
    has_levels, is_measure = any(map(is_level, cells)), bool(said & _MEASURES)
    words = [text for text in cells if tags(text) & v.TELLING and is_known(text)]
    are_initials = said & DETAILS and len(set(words)) == 1 and max(map(len, cells)) < 4
    are_initials = are_initials and tags(words[0]) <= EARS  # as "AS" under "Tester"
    is_count = all(map(str.isdecimal, cells)) and all(
        float(a) < float(b) for a, b in pairwise(cells)
    )
    if said & {"note", "aside"} and not (has_levels and is_measure):
        return "note"
    are_words = 2 * len(words) >= len(cells) or (words and is_before and "person" not in said)
    if are_words and not (has_levels or are_initials):
        return "label" if column.cells[0] or is_before or said & v.QUALIFIERS else "note"
    if said & DETAILS and not is_measure:
        if "detail" in said or (runs_down and is_count and "date" not in said):
            return "note"  # An ID that changes with each frequency is the row's.
        return "date" if "date" in said else "person"
    is_numbered = said <= {"no", "no response"} and is_count  # as "#", "No." and "Nr." are
    if is_numbered and is_before and (runs_down or cells[0] in ("0", "1")):
        return "unused"
    if said & v.QUALIFIERS and said <= v.QUALIFIERS | (
        {"level", "spl"} if "input" in said else set()
    ):
        return "label"
    are_answers = all(text in ("0", "1") or tags(text) in ({"yes"}, {"no"}) for text in cells)
    if are_answers and (said & {*BEFALLS, "aided", "aid"} or not has_levels):
        return "flag" if said & BEFALLS or "discomfort" not in said else "value"
    if is_before and not runs_down:
        return "value" if has_levels and said & {"discomfort", "summary"} else "label"
    return "value" if has_levels or is_measure else "note"


def _holds_frequencies(column: Column) -> bool:
    is_named = any(map(names_frequencies, column.headings)) and not column.said & KINDS
    texts = set(column.cells) if is_named or not column.said else ()
    return sum(bool(frequency_hz(text)) and (is_named or not is_level(text)) for text in texts) > 1


def _share_ears(columns: list[Column], place: str) -> None:
    """In "Right, UCL, Left, UCL", a heading that is repeated is of the ear before it."""
    used = [x for x in columns if x.role in ("value", "flag") and not x.hz]
    owners, ear = dict[tuple[str, ...], list[tuple[str, Column]]](), ""
    for column in used:
        ear = " ".join(column.said & EARS) or ear
        owners.setdefault(column.headings, []).append((ear, column))
    for repeated in owners.values():
        for ear, column in repeated if sorted(x for x, _ in repeated) == sorted(EARS) else ():
            column.headings, column.said = (ear, *column.headings), column.said | {ear}
    eared = [x for x in used if x.said & EARS and x.role == "value"]
    is_centred = any(len(x.headings) > 1 and x.headings[-1:] == used[0].headings for x in eared)
    is_missing = any(x.said <= EARS | {"side"} and not any(x.cells) for x in eared)
    has_ear = any(x.role != "value" and tags(" ".join(x.cells)) & {*EARS, "yes"} for x in columns)
    if (is_centred or is_missing) and not (used[0].said & EARS or has_ear):
        raise EarsmithError(
            f"{place}: the column {' '.join(used[0].headings)[:200]!r} could be of either ear; "
            "put Left or Right in its heading"
        )


def _merge_down(columns: list[Column]) -> None:
    """An empty label takes the one above, as merged cells do, unless one before it has changed."""
    merging = [x for x in columns if x.role in ("label", "person", "date")]
    for row in range(1, len(columns[0].cells)):
        is_summary = any(tags(column.cells[row]) == {"summary"} for column in columns)
        for column in () if is_summary else merging:
            above, text = column.cells[row - 1 : row + 1]
            if text and text != above and column.role == "label":
                break
            if not text and column.cells[0] and not tags(above) & REMARKS:
                column.cells[row] = above
