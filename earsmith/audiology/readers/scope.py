"""Which values a caption speaks of. What it says of them counts, or makes the file ambiguous.

A title holds for all that follows it, and a section's name until the next of its sort. Footers and
notes could be of any value, so they may only confirm what is said elsewhere, or name the one ear.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from earsmith.audiology.readers import vocabulary as v
from earsmith.audiology.readers.captions import ANSWERS, Caption
from earsmith.audiology.readers.entry import MIN_FREQUENCIES, Entry
from earsmith.audiology.readers.grid import read_grids
from earsmith.audiology.readers.layout import score
from earsmith.audiology.readers.table import Section, read_sheet
from earsmith.audiology.readers.vocabulary import EARS, Tags, tags, terms, union
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.files import StrPath

WRONG_UNIT = "wrong unit"  # the tag of a value that a caption puts in dB SPL or another unit

_OF_ANOTHER_KIND = (
    "names another kind of value, and it is not clear which values are of that kind",
    "say so in their headings, or delete these words",
)


class Kinds(NamedTuple):
    """The tags with which a caption may say what the values are."""

    wanted: Tags
    others: Tags
    everyday: Tags = frozenset()  # others that count only alone: not in "Speech Clinic"
    excuses_unit: Callable[[str], bool] = lambda text: False  # if it is that of something else

    def others_in(self, caption: Caption) -> Tags:
        said = caption.said
        is_alone = said.tags == said.plain and not said.tags & self.wanted
        return said.tags & self.others or (said.tags & self.everyday if is_alone else frozenset())

    def unit_by(self, caption: Caption, own: Tags) -> set[str]:
        """A unit in passing, as in "calibrated in dB SPL", yields to a heading's "dB HL"."""
        named = (caption.said.plain if "hl" in own else caption.said.tags) & v.UNITS - {"hl"}
        return {WRONG_UNIT} if named and not self.excuses_unit(" ".join(caption.cells)) else set()


def read_entries(path: StrPath, kinds: Kinds) -> tuple[list[Entry], int]:
    """A table's values with what its captions say of them, and how many lines have other text."""
    sheets = {name: read_sheet(grid) for name, grid in read_grids(path, score).items()}
    owners = {name: _owner(name, sections) for name, (sections, _) in sheets.items()}
    has_owners = len({*owners.values()} - {""}) > 1
    entries, titles, loose, lines = list[Entry](), list[Caption](), list[Caption](), set[str]()
    for name, (sections, notes) in sheets.items():
        captions = [caption for section in sections for caption in section.captions]
        lines |= {
            x.place for x in captions + notes if not (x.said.person or x.said.date) or not x.is_note
        }
        if name and (sections[0].entries or any(x.said.figures for x in captions + notes)):
            sections[0].captions.insert(0, Caption(f"{path}, sheet {name!r}", (name,)))
        entries += _in_sections(sections, kinds, (name,) if has_owners and owners[name] else ())
        loose += notes + sections[-1].captions
        titles += (caption for each in sections if each.entries for caption in each.captions)
    if not any(entry.frequency_hz for entry in entries):
        raise EarsmithError(
            f"{path} has no row or column of frequencies with values; give at least "
            f"{MIN_FREQUENCIES}, such as 500, 1000 and 2000, in cells separated by commas, "
            "semicolons or tabs"
        )
    return _with_loose(entries, titles, loose, kinds), len(lines)


def _owner(name: str, sections: list[Section]) -> str:
    """The words of a sheet's name that may be a person's. Discomfort alone makes no one's sheet."""
    words = [x.word for x in terms(name) if x.tag in (v.UNKNOWN, v.NUMERAL)]
    has_more = any("discomfort" not in x.tags for section in sections for x in section.entries)
    return " ".join(words) if has_more and terms(name)[:1] and terms(name)[0].tag != "sheet" else ""


