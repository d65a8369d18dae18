"""Keeps a copy of its input for a stage that runs later, as the older half of a frame."""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State


class Delay(Stage):
    kind = "delay"

    def __init__(self, name: str, schedule: Schedule, source: Field) -> None:
        super().__init__(name, schedule)
        self.source = self.input("source", source, ANY)
        self.held = self.output(
            "held", source.size, (source.low, source.high), f"a delayed copy of {source.path}"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        return inputs
