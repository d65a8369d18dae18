"""One row of a table of 12-bit values, chosen by an index: a discrete HMM's emissions."""

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.shapes import ANY, require_within
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State


class Lookup(Stage):
    """Entries are 0...4095, so that the 56k packs two to a word."""

    kind = "lookup"

    def __init__(self, name: str, schedule: Schedule, index: Field, rows: IntArray) -> None:
        super().__init__(name, schedule)
        self.index = self.input("index", index, 1)
        self.rows = self.table(
            "rows",
            rows,
            (index.high + 1, ANY),
            f"a look-up table, with a row for each value of {index.path}",
            bits=13,
        )
        rows = self.rows.values
        require_within(f"the row of table {name}_rows", index.low, index.high, range(len(rows)))
        require_within(f"table {name}_rows", rows.min(), rows.max(), range(4096))
        self.value = self.output(
            "value",
            rows.shape[1],
            (int(rows.min()), int(rows.max())),
            f"the table's row for {index.path}",
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        return [self.rows.values.astype(self.value.dtype).take(inputs[0][:, 0], axis=0)]
