"""Which values a caption speaks of. What it says of them counts, or makes the file ambiguous.

A title holds for all that follows it, and a section's name until the next of its sort. Footers and
notes could be of any value, so they may only confirm what is said elsewhere, or name the one ear.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from earsmith.files import StrPath
from earsmith.fitting.readers.captions import DATE, Statement, statement
from earsmith.fitting.readers.entry import Entry
from earsmith.fitting.readers.table import Caption, Sheet, read_table
from earsmith.fitting.readers.vocabulary import EARS, NUMERAL, UNKNOWN, is_known, tags
from earsmith.fixedpoint.errors import EarsmithError

WRONG_UNIT = "wrong unit"  # the tag of a value that a caption puts in dB SPL or another unit

_UNITS = frozenset({"hl", "spl", "other unit"})
_MASKS = frozenset({"masked", "unmasked"})
_ROUTES = frozenset({"bone", "field"})  # which a heading's "air" rules out


class Kinds(NamedTuple):
    """The tags with which a caption may say what the values are."""

    wanted: frozenset[str]
    others: frozenset[str]
    everyday: frozenset[str] = frozenset()  # others that count only alone: not in "Speech Clinic"
    other_levels: frozenset[str] = frozenset()  # beside these, a unit is not that of the values

    def others_in(self, said: Statement) -> frozenset[str]:
        is_alone = said.clauses and said.clauses[-1].is_plain
        alone = said.clauses[-1].tags if is_alone else frozenset()
        return said.tags & self.others or alone & self.everyday

    def has_wrong_unit(self, said: Statement, headed: frozenset[str]) -> bool:
        """A unit in passing, as in "calibrated in dB SPL", yields to a heading's "dB HL"."""
        return any(
            clause.is_plain or "hl" not in headed
            for before, clause in pairwise([*said.clauses[:1], *said.clauses])
            if clause.tags & _UNITS - {"hl"}
            and not (clause.tags | before.tags - {NUMERAL}) & self.other_levels
        )


def read_entries(path: StrPath, kinds: Kinds) -> tuple[list[Entry], int]:
    """A table's values with what its captions say of them, and how many lines have other text."""
    sheets = read_table(path)
    filled = [name for name, sheet in sheets.items() if any(isinstance(x, Entry) for x in sheet)]
    unknown = [name for name in filled if not is_known(name)]
    entries, loose, lines = list[Entry](), list[Statement](), set[str]()
    for name, sheet in sheets.items():
        captions = [item for item in sheet if isinstance(item, Caption) and item.cells]
        lines |= {caption.place for caption in captions}
        if name not in filled:
            loose += map(statement, captions)
            continue
        title = statement(Caption(f"{path}, sheet {name!r}", [name]))
        if name in unknown and len(unknown) > 1 and not title.date:
            title.person = [name]
        entries += _Scope(sheet, kinds).entries(title, loose)
    return _with_loose(entries, loose, kinds), len(lines)


