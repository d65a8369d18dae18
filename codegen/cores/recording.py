"""The blocks of machine code that ran, and what they cost by function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from earsmith.codegen.cores.program import Program
from earsmith.fixedpoint.formats import IntArray


@dataclass
class Recording:
    """The basic blocks that ran, while `caller` called `entry` again and again."""

    program: Program
    entry: str
    caller: str
    length: Callable[[int, int], int]  # the instructions in a block, from its address and size
    blocks: list[int] = field(default_factory=list)  # address << 32 | size, in bytes under Unicorn
    stack_bytes: int = 0
    misaligned: list[tuple[int, int, int]] | None = None  # place in `blocks`, address and size

    @cached_property
    def distinct(self) -> tuple[IntArray, IntArray]:
        """The blocks without repeats, and the number among those of each one that ran."""
        return np.unique(self.blocks, return_inverse=True)

    def instructions(self, functions: Sequence[str], glue: Sequence[str] = ()) -> IntArray:
        """One row per call of `entry`: a column per function, then one for `entry` and `glue`."""
        blocks, order = self.distinct
        lengths = np.array([self.length(block >> 32, block & 0xFFFF) for block in blocks.tolist()])
        return self.totals(lengths[order], functions, glue)

    def totals(
        self, costs: ArrayLike, functions: Sequence[str] = (), glue: Sequence[str] = ()
    ) -> IntArray:
        """Add up a cost for each block that ran, into the rows and columns of `instructions`.

        Any other function, such as a division helper, is charged to whichever called it.
        """
        blocks, order = self.distinct
        starts = blocks >> 32
        columns = {name: column for column, name in enumerate(functions)}
        columns |= dict.fromkeys([self.entry, *glue], len(functions))
        columns[self.caller] = len(functions) + 1
        column = np.full(len(blocks), -1)
        for name, span in self.program.functions.items():
            # Compilers name a specialised copy of a function `name.something`.
            inside = (span.start <= starts) & (starts < span.stop)
            column[inside] = columns.get(name.partition(".")[0], -1)
        owners = column[order]
        owners = owners[np.maximum.accumulate(np.where(owners >= 0, np.arange(len(owners)), 0))]
        calls = np.cumsum(starts[order] == self.program.functions[self.entry].start) - 1
        width, counted = len(functions) + 2, calls >= 0
        cells, weights = (calls * width + owners)[counted], np.asarray(costs)[counted]
        totals = np.bincount(cells, weights, (calls[-1] + 1) * width)
        return np.rint(totals).astype(np.int64).reshape(-1, width)[:, :-1]
