"""What is known of a core at one place in its code, on all the paths that have led there."""

from dataclasses import dataclass
from typing import NamedTuple

from earsmith.codegen.cortex_m import values
from earsmith.codegen.cortex_m.values import WORD, Value, constant, either

_PAIRS = {"eq": "ne", "hs": "lo", "mi": "pl", "vs": "vc", "hi": "ls", "ge": "lt", "gt": "le"}
OPPOSITE = _PAIRS | {second: first for first, second in _PAIRS.items()}


class _Order(NamedTuple):
    """What a condition says after a comparison: one side is at least `gap` under the other."""

    left_is_lower: bool
    gap: int
    signed: bool


_ORDERS = {
    "lo": _Order(True, 1, signed=False),
    "ls": _Order(True, 0, signed=False),
    "hi": _Order(False, 1, signed=False),
    "hs": _Order(False, 0, signed=False),
    "lt": _Order(True, 1, signed=True),
    "le": _Order(True, 0, signed=True),
    "gt": _Order(False, 1, signed=True),
    "ge": _Order(False, 0, signed=True),
}


class Flags(NamedTuple):
    """The flags are kept as the numbers that set them, of which a branch then tells more."""

    result: Value  # gives N and Z
    compared: tuple[Value, Value] | None = None  # all four are those of this subtraction
    carry: bool | None = None  # C, if that is known and there was no subtraction
    holds: str = ""  # a condition that this path has found true


class Cell(NamedTuple):
    size: int
    value: Value  # of which the lowest `size` bytes are stored


@dataclass(slots=True)
class State:
    registers: list[Value]
    flags: Flags
    memory: dict[int, Cell]  # by address; nothing is known of any other RAM
    instructions: int = 0  # the most that any of the paths has run
    cycles: int = 0

    def copy(self) -> "State":
        registers, memory = self.registers.copy(), self.memory.copy()
        return State(registers, self.flags, memory, self.instructions, self.cycles)

    def join(self, other: "State") -> None:
        """Keep what holds for `other` too, and the greater costs."""
        pairs = zip(self.registers, other.registers, strict=True)
        self.registers = [a if a is b else either(a, b) for a, b in pairs]
        if self.memory != other.memory:
            self.memory = {
                address: a if a is b else Cell(a.size, either(a.value, b.value))
                for address, a in self.memory.items()
                if (b := other.memory.get(address)) and a.size == b.size
            }
        if (ours := self.flags) is not (theirs := other.flags):
            compared = None
            if ours.compared and theirs.compared:
                left, right = map(either, ours.compared, theirs.compared)
                compared = left, right
            carry = ours.carry if ours.carry == theirs.carry else None
            self.flags = Flags(either(ours.result, theirs.result), compared, carry)
        self.instructions = max(self.instructions, other.instructions)
        self.cycles = max(self.cycles, other.cycles)

    def forget(self, start: int, stop: int) -> None:
        """Something has been written to these addresses."""
        memory, near = self.memory, range(start - 3, stop)
        for address in near if len(near) < 16 else [each for each in memory if each in near]:
            if address in memory and address + memory[address].size > start:
                del memory[address]

    def narrow(self, old: Value, new: Value) -> None:
        """More has become known of a number, and so of its copies and of those counted from it."""
        if new is old or old.known:
            return
        origin, count = old.origin or old, len(new.members)

        def narrowed(value: Value) -> Value:
            if len(value.members) <= count:
                return value
            distance = value.offset - old.offset
            return values.add(new, constant(distance)) if distance else new

        self.registers = [narrowed(x) if (x.origin or x) is origin else x for x in self.registers]
        for address, (size, value) in self.memory.items():
            if (value.origin or value) is origin:
                self.memory[address] = Cell(size, narrowed(value))

    def fork(self, condition: str) -> tuple["State | None", "State | None"]:
        """The state if `condition` holds, and if it does not. None stands for what cannot be."""
        yes, no = (given(self.flags, each) for each in (condition, OPPOSITE[condition]))
        if not (yes and no):
            return (self, None) if yes else (None, self)
        return self.copy()._learn(yes), self._learn(no)

    def _learn(self, flags: Flags) -> "State":
        self.narrow(self.flags.result, flags.result)
        for old, new in zip(self.flags.compared or (), flags.compared or (), strict=True):
            self.narrow(old, new)
        self.flags = flags
        return self


def given(flags: Flags, condition: str) -> Flags | None:
    """The flags' numbers, narrowed to those for which `condition` holds. None if there are none."""
    if flags.holds == OPPOSITE[condition]:
        return None
    result: Value | None = flags.result
    compared = flags.compared
    if condition in ("eq", "ne"):
        result = _equal(flags.result, 0, condition == "eq")
        if compared and compared[1].known:
            if not (left := _equal(compared[0], compared[1].low, condition == "eq")):
                return None
            compared = left, compared[1]
    elif condition in ("mi", "pl"):
        low, high = (-WORD, -1) if condition == "mi" else (0, WORD)
        result = flags.result.within(low, high, signed=True)
    elif compared and condition in _ORDERS:
        if not (compared := _ordered(*compared, _ORDERS[condition])):
            return None
        difference = values.subtract(*compared)
        if len(difference.members) < len(flags.result.members):
            result = difference
    elif condition in ("hs", "lo") and flags.carry == (condition == "lo"):
        return None
    return Flags(result, compared, flags.carry, condition) if result else None


def _equal(value: Value, number: int, equal: bool) -> Value | None:
    if equal:
        return constant(number) if number in value else None
    return value.without(number)


def _ordered(left: Value, right: Value, order: _Order) -> tuple[Value, Value] | None:
    lower, upper = (left, right) if order.left_is_lower else (right, left)
    if (distance := upper.distance_from(lower)) is not None:
        ends = *lower.limits(order.signed), *upper.limits(order.signed)
        nearby = max(ends) - min(ends) < WORD // 2  # so that the distance has not wrapped round
        if nearby and constant(distance).limits(signed=True)[0] < order.gap:
            return None
    less = lower.within(-WORD, upper.limits(order.signed)[1] - order.gap, order.signed)
    more = upper.within(lower.limits(order.signed)[0] + order.gap, WORD, order.signed)
    if not (less and more):
        return None
    return (less, more) if order.left_is_lower else (more, less)
