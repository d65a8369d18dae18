"""A discrete HMM's emission costs for the codeword that matches best, from 4-bit entries."""

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.shapes import ANY, require_within
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

MAX_ENTRY = 15
COST_PER_ENTRY = 4


def pack(entries: IntArray, per_word: int) -> IntArray:
    """Rows of 4-bit entries as rows of unsigned words, with the first entry in the lowest bits."""
    padded = np.pad(entries, [(0, 0), (0, -entries.shape[1] % per_word)])
    return np.asarray(padded.reshape(len(entries), -1, per_word) @ 16 ** np.arange(per_word))


def signed_words(entries: IntArray) -> IntArray:
    """As the C holds them."""
    return pack(entries, 4) - 32768


def _entries(words: IntArray) -> IntArray:
    return ((words[:, :, None] + 32768) >> np.arange(0, 16, 4) & MAX_ENTRY).reshape(len(words), -1)


class Emissions(Stage):
    """`entries[codeword, state]`. The lowest codeword wins a tie."""

    kind = "emissions"
    max_entry, cost_per_entry = MAX_ENTRY, COST_PER_ENTRY

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        matches: Field,
        entries: IntArray,
        switch: Field | None = None,
    ) -> None:
        super().__init__(name, schedule, switch)
        self.matches = self.input("matches", matches, ANY)
        self.entries = entries = self.given("entries", entries, (matches.size, ANY))
        require_within(f"table {name}_entries", entries.min(), entries.max(), range(MAX_ENTRY + 1))
        self.packed = self.loadable(
            "packed",
            signed_words(entries),
            (matches.size, -(-entries.shape[1] // 4)),
            "emission costs by codeword: four 4-bit entries a word, lowest first, less 32768",
            (-32768, 32767),
        )
        self.costs = self.output(
            "costs", entries.shape[1], (0, COST_PER_ENTRY * MAX_ENTRY), "each state's emission cost"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        entries = (
            _entries(state[self.packed])[:, : self.costs.size] if self.switch else self.entries
        )
        costs = (COST_PER_ENTRY * entries).astype(self.costs.dtype)
        return [costs.take(inputs[0].argmax(axis=1), axis=0)]
