"""What is known of a 32-bit word without knowing the data: a range, and its lowest bits.

Every function gives a value that holds each result that the operands allow. One object always
stands for one number at run time, wherever it is copied to, so what a comparison shows of a
register holds for its copies too. A function therefore gives a new object for a new number.
"""

from typing import TypeAlias

WORD = 1 << 32
_SIGN = 1 << 31

Limits: TypeAlias = tuple[int, int]


class Value:
    """One of `low`, `low + step` and so on to `high`, modulo 2^32. `step` is a power of two.

    It may also be known to lie `offset` above another value, its `origin`. That is how a pointer
    is seen to reach the end of an array whose place is not known exactly.
    """

    __slots__ = ("high", "low", "offset", "origin", "step")

    def __init__(self, low: int = 0, high: int = WORD - 1, step: int = 1) -> None:
        span = high - low
        if span == 0 or step >= WORD:
            span, step = 0, WORD
        elif span >= WORD - step:
            low, span = low % step, WORD - step
        self.low: int = low % WORD
        self.high: int = self.low + span
        self.step: int = step
        self.origin: Value | None = None
        self.offset = 0

    def __repr__(self) -> str:
        return f"Value({self.low:#x}, {self.high:#x}, {self.step:#x})"

    def __contains__(self, number: int) -> bool:
        distance = (number - self.low) % WORD
        return distance <= self.high - self.low and distance % self.step == 0

    @property
    def known(self) -> bool:
        return self.low == self.high

    @property
    def shape(self) -> tuple[int, int, int]:
        """`Value(*shape)` is another number of which the same is known."""
        return self.low, self.high, self.step

    @property
    def members(self) -> range:
        return range(self.low, self.high + 1, self.step)

    def placed(self, other: "Value", distance: int = 0) -> "Value":
        """Note of a new value that it lies `distance` above `other`. A constant needs no origin."""
        if not self.known:
            self.origin, self.offset = other.origin or other, (other.offset + distance) % WORD
        return self

    def distance_from(self, other: "Value") -> int | None:
        related = (self.origin or self) is (other.origin or other)
        return self.offset - other.offset if related else None

    def limits(self, signed: bool = False) -> Limits:
        """The least and the greatest member, read as signed or unsigned numbers."""
        least = -_SIGN if signed else 0
        low = self.low - WORD if signed and self.low >= _SIGN else self.low
        if (high := low + self.high - self.low) < least + WORD:
            return low, high
        low = least + self.low % self.step
        return low, low + WORD - self.step

    def within(self, low: int, high: int, signed: bool) -> "Value | None":
        """The same number, now that it is known to lie in these limits. None if it cannot."""
        least, most = self.limits(signed)
        low, high = max(low, least), min(high, most)
        low, high = low + (least - low) % self.step, high - (high - least) % self.step
        if low > high:
            return None
        narrower = high - low < self.high - self.low
        return Value(low, high, self.step).placed(self) if narrower else self

    def without(self, number: int) -> "Value | None":
        """The same number, now that it is known to differ from `number`. None if it cannot."""
        low, high, step = self.shape
        if (number - low) % WORD == 0:
            return None if self.known else Value(low + step, high, step).placed(self)
        if (number - high) % WORD == 0:
            return Value(low, high - step, step).placed(self)
        return self


def constant(number: int) -> Value:
    return Value(number, number)


def of_width(bits: int, signed: bool) -> Value:
    low = -(1 << bits - 1) if signed else 0
    return Value(low, low + (1 << bits) - 1)


def either(a: Value, b: Value) -> Value:
    """What still holds where two paths meet."""
    if a is b or (a.known and b.known and a.low == b.low):
        return a
    hulls = []
    for signed in (False, True):
        (a_low, a_high), (b_low, b_high) = a.limits(signed), b.limits(signed)
        hulls.append((min(a_low, b_low), max(a_high, b_high)))
    low, high = min(hulls, key=lambda hull: hull[1] - hull[0])
    hull = Value(low, high, min(a.step, b.step, _lowest_bit(a.low - b.low)))
    return hull.placed(a) if a.distance_from(b) == 0 else hull


def add(a: Value, b: Value) -> Value:
    total = Value(a.low + b.low, a.high + b.high, min(a.step, b.step))
    if a.known == b.known:
        return total
    return total.placed(a, b.low) if b.known else total.placed(b, a.low)


def subtract(a: Value, b: Value) -> Value:
    if (distance := a.distance_from(b)) is not None:
        return constant(distance)
    difference = Value(a.low - b.high, a.high - b.low, min(a.step, b.step))
    return difference.placed(a, -b.low) if b.known and not a.known else difference


def multiply(a: Value, b: Value) -> Value:
    corners = [x * y for x in a.limits(signed=True) for y in b.limits(signed=True)]
    step = min(a.step * _lowest_bit(b.low), b.step * _lowest_bit(a.low), a.step * b.step)
    return Value(min(corners), max(corners), step)


def divide(a: Value, b: Value, signed: bool) -> Value:
    """Towards zero."""
    (low, high), (divisor, _) = a.limits(signed), b.limits(signed)
    if not b.known or divisor <= 0:
        return Value() if signed else Value(0, high)
    return Value(*(x // divisor if x >= 0 else -(-x // divisor) for x in (low, high)))


def invert(a: Value) -> Value:
    return Value(~a.high, ~a.low, a.step)


def bitwise_and(a: Value, b: Value) -> Value:
    for x, mask in ((a, b), (b, a)):
        if mask.known and mask.low < x.step:  # it keeps only bits that are known
            return constant(x.low & mask.low)
    step = max(min(x.step, _lowest_bit(x.low)) for x in (a, b))
    return Value(0, min(a.limits()[1], b.limits()[1]) & -step, step)


def bitwise_or(a: Value, b: Value) -> Value:
    return constant(a.low | b.low) if a.known and b.known else _as_wide_as(a, b)


def bitwise_xor(a: Value, b: Value) -> Value:
    return constant(a.low ^ b.low) if a.known and b.known else _as_wide_as(a, b)


def shift(kind: str, a: Value, count: Value) -> Value:
    """`kind` is the instruction's name. Only the lowest byte of `count` matters."""
    bits = count.low & 255
    if kind in ("lsr", "asr"):
        low, high = a.limits(signed=kind == "asr")
        if not count.known:
            return Value(min(low, 0), max(high, 0))
        return Value(low >> bits, high >> bits, max(a.step >> bits, 1))
    if kind == "lsl" and count.known:
        return Value(a.low << bits, a.high << bits, a.step << bits)
    if kind == "ror" and a.known and count.known:
        return constant((a.low * WORD + a.low) >> bits % 32)
    return Value()


def extend(a: Value, bits: int, signed: bool) -> Value:
    """Its lowest `bits` as a whole word."""
    least = -(1 << bits - 1) if signed else 0
    low = (a.low - least) % (1 << bits) + least
    if (high := low + a.high - a.low) >= least + (1 << bits):
        return of_width(bits, signed)
    return a if low % WORD == a.low else Value(low, high, a.step)


def saturate(a: Value, bits: int, signed: bool) -> Value:
    least, most = of_width(bits, signed).limits(signed)
    return Value(*(min(max(x, least), most) for x in a.limits(signed=True)))


def leading_zeros(a: Value) -> Value:
    low, high = a.limits()
    return Value(32 - high.bit_length(), 32 - low.bit_length())


def _as_wide_as(a: Value, b: Value) -> Value:
    return of_width(max(a.limits()[1], b.limits()[1]).bit_length(), signed=False)


def _lowest_bit(number: int) -> int:
    number |= WORD
    return number & -number
