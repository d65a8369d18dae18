"""The cycles of a recorded run. Each pair of a basic block and its successor is priced once."""

from collections import Counter

import numpy as np

from earsmith.codegen.cores.recording import Recording
from earsmith.codegen.cortex_m.cycles import CycleModel, Cycles, misalignment
from earsmith.codegen.cortex_m.thumb import Code
from earsmith.fixedpoint.formats import IntArray


class Stopwatch:
    """Blocks do not show which accesses were misaligned, and recording accesses is slow.

    So where a recording lacks them, each block is charged its mean over those that had them.
    """

    def __init__(self, code: Code, model: CycleModel) -> None:
        self._code, self._model = code, model
        self._prices: dict[tuple[int, int], Cycles] = {}
        self._runs: Counter[int] = Counter()
        self._lost: Counter[int] = Counter()

    def cycles(self, recording: Recording, most: bool = False) -> IntArray:
        """For each call of the recording's entry: the likely cycles, or else the most."""
        distinct, order = recording.distinct
        blocks, count = distinct.tolist(), len(distinct)
        steps = order * count + np.append(order[1:], order[-1])
        prices = np.zeros(count * count, np.int32)
        prices[steps] = 1
        for step in np.flatnonzero(prices).tolist():
            price = self._price(blocks[step // count], blocks[step % count] >> 32)
            prices[step] = price.most if most else price.likely

        if recording.misaligned is None:
            lost = np.array([self._lost[block] / (self._runs[block] or 1) for block in blocks])[
                order
            ]
        else:
            lost = np.zeros(len(order))
            self._runs.update(recording.blocks)
            for place, address, size in recording.misaligned:
                lost[place] += (cycles := misalignment(address, size))
                self._lost[recording.blocks[place]] += cycles
        return recording.totals(prices[steps] + lost)[:, 0]

    def _price(self, block: int, following: int) -> Cycles:
        if (block, following) not in self._prices:
            start = block >> 32
            instructions = self._code.between(start, start + (block & 0xFFFF))
            last = instructions[-1]
            jumped = following != last.end or not last.falls_through
            price = self._model.run(instructions, self._code[following], jumped)
            self._prices[block, following] = price
        return self._prices[block, following]
