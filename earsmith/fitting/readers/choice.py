"""Choosing one person, one ear and one date from all that a file holds. None is ever guessed."""

import re
from collections.abc import Callable, Iterable

from earsmith.files import StrPath
from earsmith.fitting.readers.entry import Entry
from earsmith.fitting.readers.source import Source
from earsmith.fixedpoint.errors import EarsmithError

_MOST_LISTED = 30


def choose(
    path: StrPath,
    entries: list[Entry],
    is_main: Callable[[Entry], bool],
    what: str,
    wanted: Source,
) -> tuple[list[Entry], Source]:
    """The entries that are `wanted`. An ear or a date must have main values: `what`."""
    entries, person, people = _of_person(path, entries, wanted.person)
    if not any(map(is_main, entries)):
        return entries, Source(wanted.ear, person)
    entries, ear, ears = _of_ear(path, entries, is_main, what, wanted.ear)
    entries, date, dates = _of_date(path, entries, is_main, wanted.date)
    is_assumed = bool(ear) and not any(entry.ears for entry in entries)
    return entries, Source(ear, person, date, (*people, *ears, *dates), is_assumed)


def _of_person(
    path: StrPath, entries: list[Entry], wanted: str | None
) -> tuple[list[Entry], str | None, list[str]]:
    people = {" ".join(entry.person): entry.person for entry in entries if entry.person}
    if len(people) > 1 and (stray := [entry for entry in entries if _lacks_person(entry)]):
        raise stray[0].fault("could be of any of the file's people", "say whose it is")
    if wanted is None:
        if len(people) > 1:
            raise EarsmithError(
                f"{path} holds {len(people)} people; choose one with --person, or person in [agc]: "
                f"{_listed(people)}"
            )
        return entries, None, []
    if not people:
        raise EarsmithError(f"{path} names no one, so not {wanted!r}; choose no person")
    words = _words(wanted)
    found = (
        [name for name in people if name == wanted]
        or [name for name, parts in people.items() if words in map(_words, (name, *parts))]
        or [name for name in people if words and words <= _words(name)]
    )
    if len(found) != 1:
        raise EarsmithError(
            f"{path} holds {len(found) or 'no'} people who match {wanted!r}; choose one of: "
            f"{_listed(found or people)}"
        )
    chosen = [entry for entry in entries if " ".join(entry.person) in ("", found[0])]
    return chosen, found[0], _others(len(people) - 1, "person", "people")


def _of_ear(
    path: StrPath,
    entries: list[Entry],
    is_main: Callable[[Entry], bool],
    what: str,
    wanted: str | None,
) -> tuple[list[Entry], str | None, list[str]]:
    ears = {ear for entry in entries if is_main(entry) for ear in entry.ears}
    if wanted is None and len(ears) > 1:
        raise EarsmithError(f"{path} holds both ears; set the ear to left or right")
    if wanted and ears and wanted not in ears:
        raise EarsmithError(
            f"{path} holds no {what} for the {wanted} ear; "
            f"choose the {ears.pop()} ear or another file"
        )
    ear = wanted or next(iter(ears), None)
    chosen = [entry for entry in entries if not entry.ears or ear in entry.ears]
    other = "left" if ear == "right" else "right"
    return chosen, ear, [f"the {other} ear"] * (len(chosen) < len(entries))


def _of_date(
    path: StrPath, entries: list[Entry], is_main: Callable[[Entry], bool], wanted: str | None
) -> tuple[list[Entry], str | None, list[str]]:
    every = {entry.date for entry in entries if entry.date}
    dates = found = sorted({entry.date for entry in entries if is_main(entry)})
    if wanted and wanted.lower() == "latest":
        if len(dates) > 1 and not all(re.match(r"\d{4}-\d\d-\d\d", date) for date in dates):
            raise EarsmithError(
                f"{path}: the order of its dates is not certain; choose one of: {_listed(dates)}"
            )
        found = dates[-1:]
    elif wanted:
        start = re.sub(r"(?<=\d)T(?=\d)", " ", wanted.strip())
        found = [date for date in dates if date == start]
        found = found or [date for date in dates if re.match(rf"{re.escape(start)}(?!\d)", date)]
        if not found:
            remedy = f"choose one of: {_listed(dates)}" if any(dates) else "choose no date"
            raise EarsmithError(f"{path} holds no test dated {wanted!r}; {remedy}")
    if len(found) > 1:
        raise EarsmithError(
            f"{path} holds tests of {len(found)} dates; choose one with --date, or date in [agc]: "
            f"{_listed(found)}, or latest"
        )
    # Discomfort may be saved as a test of its own, at another time of the same day.
    (date,) = found
    kept = {"", date} | {each for each in every - {*dates} if not date or each[:10] == date[:10]}
    chosen = [e for e in entries if e.date in kept and (e.date == date or not is_main(e))]
    others = _others(len(every - kept), "date", "dates")
    if any("discomfort" in entry.tags and entry.date not in kept for entry in entries):
        others.append("discomfort levels of another date")
    return chosen, date or None, others


def _lacks_person(entry: Entry) -> bool:
    return not entry.person and "summary" not in entry.tags


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", name.casefold()))


def _others(count: int, one: str, many: str) -> list[str]:
    return [f"{count} other {one if count == 1 else many}"] if count else []


def _listed(names: Iterable[str]) -> str:
    every = [repr(name) if name else "(undated)" for name in names]
    more = [f"and {len(every) - _MOST_LISTED} more"] * (len(every) > _MOST_LISTED)
    return ", ".join(every[:_MOST_LISTED] + more)