def _in_sections(sections: list[Section], kinds: Kinds, person: tuple[str, ...]) -> Iterator[Entry]:
    headed = union(entry.tags for section in sections for entry in section.entries)
    sorts = kinds.wanted | kinds.others | kinds.everyday, v.UNITS, v.MASKS
    in_force = {sort: list[Caption]() for sort in sorts}
    ears, date, strange = Tags(), "", {x.cells for x in sections[0].captions if x.is_strange}
    for n, (captions, entries) in enumerate(sections[:-1]):
        if n and entries:
            has_names = bool(strange or ears or in_force[sorts[0]])
            for caption in (x for x in captions if x.cells not in strange):
                _check_between(caption, has_names, ears | headed & EARS, person, date)
        for sort, stack in in_force.items():
            if new := list({x.cells: x for x in captions if x.said.tags & sort}.values()):
                stack[-len(new) :] = new
        said = sorted((x.said for x in captions), key=lambda each: "date" not in each.tags)
        in_passing = union(x.tags & EARS for x in said if not headed & EARS)
        ears = union(x.sure_ear for x in said) or ears | in_passing
        person = tuple(name for x in said for name in x.person) or person
        date = next((x.date for x in said if x.date), date)
        above = [caption for stack in in_force.values() for caption in stack]
        added = {own: _added(own, above, kinds, headed) for own in {x.tags for x in entries}}
        for entry in entries:
            more, why = added[entry.tags]
            yield replace(
                entry,
                tags=entry.tags.union(more, entry.ears or ears),
                person=entry.person or person,
                date=v.day(entry.date) or date,
                section=why,
            )


def _check_between(
    caption: Caption, has_names: bool, ears: Tags, person: tuple[str, ...], date: str
) -> None:
    """A line between values may be the footer of those above, or name a kind or a stranger."""
    said = caption.said
    if (said.sure_ear and not ears) or (said.person and not person) or (said.date and not date):
        raise caption.fault(
            "follows values of no named ear, person or date", "name theirs above them"
        )
    if caption.is_strange and has_names:
        raise caption.fault(
            "stands between values, and is not known as a section's name",
            "name an ear, a kind of value or a person (as 'Patient: ...'), or delete it",
        )


def _added(own: Tags, above: Iterable[Caption], kinds: Kinds, headed: Tags) -> tuple[set[str], str]:
    """What captions add to a value's own tags, and the one that makes it another kind of value."""
    more, why = set[str](), ""
    for caption in above:
        said, named = caption.said, kinds.others_in(caption)
        more |= kinds.unit_by(caption, own) | (set() if own & v.MASKS else said.plain & {"masked"})
        is_list = named <= headed and (len(named) > 1 or said.tags & kinds.wanted)
        is_ruled_out = "air" in own and named <= {"bone", "field"}
        if not named or is_list or own & (kinds.others | kinds.everyday):
            continue
        if named <= said.plain and len(named) == 1 and not is_ruled_out:
            more, why = more | named, caption.quoted()
        elif named <= said.plain or not (named <= headed or is_ruled_out):
            raise caption.fault(*_OF_ANOTHER_KIND)
    return more, why


def _with_loose(
    entries: list[Entry], titles: list[Caption], loose: list[Caption], kinds: Kinds
) -> list[Entry]:
    """Check the captions against the whole file, and give values without an ear the file's."""
    every = {entry.tags for entry in entries}
    placed = union(every) | ({"bone", "field"} if all("air" in own for own in every) else set())
    limits = [x for x in loose if x.said.gives_discomfort]
    distinct = {(x.cells, x.is_note): x for x in reversed(titles + loose)}.values()
    loose = [x for x in loose if x.said.tags & v.TELLING and not x.said.gives_discomfort]
    ears = placed & EARS or union(x.said.tags & EARS for x in distinct)
    for caption in distinct:
        said = caption.said
        if said.sure_ear - ears and (not caption.is_note or said.tags <= EARS):
            raise caption.fault("names another ear than the values have", "correct it or delete it")
        if any(not ANSWERS[key] & own for key in said.unanswered for own in every):
            raise caption.fault("is not known", "say it in the headings, or delete it")
    for caption in loose:
        is_of_all = any(term.tag == "all" for term in terms(" ".join(caption.cells)))
        if caption.said.tags & kinds.others - (frozenset() if is_of_all else placed):
            raise caption.fault(*_OF_ANOTHER_KIND)
    entries = entries + list(map(_discomfort, limits))
    units = {x.cells: x for x in loose if x.said.tags & v.UNITS}.values()
    added = {
        own: own.union(own & EARS or ears, *(kinds.unit_by(x, own) for x in units))
        for own in {entry.tags for entry in entries}
    }
    return [x if added[x.tags] == x.tags else replace(x, tags=added[x.tags]) for x in entries]


def _discomfort(caption: Caption) -> Entry:
    said = caption.said
    if len(said.figures) > 1 or v.UNKNOWN in said.tags:
        raise caption.fault(
            "may give a discomfort level", "put it in a row or a column headed UCL, with its ear"
        )
    headings = tuple(text for text in caption.cells if tags(text) & {"discomfort", *EARS})
    return Entry(caption.place, None, said.figures[0], headings, said.tags - {v.NUMERAL})
