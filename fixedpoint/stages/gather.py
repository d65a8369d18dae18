"""Picks elements of its input, in any order and any number of times."""

from collections.abc import Sequence

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.shapes import ANY, require_within
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State


class Gather(Stage):
    kind = "gather"

    def __init__(self, name: str, schedule: Schedule, source: Field, picks: Sequence[int]) -> None:
        super().__init__(name, schedule)
        self.source = self.input("source", source, ANY)
        self.picks = self.table("picks", picks, (ANY,), f"indices into {source.path}")
        require_within(f"table {self.picks.name}", min(picks), max(picks), range(source.size))
        self.value = self.output(
            "value", len(picks), (source.low, source.high), f"elements picked from {source.path}"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        return [inputs[0].take(self.picks.values, axis=1)]
