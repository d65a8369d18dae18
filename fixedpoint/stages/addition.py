"""Adds two fields, value by value."""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State


class Addition(Stage):
    kind = "addition"

    def __init__(self, name: str, schedule: Schedule, first: Field, second: Field) -> None:
        super().__init__(name, schedule)
        self.first = self.input("first", first, ANY)
        self.second = self.input("second", second, first.size)
        span = first.low + second.low, first.high + second.high
        self.value = self.output("value", first.size, span, f"{first.path} + {second.path}")

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        return [inputs[0] + inputs[1]]
