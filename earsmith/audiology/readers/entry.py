"""One value of a file, in whatever format, with all that the file says of it."""

from collections.abc import Iterable
from dataclasses import dataclass

from earsmith.audiology.readers.cells import HIGHEST_HZ, LOWEST_HZ, decibels, is_blank
from earsmith.audiology.readers.vocabulary import EARS
from earsmith.fixedpoint.errors import EarsmithError

MIN_FREQUENCIES = 3


@dataclass(frozen=True, slots=True)
class Entry:
    place: str  # such as "ears.csv, line 3"
    frequency_hz: float | None
    text: str
    headings: tuple[str, ...] = ()
    tags: frozenset[str] = frozenset()  # of the vocabulary
    person: tuple[str, ...] = ()  # names and IDs
    date: str = ""
    section: str = ""  # the line, quoted with its place, that makes it another kind of value

    @property
    def ears(self) -> frozenset[str]:
        return self.tags & EARS

    def fault(self, cause: str, remedy: str) -> EarsmithError:
        at = f" at {self.frequency_hz:g} Hz" if self.frequency_hz else ""
        under = f" under {' '.join(self.headings)[:200]!r}" if self.headings else ""
        return EarsmithError(f"{self.place}: {self.text[:200]!r}{at}{under} {cause}; {remedy}")


def exported(
    place: str,
    frequency: str,
    level: str,
    headings: tuple[str, ...],
    said: set[str],
    unit: str = "Hz",
) -> Entry:
    """A point that a program wrote, so that its frequency is a plain number in a stated unit."""
    number, scale = decibels(frequency, units=""), {"hz": 1, "khz": 1000}.get(unit.lower())
    hz = number * scale if number is not None and scale else None
    if is_blank(level):
        said = said | {"untested"}
    elif hz is None:
        raise without_frequency(Entry(place, None, level, (*headings, frequency, unit)))
    elif not LOWEST_HZ <= hz <= HIGHEST_HZ:
        said = said | {"out of range"}
    return Entry(place, hz, level, headings, frozenset(said))


def by_frequency(values: Iterable[tuple[Entry, float]]) -> dict[float, float]:
    """A curve in order of frequency, provided that each value has one, and no two at one differ."""
    first: dict[float, tuple[Entry, float]] = {}
    for entry, value in values:
        if entry.frequency_hz is None:
            raise without_frequency(entry)
        earlier, expected = first.setdefault(entry.frequency_hz, (entry, value))
        if value != expected:
            under = "" if earlier.headings == entry.headings else " ".join(earlier.headings)
            raise entry.fault(
                f"contradicts {earlier.text!r} ({earlier.place.rpartition(', ')[2]}"
                + (f", under {under!r})" if under else ")"),
                "keep one value for each frequency, or give the two different headings",
            )
    return {hz: first[hz][1] for hz in sorted(first)}


def without_frequency(entry: Entry) -> EarsmithError:
    return entry.fault(
        "has no frequency, or one outside the limits",
        "correct the frequency or delete the value, and quote numbers that hold a comma",
    )