class _Scope:
    """The captions in force while one sheet is read from the top."""

    def __init__(self, sheet: Sheet, kinds: Kinds) -> None:
        self.sheet, self.kinds = sheet, kinds
        self.any_kind = kinds.wanted | kinds.others | kinds.everyday
        headings = {item.tags for item in sheet if isinstance(item, Entry)}
        self.headed = frozenset[str]().union(*headings)
        self.has_ear_headings = all(said & EARS for said in headings)
        self.in_force = {sort: list[Statement]() for sort in (self.any_kind, _UNITS, _MASKS)}
        self.of_ear: dict[frozenset[str], Statement] = {}
        self.resolved: dict[frozenset[str], frozenset[str]] = {}  # by the tags of the headings
        self.is_sectioned = False  # by ear, so that a caption's ear is no mere title
        self.person, self.date = tuple[str, ...](), ""

    def entries(self, title: Statement, loose: list[Statement]) -> Iterator[Entry]:
        """The values in order. What holds for no particular ones is added to `loose`."""
        pending, is_first = [title], True
        for item in self.sheet:
            if isinstance(item, Caption):
                said = statement(item)
                if item.is_note or said.levels:
                    loose.append(said)
                if item.is_note:
                    continue
                if item.cells and not self._is_unfilled_row(said, is_first):
                    pending.append(said)
                    continue
            if pending and not is_first:
                self._check_section(pending)
            if pending:
                self._enter(pending)
            pending, is_first = [], False
            if isinstance(item, Entry):
                yield self._placed(item)
        loose += [said for said in pending if not said.levels]

    def _is_unfilled_row(self, said: Statement, is_first: bool) -> bool:
        """Whether it is headed as the rows of values are, and has only been left empty."""
        if not (said.caption.may_be_row and said.is_plain):
            return False
        if said.tags & EARS:
            return self.has_ear_headings and "side" not in said.tags - self.headed
        by_kind = not self.headed & EARS and self.headed & self.kinds.wanted
        return bool(by_kind and said.tags & self.any_kind and not is_first)

    def _check_section(self, statements: list[Statement]) -> None:
        """Refuse a section whose name is not known, or that leaves those above without an ear."""
        has_ear = any(self.of_ear) or self.headed & EARS
        telling = self.any_kind | EARS
        if not any(each.tags & telling or each.person or each.date for each in statements):
            unknown = [each for each in statements if UNKNOWN in each.tags]
            if unknown and (any(self.of_ear) or self.in_force[self.any_kind]):
                raise unknown[-1].fault(
                    "stands between values, and is not known as a section's name",
                    "name the section's ear or its kind of value, or delete it",
                )
        self.is_sectioned |= any(each.names_one_ear for each in statements)
        for each in statements:
            if each.names_one_ear and not has_ear:
                raise each.fault("follows values of no named ear", "name theirs above them")

    def _enter(self, statements: list[Statement]) -> None:
        for sort, stack in self.in_force.items():
            if new := _distinct(
                each for each in statements if each.tags & sort and not each.levels
            ):
                stack[-len(new) :] = new
        self.resolved.clear()
        sure = {each.tags & EARS: each for each in statements if each.names_one_ear}
        self.of_ear = sure or self.of_ear | {each.tags & EARS: each for each in statements}
        self.person = tuple(name for each in statements for name in each.person) or self.person
        self.date = next((each.date for each in statements if each.date), self.date)

    def _placed(self, entry: Entry) -> Entry:
        if entry.tags not in self.resolved:
            self.resolved[entry.tags] = self._resolve(entry.tags)
        day = DATE.match(entry.date)
        date = day[0] if day else entry.date or self.date
        person = entry.person or self.person
        return replace(entry, tags=self.resolved[entry.tags], person=person, date=date)

    def _resolve(self, headed: frozenset[str]) -> frozenset[str]:
        said = set(headed)
        for ears, each in self.of_ear.items():
            if not headed & EARS:
                said |= ears
            is_exclusive = self.is_sectioned or (self.has_ear_headings and not ears & self.headed)
            if each.names_one_ear and is_exclusive and headed & EARS and not ears & headed:
                raise _of_another_ear(each)
        if not headed & (self.kinds.others | self.kinds.everyday):
            said = said.union(*(self._kind(each, headed) for each in self.in_force[self.any_kind]))
        if any(self.kinds.has_wrong_unit(each, headed) for each in self.in_force[_UNITS]):
            said.add(WRONG_UNIT)
        if not headed & _MASKS:
            said |= {"masked" for each in self.in_force[_MASKS] if each.says_plainly("masked")}
        return frozenset(said)

    def _kind(self, said: Statement, headed: frozenset[str]) -> frozenset[str]:
        """What a title or a section's name makes of a value that its headings leave open."""
        if not (named := self.kinds.others_in(said)):
            return named
        is_ruled_out = named <= _ROUTES and "air" in headed
        is_list = (
            len(named) > 1
            or (named <= _ROUTES and "air" in said.tags)
            or (named <= self.headed and bool(said.tags & self.kinds.wanted))
        )
        if not is_list and all(map(said.says_plainly, named)):
            if is_ruled_out:
                raise _of_another_kind(said)
            return named
        is_subdivided = is_list and said is not self.in_force[self.any_kind][-1]
        if named <= self.headed or is_ruled_out or (is_subdivided and "air" in said.tags):
            return frozenset()
        raise _of_another_kind(said)


def _with_loose(entries: list[Entry], loose: list[Statement], kinds: Kinds) -> list[Entry]:
    """Apply the footers and notes, and give values without an ear those that the file names."""
    placed = frozenset[str]().union(*{entry.tags for entry in entries})
    explained = placed | _ROUTES if all("air" in entry.tags for entry in entries) else placed
    ears = placed & EARS
    distinct = _distinct(loose)
    for said in distinct:
        if said.levels:
            entries.append(_discomfort(said))
        elif kinds.others_in(said) - explained:
            raise _of_another_kind(said)
        if not placed & EARS:
            ears |= said.tags & EARS
        elif said.names_one_ear and not (said.tags & ears or said.caption.is_note):
            raise _of_another_ear(said)
    with_unit = [said for said in distinct if said.tags & _UNITS and not said.levels]
    resolved = {
        own: own.union(
            () if own & EARS else ears,
            (WRONG_UNIT for said in with_unit if kinds.has_wrong_unit(said, own)),
        )
        for own in {entry.tags for entry in entries}
    }
    return [x if resolved[x.tags] == x.tags else replace(x, tags=resolved[x.tags]) for x in entries]


def _distinct(statements: Iterable[Statement]) -> list[Statement]:
    return list({(*said.clauses, *said.levels): said for said in statements}.values())


def _discomfort(said: Statement) -> Entry:
    if len(said.levels) > 1 or not said.is_plain:
        raise said.fault(
            "may give a discomfort level", "put it in a row or a column headed UCL, with its ear"
        )
    headings = tuple(text for text in said.caption.cells if tags(text) & {"discomfort", *EARS})
    return Entry(said.caption.place, None, said.levels[0], headings, said.tags - {NUMERAL})


def _of_another_ear(said: Statement) -> EarsmithError:
    return said.fault("names another ear than the values have", "correct it or delete it")


def _of_another_kind(said: Statement) -> EarsmithError:
    return said.fault(
        "names another kind of value, and it is not clear which values are of that kind",
        "say so in their headings, or delete these words",
    )
