"""What was taken from a file, and what was left."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Source:
    """`passed_over` is in our own words and quotes nothing, so it holds no patient's details."""

    person: str | None = None
    date: str | None = None
    passed_over: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        facts = {"Person": self.person, "Date": self.date}
        facts["Passed over"] = "; ".join(self.passed_over)
        return [f"{name}: {fact}" for name, fact in facts.items() if fact]

    def to_json(self) -> dict[str, Any]:
        return {"person": self.person, "date": self.date, "passed_over": list(self.passed_over)}
