"""Every path through a piece of DSP56001 code, and the most cycles and stack that any takes.

A branch whose condition is unknown goes both ways. Loops are followed trip by trip, so that their
pointers stay known. The code must have passed `rules.check`: the pipeline's delays are then unseen.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from operator import or_

from earsmith.codegen.dsp56k.decoder import Instruction
from earsmith.codegen.dsp56k.intervals import Interval
from earsmith.codegen.dsp56k.machine import POINTER, Machine, UnprovableError
from earsmith.codegen.dsp56k.memory_map import ON_CHIP, STACK_LEVELS
from earsmith.codegen.dsp56k.timing import cycles

# Paths that meet stay apart up to this number, since a later count may depend on which was taken.
_MOST_PATHS = 4
# A tick of a 40 MHz chip has 80,000 cycles. These limits end the search within a few seconds.
_MOST_STEPS, _MOST_JUMPS_BACK = 200_000, 4096

_NOT_FOLLOWED = {"enddo", "illegal", "movep", "reset", "rti", "stop", "swi", "wait"}
_RETURN = -1  # in place of the address that RTS leads to

# Stands in for the code at an address: it takes a path, and gives where it goes on, the path
# there, and the levels of the stack that were used on the way.
Shortcut = Callable[[Machine], tuple[int, Machine, int]]


class Walk:
    """One search, which raises `UnprovableError` at code that it cannot follow.

    `address` is that of the last instruction followed, and `levels` the deepest stack so far.
    """

    def __init__(
        self, code: Mapping[int, Instruction | None], shortcuts: Mapping[int, Shortcut]
    ) -> None:
        self._code, self._shortcuts = code, shortcuts
        self._loop_ends: list[int] = []
        self.address = self._steps = self._depth = self.levels = 0

    def call(self, address: int, machine: Machine) -> Machine:
        """The join of all paths from a routine's first instruction to its RTS, inclusive."""
        self._depth += 1
        self._reach(self._depth)
        machine = self.follow(address, _RETURN, machine)
        self._depth -= 1
        return machine

    def follow(self, start: int, stop: int, machine: Machine, in_loop: bool = False) -> Machine:
        """The join of all paths from `start` until they reach `stop`.

        The lowest address goes first, so that paths meet. Any order would be sound.
        """
        waiting, arrived, jumps_back = {start: [machine]}, [], Counter[int]()
        while waiting:
            paths = waiting.pop(address := min(waiting))
            if address == stop:
                arrived += paths
                continue
            if address == _RETURN or (in_loop and not start <= address < stop):
                raise UnprovableError("leaves a loop or a stage before its end")
            for path in paths if len(paths) <= _MOST_PATHS else [_join(paths)]:
                for following, successor in self._step(address, path, stop if in_loop else None):
                    waiting.setdefault(following, []).append(successor)
                    if _RETURN < following <= address:
                        jumps_back[address] += 1
            if jumps_back[address] > _MOST_JUMPS_BACK:
                raise UnprovableError("has a loop whose count depends on data")
        return _join(arrived)

    def _step(
        self, address: int, machine: Machine, loop_end: int | None
    ) -> Iterator[tuple[int, Machine]]:
        """Where an instruction may lead. A loop or a call is taken whole."""
        if address in self._shortcuts:
            following, machine, levels = self._shortcuts[address](machine)
            self._reach(self._depth + levels)
            yield following, machine
            return
        does, operand = self._execute(address, machine)
        following = address + does.words + (does.kind == "rep")
        if self._loop_ends and following == self._loop_ends[-1] != loop_end:
            raise UnprovableError("runs the end of a loop from within a call")
        if does.kind == "rts":
            yield _RETURN, machine
        elif does.kind == "rep":
            yield following, _repeat(operand, machine, lambda m: self._once(address + 1, m))
        elif does.kind == "do":
            assert does.target is not None
            yield does.target + 1, self._loop(range(following, does.target + 1), operand, machine)
        elif does.kind in ("jump", "call"):
            if does.condition and (passed := machine.given(does.condition, False, operand)):
                yield following, passed
            if taken := machine.given(does.condition, True, operand) if does.condition else machine:
                target = operand.value if does.target is None else does.target
                if target is None:
                    raise UnprovableError("jumps to an address that depends on data")
                if does.kind == "call":
                    yield following, self.call(target, taken)
                elif target == loop_end:  # Only running the last instruction ends a trip.
                    raise UnprovableError("leaves a loop or a stage before its end")
                else:
                    yield target, taken
        else:
            yield following, machine

    def _execute(self, address: int, machine: Machine) -> tuple[Instruction, Interval]:
        if not (does := self._code.get(address)):
            raise UnprovableError(f"goes on to P:${address:04X}, where no instruction starts")
        self.address, self._steps = address, self._steps + 1
        if self._steps > _MOST_STEPS:
            raise UnprovableError(f"has over {_MOST_STEPS:,} instructions to follow")
        if does.kind in _NOT_FOLLOWED:
            raise UnprovableError(f"uses {does.kind.upper()}")
        operand, off_chip = machine.execute(does)
        if address + does.words > ON_CHIP["P"].stop:
            off_chip.add("P")
        machine.cycles += cycles(does, off_chip)
        return does, operand

    def _once(self, address: int, machine: Machine) -> Machine:
        self._execute(address, machine)
        return machine

    def _loop(self, body: range, count: Interval, machine: Machine) -> Machine:
        self._depth += 2
        self._reach(self._depth)
        self._loop_ends.append(body.stop)
        machine = _repeat(count, machine, lambda m: self.follow(body.start, body.stop, m, True))
        self._loop_ends.pop()
        self._depth -= 2
        return machine

    def _reach(self, depth: int) -> None:
        if depth > STACK_LEVELS:
            raise UnprovableError(f"may overflow the {STACK_LEVELS}-level hardware stack")
        self.levels = max(self.levels, depth)


def _repeat(count: Interval, machine: Machine, trip: Callable[[Machine], Machine]) -> Machine:
    """The join of what each possible number of trips leaves. A count of 0 would mean 65,536."""
    count = count.wrapped(POINTER)
    if count.low == 0:
        raise UnprovableError("has a loop whose count depends on data")
    for _ in range(count.low):
        machine = trip(machine)
    after = machine.copy()
    for _ in range(count.high - count.low):
        machine = trip(machine)
        after |= machine
    return after


def _join(paths: Iterable[Machine]) -> Machine:
    return reduce(or_, paths)
