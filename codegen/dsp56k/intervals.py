"""Arithmetic on integers of which only the least and the greatest possible value are known."""

from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class Interval:
    """Both ends are included."""

    low: int
    high: int

    @classmethod
    def of(cls, value: int) -> Self:
        return cls(value, value)

    @classmethod
    def signed(cls, bits: int) -> Self:
        return cls(-(1 << bits - 1), (1 << bits - 1) - 1)

    @property
    def value(self) -> int | None:
        """The one value that it holds, if that is all."""
        return self.low if self.low == self.high else None

    def within(self, other: "Interval") -> bool:
        return other.low <= self.low and self.high <= other.high

    def wrapped(self, register: "Interval") -> "Interval":
        """What a register with that range keeps of it, in two's complement."""
        if self.within(register):
            return self
        size = register.high - register.low + 1
        turned = self - Interval.of((self.low - register.low) // size * size)
        return turned if turned.within(register) else register

    def clamped(self, limits: "Interval") -> "Interval":
        return Interval(*(min(max(end, limits.low), limits.high) for end in (self.low, self.high)))

    def __or__(self, other: "Interval") -> "Interval":
        """The least interval that holds both."""
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def __neg__(self) -> "Interval":
        return Interval(-self.high, -self.low)

    def __abs__(self) -> "Interval":
        return Interval(max(self.low, -self.high, 0), max(self.high, -self.low))

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Interval") -> "Interval":
        return Interval(self.low - other.high, self.high - other.low)

    def __mul__(self, other: "Interval") -> "Interval":
        corners = [x * y for x in (self.low, self.high) for y in (other.low, other.high)]
        return Interval(min(corners), max(corners))

    def __lshift__(self, bits: int) -> "Interval":
        return Interval(self.low << bits, self.high << bits)

    def __rshift__(self, bits: int) -> "Interval":
        return Interval(self.low >> bits, self.high >> bits)
