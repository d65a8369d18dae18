"""A DSP56001 in which each register and each word of memory is known only as an interval.

Whatever the real chip may hold after an instruction lies within what this one holds. An operation
that is not worked out here leaves its result unknown.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from earsmith.codegen.dsp56k.decoder import Address, BitTest, Instruction, Mode, Operand, Operation
from earsmith.codegen.dsp56k.intervals import Interval
from earsmith.codegen.dsp56k.memory_map import ON_CHIP

WORD, ACCUMULATOR, POINTER = Interval.signed(24), Interval.signed(56), Interval(0, 0xFFFF)
LINEAR = Interval.of(0xFFFF)
MODIFIERS = [f"m{number}" for number in range(8)]

_ZERO, _ONE = Interval.of(0), Interval.of(1)
_LOW_WORD = Interval(0, 2**24 - 1)
_RANGES = (
    dict.fromkeys(("x0", "x1", "y0", "y1", "a1", "b1"), WORD)
    | dict.fromkeys("ab", ACCUMULATOR)
    | {f"{bank}{number}": POINTER for bank in "rnm" for number in range(8)}
)
# The signs of a comparison's difference for which each condition holds. The others are not judged.
_SIGNS = {
    **dict.fromkeys(("lt", "mi"), (-1,)),
    **dict.fromkeys(("ge", "pl"), (0, 1)),
    **{"eq": (0,), "ne": (-1, 1), "gt": (1,), "le": (-1, 0)},
}
# An accumulator's new value, from its old one and the source or the product.
_ARITHMETIC: dict[str, Callable[[Interval, Interval], Interval]] = {
    "clr": lambda old, source: _ZERO,
    "tst": lambda old, source: old,
    "neg": lambda old, source: -old,
    "abs": lambda old, source: abs(old),
    "asl": lambda old, source: old << 1,
    "asr": lambda old, source: old >> 1,
    "mpy": lambda old, source: source,
    "-mpy": lambda old, source: -source,
    **dict.fromkeys(("add", "mac"), lambda old, source: old + source),
    **dict.fromkeys(("sub", "-mac"), lambda old, source: old - source),
}

Place = tuple[str, int]  # a space and an address
_Key = TypeVar("_Key")


class UnprovableError(Exception):
    """The message says what the code does, as in "has a loop whose count depends on data"."""


@dataclass(frozen=True)
class Memory:
    """What holds on every path: the words that nothing writes, and where stores may land."""

    constants: Mapping[Place, int]
    writable: Mapping[str, Sequence[Interval]]
    read: set[Place] = field(default_factory=set)  # the places that any path may have read


class _Comparison(NamedTuple):
    """What the condition codes describe: `left` less `right`, which did not overflow."""

    left: Interval
    right: Interval
    holder: str | None  # the accumulator that still holds `left`


@dataclass
class Machine:
    """One path through the code, or several joined. A register or word not listed is unknown.

    An accumulator is listed whole, and its middle word too, since AND bounds only that.
    """

    memory: Memory
    registers: dict[str, Interval]
    words: dict[Place, Interval]
    flags: _Comparison | None = None
    cycles: int = 0  # the most that it has taken to get here

    def copy(self) -> "Machine":
        return replace(self, registers=dict(self.registers), words=dict(self.words))

    def __or__(self, other: "Machine") -> "Machine":
        return Machine(
            self.memory,
            _joined(self.registers, other.registers),
            _joined(self.words, other.words),
            self.flags if self.flags == other.flags else None,
            max(self.cycles, other.cycles),
        )

    def execute(self, does: Instruction) -> tuple[Interval, set[str]]:
        """Do all but change the flow. Give the operand, and the spaces reached off the chip."""
        if does.kind == "tcc":
            self._transfer(does)
            return WORD, set()
        places = {at: self._resolve(at, does.kind == "lua") for at in does.addresses}
        operand = self._read(does.operand, places)
        moved = [self._read(source, places) for source, _ in does.moves]
        if does.operation:
            self._operate(does.operation)
        if does.kind == "bit":
            self.flags = None
        if does.kind == "norm":
            self._set(f"r{does.addresses[0].number}", POINTER)
        for (source, destination), value in zip(does.moves, moved, strict=True):
            if isinstance(destination, Address):
                self._store(destination.space, places[destination], value)
            elif isinstance(destination, str):
                long = isinstance(source, Address) and source.space == "L"
                self._load(destination, None if long or source is None else value)
        return operand, {
            space
            for at, where in places.items()
            for space in at.space.replace("L", "XY")
            if where.high >= ON_CHIP[space].stop
        }

    def given(self, condition: str | BitTest, holds: bool, operand: Interval) -> "Machine | None":
        """A copy in which the condition holds or fails, or None if it cannot."""
        machine = self.copy()
        if isinstance(condition, BitTest):
            bit = (operand >> condition.bit).value
            return machine if bit is None or (bit & 1 == condition.value) == holds else None
        if self.flags is None or condition not in _SIGNS:
            return machine
        left, right, holder = self.flags
        cases = {
            -1: Interval(left.low, min(left.high, right.high - 1)),
            0: Interval(max(left.low, right.low), min(left.high, right.high)),
            1: Interval(max(left.low, right.low + 1), left.high),
        }
        possible = [
            case
            for sign, case in cases.items()
            if (sign in _SIGNS[condition]) == holds and case.low <= case.high
        ]
        if possible and holder:
            middle = self._get(f"{holder}1")
            machine._set(holder, possible[0] | possible[-1])
            machine.registers[f"{holder}1"] = middle.clamped(machine._get(f"{holder}1"))
            machine.flags = _Comparison(machine._get(holder), right, holder)
        return machine if possible else None

    def _get(self, register: str) -> Interval:
        return self.registers.get(register) or _RANGES[register]

    def _set(self, register: str, value: Interval) -> None:
        self.registers[register] = value = value.wrapped(_RANGES[register])
        if register in ("a", "b"):
            self.registers[f"{register}1"] = (value >> 24).wrapped(WORD)
            if self.flags and self.flags.holder == register:
                self.flags = self.flags._replace(holder=None)

    def _resolve(self, at: Address, only_computes: bool) -> Interval:
        """The address, with its register updated. LUA `only_computes` the update."""
        if at.mode is Mode.ABSOLUTE:
            return Interval.of(at.number)
        pointer = self._get(f"r{at.number}")
        if at.mode is Mode.PLAIN:
            return pointer
        by_offset = at.mode in (Mode.MINUS_N, Mode.PLUS_N, Mode.INDEXED)
        step = self._get(f"n{at.number}").wrapped(Interval.signed(16)) if by_offset else _ONE
        if at.mode in (Mode.MINUS_N, Mode.MINUS_ONE, Mode.PREDECREMENT):
            step = -step
        moved = _stepped(pointer, step, self._get(f"m{at.number}"))
        if only_computes or at.mode is Mode.INDEXED:
            return moved
        self._set(f"r{at.number}", moved)
        return moved if at.mode is Mode.PREDECREMENT else pointer

    def _read(self, operand: Operand, places: Mapping[Address, Interval]) -> Interval:
        """An operand as a signed word."""
        if isinstance(operand, int):
            return Interval.of(operand).wrapped(WORD)
        if isinstance(operand, Address):
            return self._fetch(operand.space, places[operand]) if operand.space else places[operand]
        if operand in ("a", "b"):
            return (self._get(operand) >> 24).clamped(WORD)
        if operand in ("a0", "b0"):
            return self._get(operand[0]).wrapped(WORD)
        if operand == "ssh":
            raise UnprovableError("pops the hardware stack")
        return self._get(operand) if operand in _RANGES else WORD

    def _fetch(self, space: str, where: Interval) -> Interval:
        if where.value is None:
            return WORD
        self.memory.read.add(place := (space, where.value))
        if place in self.memory.constants:
            return Interval.of(self.memory.constants[place]).wrapped(WORD)
        return self.words.get(place, WORD)

    def _store(self, spaces: str, where: Interval, value: Interval) -> None:
        for space in spaces.replace("L", "XY"):
            if not any(map(where.within, self.memory.writable.get(space, ()))):
                raise UnprovableError(
                    "stores at an address that depends on data"
                    if where.value is None
                    else f"stores at {space}:${where.value:04X}, which it may not change"
                )
            if where.value is None:
                self.words = {
                    (other, address): known
                    for (other, address), known in self.words.items()
                    if other != space or not where.low <= address <= where.high
                }
            elif value == WORD or spaces == "L":
                self.words.pop((space, where.value), None)
            else:
                self.words[space, where.value] = value

    def _load(self, register: str, word: Interval | None) -> None:
        """None is a value that may also fill an accumulator's low word."""
        if register == "ccr":
            self.flags = None
        elif register in ("a", "b"):
            self._set(register, word << 24 if word else ACCUMULATOR)
        elif register in ("a0", "a2", "b0", "b2"):
            self._set(register[0], ACCUMULATOR)
        elif register in ("a1", "b1"):
            self._set_middle(register[0], word or WORD)
        elif register in _RANGES:
            self._set(register, word or WORD)
        else:
            raise UnprovableError(f"writes the control register {register.upper()}")

    def _set_middle(self, accumulator: str, word: Interval) -> None:
        old = self._get(accumulator)
        rest = (old >> 48 << 48) + old.wrapped(_LOW_WORD)
        self._set(accumulator, rest + (word.wrapped(_LOW_WORD) << 24))
        self.registers[f"{accumulator}1"] = word

    def _aligned(self, sources: tuple[str, ...]) -> Interval:
        """An operation's source or product, as an accumulator would hold it."""
        match sources:
            case (first, second):
                return self._get(first) * self._get(second) << 1
            case ("a" | "b" as other,):
                return self._get(other)
            case ("x" | "y" as pair,):
                return (self._get(f"{pair}1") << 24) + self._get(f"{pair}0").wrapped(_LOW_WORD)
            case (register,):
                return self._get(register) << 24
        return _ZERO

    def _operate(self, operation: Operation) -> None:
        name, accumulator, sources = operation
        old, source = self._get(accumulator), self._aligned(sources)
        if name == "tfr":
            self._set(accumulator, source)
            return
        self.flags = None
        if name == "cmp":
            if (old - source).within(ACCUMULATOR):
                self.flags = _Comparison(old, source, accumulator)
        elif name == "and":
            self._set_middle(accumulator, _masked(self._get(f"{accumulator}1"), source >> 24))
        elif name in _ARITHMETIC:
            new = _ARITHMETIC[name](old, source)
            if name != "tst":
                self._set(accumulator, new)
            if new.within(ACCUMULATOR):
                self.flags = _Comparison(new, _ZERO, accumulator)
        elif name != "cmpm":
            self._set(accumulator, ACCUMULATOR)

    def _transfer(self, does: Instruction) -> None:
        """Tcc. After a comparison with its source it is a clamp, and bounds the accumulator."""
        assert does.condition
        taken, passed = (self.given(does.condition, holds, WORD) for holds in (True, False))
        if taken:
            taken.execute(replace(does, kind="move"))
        either = taken | passed if taken and passed else taken or passed
        assert either
        self.registers = either.registers
        if self.flags and self.flags.holder == does.result:
            self.flags = self.flags._replace(holder=None)


def _joined(first: dict[_Key, Interval], second: dict[_Key, Interval]) -> dict[_Key, Interval]:
    return {
        key: known if known is second[key] else known | second[key]
        for key, known in first.items()
        if key in second
    }


def _stepped(pointer: Interval, step: Interval, modifier: Interval) -> Interval:
    """A pointer after a linear or a modulo step. One that is not within its ring is lost."""
    if modifier == LINEAR:
        return (pointer + step).wrapped(POINTER)
    if not (last := modifier.value) or last >= 0x8000:
        return POINTER
    base = pointer.low >> last.bit_length() << last.bit_length()
    ring = Interval(base, base + last)
    if pointer.within(ring) and abs(step).high <= last:
        return (pointer + step).wrapped(ring)
    return POINTER


def _masked(first: Interval, second: Interval) -> Interval:
    if first.value is not None and second.value is not None:
        return Interval.of(first.value & second.value)
    limits = [each.high for each in (first, second) if each.low >= 0]
    return Interval(0, min(limits)) if limits else WORD
