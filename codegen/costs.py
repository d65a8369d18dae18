"""What a target can say of a tick's cost beyond its count: clock cycles, and a proven worst case.

A target that can do both inherits from `Timed`. Any other has no cycles and no bound, and
`budget` leaves those figures out.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, TypeAlias

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray

GLUE = "glue"  # the cost of a tick that belongs to no stage
Multiplier: TypeAlias = Literal["fast", "small"]  # a Cortex-M0+ is built with one or the other


@dataclass(frozen=True)
class Profile:
    """The cost of each tick of a run."""

    work: dict[str, IntArray]  # as `Target.profile` gives it: by stage, in the target's unit
    cycles: IntArray | None = None  # of the clock, for the whole tick


@dataclass(frozen=True)
class Bound:
    """What no tick exceeds, whatever the audio, the fitting, the controls and the state.

    `work` and `cycles` have one entry for each tick of the schedule's cycle, from the first tick
    after initialisation.
    """

    work: tuple[int, ...]  # in the target's unit
    cycles: tuple[int, ...]  # of the clock, with every instruction at its greatest cost
    stack: int  # in the unit of `Memory.stack`, and counting the same things


class UnboundedError(EarsmithError):
    """The machine code of a stage, or of the glue, has no worst case that can be proven."""

    def __init__(self, stage: str, reason: str) -> None:
        """`reason` follows the stage's name, as in "has a loop whose count depends on data"."""
        super().__init__(f"the worst case cannot be proven: {stage} {reason}")
        self.stage, self.reason = stage, reason


class Timed(ABC):
    """A target whose instructions have known costs in cycles of the clock."""

    @property
    @abstractmethod
    def cycle_model(self) -> str:
        """What the cycles rest on, as a phrase that can follow "Cycles are"."""

    @abstractmethod
    def timed_profile(self, ticks: IntArray) -> Profile:
        """Do as `Target.profile` does, and count the clock's cycles too."""

    @abstractmethod
    def bound(self) -> Bound:
        """Prove the worst case from the machine code, or raise `UnboundedError`.

        The engine's state is neither read nor changed.
        """
