"""What was taken from a file, and what was left."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from earsmith.fitting.readers.entry import Entry


@dataclass(frozen=True)
class Source:
    """`passed_over` is in our own words and quotes nothing, so it holds no patient's details."""

    ear: str | None = None
    person: str | None = None
    date: str | None = None
    passed_over: tuple[str, ...] = ()
    is_ear_assumed: bool = False  # it was asked for, and the file names none

    def also(self, unused: Iterable[Entry], names: Mapping[str, str], text_lines: int) -> Self:
        """With more that was passed over: entries, by the `names` of their tags, and text."""
        kinds = kinds_of(unused, names)
        lines = "1 line" if text_lines == 1 else f"{text_lines} lines"
        text = [f"other text on {lines}"] if text_lines else []
        return replace(self, passed_over=(*self.passed_over, *kinds, *text))

    def lines(self) -> list[str]:
        assumed = f"taken to be the {self.ear}; the file names none" if self.is_ear_assumed else ""
        facts = {"Ear": assumed, "Person": self.person, "Date": self.date}
        facts["Passed over"] = "; ".join(self.passed_over)
        return [f"{name}: {fact}" for name, fact in facts.items() if fact]

    def to_json(self) -> dict[str, Any]:
        chosen = {"ear": self.ear, "ear_assumed": self.is_ear_assumed, "person": self.person}
        return chosen | {"date": self.date, "passed_over": list(self.passed_over)}


def kinds_of(entries: Iterable[Entry], names: Mapping[str, str]) -> list[str]:
    """Each entry goes by the first of `names` that it has the tag for."""
    found = {next(tag for tag in names if tag in entry.tags) for entry in entries}
    return [name for tag, name in names.items() if tag in found]
