"""The firmware's controls and its loader, as the methods that every engine has."""

from abc import ABC, abstractmethod

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.framing import Verdict
from earsmith.fixedpoint.pipeline import Pipeline, Side

_AUTOMATIC, _PLAIN = "automatic", "plain"


class Controlled(ABC):
    """Each method calls the C function of its name, between two ticks. Programs go by name."""

    pipeline: Pipeline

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

    def set_volume(self, volume_db: int) -> int:
        """Returns what it was clamped to."""
        return self.call("set_volume", volume_db)

    def volume(self) -> int:
        return self.call("volume")

    def set_program(self, program: str | int) -> str:
        """By name, or "plain" or "automatic", or by its number in C. Returns the choice made."""
        if isinstance(program, str):
            numbers = {name: number for number, name in self._programs.items()}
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
    def _programs(self) -> dict[int, str]:
        names = self.pipeline.programs.names if self.pipeline.programs else ()
        return dict(enumerate([_AUTOMATIC, _PLAIN, *names], -1))
