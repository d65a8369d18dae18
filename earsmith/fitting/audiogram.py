"""One ear's hearing thresholds: a standard audiogram, or one from a clinic's file."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

from numpy.typing import ArrayLike

from earsmith.files import StrPath
from earsmith.fitting.acoustics import Floats, on_log_frequency, threshold_db_spl
from earsmith.fitting.readers.cells import (
    HIGHEST_HZ,
    LOWEST_HZ,
    decibels,
    keyed_by_frequency,
    words,
)
from earsmith.fitting.readers.table import MIN_FREQUENCIES, Reading, Table, by_frequency, read_table
from earsmith.fixedpoint.errors import EarsmithError

Ear = Literal["left", "right"]

LOWEST_DB_HL = -10
HIGHEST_DB_HL = 130
NO_RESPONSE_DB_HL = 120  # for a mark that gives no level

# Bisgaard, Vlaming and Dahlquist 2010: flat and moderately sloping (N), and steep (S).
STANDARD_HZ = (250, 375, 500, 750, 1000, 1500, 2000, 3000, 4000, 6000)
STANDARD_DB_HL: dict[str, tuple[float, ...]] = {
    "N1": (10, 10, 10, 10, 10, 10, 15, 20, 30, 40),
    "N2": (20, 20, 20, 22.5, 25, 30, 35, 40, 45, 50),
    "N3": (35, 35, 35, 35, 40, 45, 50, 55, 60, 65),
    "N4": (55, 55, 55, 55, 55, 60, 65, 70, 75, 80),
    "N5": (65, 67.5, 70, 72.5, 75, 80, 80, 80, 80, 80),
    "N6": (75, 77.5, 80, 82.5, 85, 90, 90, 95, 100, 100),
    "N7": (90, 92.5, 95, 100, 105, 105, 105, 105, 105, 105),
    "S1": (10, 10, 10, 10, 10, 10, 15, 30, 55, 70),
    "S2": (20, 20, 20, 22.5, 25, 35, 55, 75, 95, 95),
    "S3": (30, 30, 35, 47.5, 60, 70, 75, 80, 80, 85),
}

_EARS = {"left": words("left l lt le as"), "right": words("right r rt re ad")}
_THRESHOLD = words("threshold thresholds htl loss level air ac hl db dbhl")
_DISCOMFORT = words("ucl ucls ull ulls ldl ldls uncomfortable discomfort")
_IGNORED = words("bone bc mcl mcls comfortable masking aided gap abg")
_NO_RESPONSE = re.compile(
    r"[(\[]?(?:n\.?/?r\.?|no\s*response)[)\]]?|>=?|[≥↓↘↙⇓⇩⬇]\ufe0f?|\+(?!\s*\d)", re.I
)


@dataclass(frozen=True)
class Audiogram:
    """Thresholds at ascending frequencies, with the discomfort levels that were measured."""

    name: str
    frequencies_hz: tuple[float, ...]
    loss_db_hl: tuple[float, ...]
    discomfort_db_hl: tuple[float | None, ...] | None = None  # by frequency; None if not measured
    no_response: tuple[float, ...] = ()  # the frequencies where the loss is only a lower bound
    ear: str | None = None

    def __post_init__(self) -> None:
        hz, losses = self.frequencies_hz, self.loss_db_hl
        discomfort = [None] * len(hz) if self.discomfort_db_hl is None else self.discomfort_db_hl
        if not MIN_FREQUENCIES <= len(hz) == len(losses) == len(discomfort):
            fault = f"give at least {MIN_FREQUENCIES} frequencies, and one level for each"
        elif not all(LOWEST_HZ <= low < high <= HIGHEST_HZ for low, high in pairwise(hz)):
            fault = f"give frequencies that ascend within {LOWEST_HZ} to {HIGHEST_HZ} Hz"
        elif not all(LOWEST_DB_HL <= loss <= HIGHEST_DB_HL for loss in losses):
            fault = f"give losses from {LOWEST_DB_HL} to {HIGHEST_DB_HL} dB HL"
        elif not all(
            level is None or loss <= level <= HIGHEST_DB_HL
            for loss, level in zip(losses, discomfort, strict=True)
        ):
            fault = f"give discomfort levels from the threshold up to {HIGHEST_DB_HL} dB HL"
        else:
            return
        raise EarsmithError(f"the audiogram {self.name!r} is impossible; {fault}")

    @classmethod
    def load(
        cls,
        name_or_path: "AudiogramSource",
        ear: Ear | None = None,
        folder: StrPath = Path(),
        *,
        person: str | None = None,
        date: str | None = None,
    ) -> "Audiogram":
        """A standard audiogram by name, or one ear of a CSV file whose path starts at `folder`."""
        if ear is not None and ear.lower() not in _EARS:
            raise EarsmithError(f"unknown ear {ear!r}; choose left or right")
        if isinstance(name_or_path, Audiogram):
            return name_or_path
        if isinstance(name_or_path, Mapping):
            losses = keyed_by_frequency(name_or_path)
            return cls("audiogram", tuple(losses), tuple(losses.values()))
        name = os.fspath(name_or_path).strip().upper()
        if name in STANDARD_DB_HL:
            return cls(name, STANDARD_HZ, STANDARD_DB_HL[name])
        path = Path(folder, name_or_path)
        if not path.suffix and not os.path.lexists(path):
            raise EarsmithError(
                f"{str(name_or_path)!r} is neither a file nor a standard audiogram; "
                f"name a CSV file or one of {', '.join(STANDARD_DB_HL)}"
            )
        side, readings = _one_ear(path, read_table(path), ear and ear.lower())
        return cls._from_readings(path, side, readings)

    @classmethod
    def _from_readings(cls, path: Path, side: str | None, readings: list[Reading]) -> Self:
        thresholds = [reading for reading in readings if not _words(reading) & _DISCOMFORT]
        losses = by_frequency([(reading, _level_db_hl(reading)) for reading in thresholds])
        if len(losses) < MIN_FREQUENCIES:
            place = f"{path}, line {thresholds[0].line}" if thresholds else path
            raise EarsmithError(
                f"{place}: too few frequencies have an air-conduction threshold ({len(losses)}); "
                f"give at least {MIN_FREQUENCIES}, such as 500, 1000 and 2000 Hz"
            )
        # Discomfort that the audiometer could not reach sets no limit.
        limits = [
            (reading, level)
            for reading in readings
            if _words(reading) & _DISCOMFORT
            for level in [_level_db_hl(reading)]
            if not _NO_RESPONSE.search(reading.text)
        ]
        discomfort = by_frequency(limits)
        hz = tuple(sorted(losses | discomfort))
        losses = dict(zip(hz, on_log_frequency(hz, losses).tolist(), strict=True))
        for reading, level in limits:
            if level < (loss := losses[reading.frequency_hz]):
                raise reading.fault(
                    f"is a discomfort level below the threshold of {loss:g} dB HL",
                    "correct one of them, or check that they are not swapped",
                )
        unheard = {each.frequency_hz for each in thresholds if _NO_RESPONSE.search(each.text)}
        return cls(
            f"{path.stem}, {side} ear" if side else path.stem,
            hz,
            tuple(losses.values()),
            tuple(map(discomfort.get, hz)) if discomfort else None,
            tuple(sorted(unheard)),
        )

    def loss_at(self, frequencies_hz: ArrayLike) -> Floats:
        """The loss in dB HL, interpolated on log frequency and held beyond the ends."""
        losses = dict(zip(self.frequencies_hz, self.loss_db_hl, strict=True))
        return on_log_frequency(frequencies_hz, losses)

    def measured_discomfort_db_hl(self) -> dict[float, float]:
        """The discomfort levels by frequency, where there are any."""
        levels = () if self.discomfort_db_hl is None else self.discomfort_db_hl
        pairs = zip(self.frequencies_hz, levels, strict=False)
        return {hz: level for hz, level in pairs if level is not None}

    def discomfort_db_spl(self) -> float | None:
        """The lowest free-field level at which a tone was uncomfortable, if any was measured."""
        measured = self.measured_discomfort_db_hl().items()
        return min((level + float(threshold_db_spl(hz)) for hz, level in measured), default=None)

    @property
    def warnings(self) -> list[str]:
        hz = ", ".join(f"{each:g}" for each in self.no_response)
        return [f"there was no response at {hz} Hz; check that gain is of use there"] if hz else []

    def lines(self) -> list[str]:
        return []

    def to_json(self) -> dict[str, Any]:
        return {"frequencies_hz": self.frequencies_hz, "loss_db_hl": self.loss_db_hl}


AudiogramSource: TypeAlias = Audiogram | StrPath | Mapping[Any, float]


def _words(reading: Reading) -> set[str]:
    return words(" ".join(reading.headings))


def _ears(named: set[str]) -> set[str]:
    return {ear for ear, names in _EARS.items() if named & names}


def _one_ear(path: Path, table: Table, ear: str | None) -> tuple[str | None, list[Reading]]:
    """The ear, if it is known, and its air-conduction thresholds and discomfort levels."""
    known = _THRESHOLD.union(_DISCOMFORT, *_EARS.values())
    numeric = {each.headings for each in table.readings if decibels(each.text) is not None}
    readings = [
        reading
        for reading in table.readings
        if not _words(reading) & _IGNORED
        and (_words(reading) & known or reading.headings in numeric)
    ]
    ears = {side for reading in readings for side in _ears(_words(reading))}
    for reading in readings:
        if any(decibels(heading) is not None for heading in reading.headings):
            raise reading.fault(
                "has a number for a heading",
                "check the first frequency, and head the values Left or Right",
            )
        if len(ears) > 1 and len(_ears(_words(reading))) != 1:
            raise reading.fault("could be of either ear", "put Left or Right in its heading")
    ears = ears or _ear_in_titles(table.titles)
    if ear is None and len(ears) > 1:
        raise EarsmithError(f"{path} holds both ears; set the ear to left or right")
    if ear is not None and ears and ear not in ears:
        raise EarsmithError(
            f"{path} holds no values for the {ear} ear; choose the {ears.pop()} ear or another file"
        )
    side = ear or next(iter(ears), None)
    return side, [reading for reading in readings if _ears(_words(reading)) <= {side}]


def _ear_in_titles(titles: list[str]) -> set[str]:
    """The one ear that a title such as 'Left ear' names. Initials and names do not count."""
    named = re.findall(r"\b(left|right)\W+ear\b|\bear\W+(left|right|l|r)\b", " ".join(titles), re.I)
    ears = _ears({"".join(groups).lower() for groups in named})
    ears |= set(_EARS) & {title.lower() for title in titles}
    return ears if len(ears) == 1 else set()


def _level_db_hl(reading: Reading) -> float:
    if re.search(r"(\b|db|_)spl", " ".join((*reading.headings, reading.text)), re.I):
        raise reading.fault("is in dB SPL", "give the audiogram in dB HL")
    unmarked = _NO_RESPONSE.sub("", reading.text).strip()
    level = decibels(unmarked, r"db\s*hl|db|hl") if unmarked else NO_RESPONSE_DB_HL
    if level is None:
        raise reading.fault(
            "is not a level", "give a number in dB HL, NR for no response, or an empty cell"
        )
    if not LOWEST_DB_HL <= level <= HIGHEST_DB_HL:
        raise reading.fault(
            f"is outside {LOWEST_DB_HL} to {HIGHEST_DB_HL} dB HL",
            "correct it, or write NR for no response",
        )
    return float(level)
