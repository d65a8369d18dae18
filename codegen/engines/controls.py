"""The firmware's controls and its loaders, as the methods that every engine has."""

from abc import ABC, abstractmethod

import numpy as np

from earsmith.fixedpoint import word_image
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.framing import Verdict
from earsmith.fixedpoint.pipeline import Pipeline, Side
from earsmith.fixedpoint.stages.slots import slot_labels, slots_among

_AUTOMATIC, _PLAIN = "automatic", "plain"


class Controlled(ABC):
    """Each method calls the C function of its name, between two ticks. Programs go by name."""

    pipeline: Pipeline
    labels: dict[str, list[str]]  # by block: what its events are called

    @abstractmethod
    def call(self, name: str, argument: int = 0, image: IntArray | None = None) -> int:
        """Call the command `ha_<name>`."""

    def init_ear(self, ear: str) -> None:
        """Start afresh, on the "left" or the "right"."""
        if str(ear).lower() not in ("left", "right"):
            raise EarsmithError(f"unknown ear {ear!r}; choose left or right")
        self.call("init_ear", Side[ear.upper()])

    def load_fitting(self, words: IntArray) -> Verdict:
        if not self.pipeline.settings:
            raise EarsmithError("this design has nothing to refit; add [agc] to it")
        return Verdict(self.call("load_fitting", image=words))

    def require_fitting(self) -> None:
        """Be silent until a fitting is loaded."""
        self.call("require_fitting")

    def load_word(self, words: IntArray, slot: int | None = None) -> Verdict:
        """Put a word's image in a slot, counted from 1. Its events then carry the word's name.

        By default it replaces the word of that name, or else takes the first empty slot.
        """
        slots = slots_among(self.pipeline.stages)
        if not (isinstance(words, np.ndarray) and words.dtype == np.int16 and words.ndim == 1):
            raise EarsmithError("an image is one row of int16; a model's `image()` gives its own")
        name = word_image.name_in(words, slots.table_words)
        if slot is None:  # An image that will be refused needs no room.
            slot = 1 if slots.check(words) else self._slot_for(name)
        if not (verdict := Verdict(self.call("load_word", self._slot(slot), words))):
            self._name_slot(slot, name)
        return verdict

    def empty_slot(self, slot: int) -> None:
        self.call("empty_slot", self._slot(slot))
        self._name_slot(slot, "")

    def slot_is_full(self, slot: int) -> bool:
        return bool(self.call("slot_is_full", self._slot(slot)))

    def set_volume(self, volume_db: int) -> int:
        """Returns what it was clamped to."""
        return self.call("set_volume", volume_db)

    def volume(self) -> int:
        return self.call("volume")

    def set_program(self, program: str | int) -> str:
        """By name, or "plain" or "automatic", or by its number in C. Returns the choice made."""
        if isinstance(program, str):
            numbers = {name: number for number, name in self._programs.items()}
            numbers |= {_AUTOMATIC: -1, _PLAIN: 0}  # even if a label has one of these names
            if program.lower() not in numbers:
                raise EarsmithError(
                    f"unknown program {program!r}; choose from: {', '.join(numbers)}"
                )
            program = numbers[program.lower()]
        return self._programs[self.call("set_program", program)]

    def program(self) -> str:
        """The wearer's choice, which may be "automatic"."""
        return self._programs[self.call("program")]

    def program_in_use(self) -> str:
        return self._programs[self.call("program_in_use")]

    def mute(self, muted: bool = True) -> None:
        self.call("mute", muted)

    def muted(self) -> bool:
        return bool(self.call("muted"))

    def save_controls(self) -> int:
        return self.call("save_controls")

    def restore_controls(self, saved: int) -> bool:
        return bool(self.call("restore_controls", saved))

    @property
    def _slot_count(self) -> int:
        return len(slots_among(self.pipeline.stages).statuses)

    def _slot(self, slot: int) -> int:
        if slot not in range(1, self._slot_count + 1):
            raise EarsmithError(f"there is no slot {slot!r}; they go from 1 to {self._slot_count}")
        return slot

    def _slot_for(self, name: str) -> int:
        names = self.labels["keyword"][-self._slot_count :]
        if name in names:
            return 1 + names.index(name)
        for slot in range(1, len(names) + 1):
            if not self.slot_is_full(slot):
                return slot
        raise EarsmithError(
            f"no slot is free for {name!r}: they hold {', '.join(map(repr, names))}; empty one, "
            "or raise [keyword] slots"
        )

    def _name_slot(self, slot: int, name: str) -> None:
        self.labels["keyword"][slot - 1 - self._slot_count] = name or slot_labels(slot)[-1]

    @property
    def _programs(self) -> dict[int, str]:
        names = self.pipeline.programs.names if self.pipeline.programs else ()
        return dict(enumerate([_AUTOMATIC, _PLAIN, *names], -1))
