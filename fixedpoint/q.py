"""Q15 and Q31: fractions from -1 up to 1, with saturating arithmetic. `ha_q.h` mirrors them.

Every operator takes the exact result, floors it once and saturates it once.

Each is written once, as a method that Python runs and that numba compiles into kernels. Only the
way in (`_operand`) and the way out (`saturate`) have a second form, at the end of this file.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np
from numba import extending, types
from numba.core.imputils import lower_constant
from numpy.typing import ArrayLike

from earsmith.fixedpoint.errors import EarsmithError


class QFormat:
    """A signed word whose bits, but for the sign, are all fractional: -1 is `MIN`.

    Operands are raw words. Integers give an `int`; arrays broadcast, and give an array of `dtype`.
    Kernels can call every method but `from_float` and `to_float`, on single integers.
    An operand that is not an integer from `MIN` to `MAX` raises `EarsmithError`.
    """

    def __init__(self, dtype: type[np.signedinteger]) -> None:
        word = np.iinfo(dtype)
        self.dtype = dtype
        self.fraction_bits = word.bits - 1
        self.MIN, self.MAX = word.min, word.max

    def __repr__(self) -> str:
        return f"Q{self.fraction_bits}"

    def from_float(self, x: ArrayLike) -> Any:
        """The word nearest to `x`, with ties upwards. It saturates, so 1.0 gives `MAX`."""
        values = np.asarray(x)
        if values.dtype.kind not in "iuf":
            raise EarsmithError(f"{self}.from_float takes real numbers, not {_describe(values)}")
        if np.isnan(values).any():
            raise EarsmithError(f"{self} has no word for NaN; remove or replace it first")
        # Adding one half as a float would round some values just under a tie up to it.
        halves = np.floor(np.clip(values.astype(np.float64), -1, 1) * (2 << self.fraction_bits))
        return self.saturate((halves.astype(np.int64) + 1) >> 1)

    def to_float(self, x: ArrayLike) -> Any:
        """The exact value of the word `x`, as a `float` or an array of float64."""
        return self._operand(x) / (1 << self.fraction_bits)

    def from_q31(self, x: ArrayLike) -> Any:
        """The Q31 word `x` in this format, floored."""
        return self.saturate(Q31._operand(x) >> (31 - self.fraction_bits))

    def to_q31(self, x: ArrayLike) -> Any:
        """The word `x` in Q31, which is exact."""
        return Q31.saturate(self._operand(x) << (31 - self.fraction_bits))

    def add(self, a: ArrayLike, b: ArrayLike) -> Any:
        """a + b, saturated."""
        return self.saturate(self._operand(a) + self._operand(b))

    def sub(self, a: ArrayLike, b: ArrayLike) -> Any:
        """a - b, saturated."""
        return self.saturate(self._operand(a) - self._operand(b))

    def neg(self, x: ArrayLike) -> Any:
        """-x. `MIN` gives `MAX`."""
        return self.saturate(-self._operand(x))

    def abs(self, x: ArrayLike) -> Any:
        """|x|. `MIN` gives `MAX`."""
        return self.saturate(abs(self._operand(x)))

    def mul(self, a: ArrayLike, b: ArrayLike) -> Any:
        """a b, floored. Only `MIN` times `MIN` saturates."""
        return self.saturate((self._operand(a) * self._operand(b)) >> self.fraction_bits)

    def mac(self, sum_q31: ArrayLike, a: ArrayLike, b: ArrayLike) -> Any:
        """sum_q31 + a b, floored and saturated. The sum and the result are Q31 in both formats.

        A product of Q15 words therefore loses nothing, and `Q15.from_q31` floors their sum once.
        """
        a_q31 = self._operand(a) << (31 - self.fraction_bits)
        product_q31 = (a_q31 * self._operand(b)) >> self.fraction_bits
        return Q31.saturate(Q31._operand(sum_q31) + product_q31)

    def saturate(self, x: ArrayLike) -> Any:
        """Any integer, clamped to `MIN`...`MAX`."""
        values = self._integers(x)
        if isinstance(values, int):
            return min(max(values, self.MIN), self.MAX)
        # Unlike any integer type, float64 keeps the order of both int64 and uint64.
        return np.clip(values.astype(np.float64), self.MIN, self.MAX).astype(self.dtype)

    def _operand(self, x: ArrayLike) -> Any:
        """Words of this format as an `int` or as int64, in which no operator can overflow."""
        values = self._integers(x)
        single = isinstance(values, int)
        for end in [values] if single else [values.min(initial=0), values.max(initial=0)]:
            if not self.MIN <= int(end) <= self.MAX:
                raise EarsmithError(self._out_of_range(str(end)))
        return values if single else values.astype(np.int64)

    def _integers(self, x: ArrayLike) -> Any:
        if type(x) is int:
            return x
        values = np.asarray(x)
        if values.size and values.dtype.kind not in "iu":
            raise EarsmithError(self._not_integer(_describe(values)))
        return values if values.ndim else int(values)

    def _out_of_range(self, what: str) -> str:
        return (
            f"{what} is outside {self}'s range of {self.MIN} to {self.MAX}; "
            f"scale it down, or clamp it with {self}.saturate"
        )

    def _not_integer(self, what: str) -> str:
        return f"{self} takes integers, not {what}; convert fractions with {self}.from_float"


def _describe(values: np.ndarray[Any, Any]) -> str:
    return f"an array of {values.dtype}" if values.ndim else repr(values.item())


Q15 = QFormat(np.int16)
Q31 = QFormat(np.int32)


class _FormatType(types.Dummy):
    """A format as numba sees it: a type with no data, so that its limits compile to constants."""

    def __init__(self, q: QFormat) -> None:
        super().__init__(repr(q))
        self.q = q


extending.register_model(_FormatType)(extending.models.OpaqueModel)
extending.typeof_impl.register(QFormat, lambda q, _: _FormatType(q))
lower_constant(_FormatType)(lambda context, *_: context.get_dummy_value())  # type: ignore[no-untyped-call]

# `strict` would demand that a function and its chooser have the same annotations.
_OPTIONS: dict[str, Any] = {"strict": False, "jit_options": {"forceinline": True}}


def _in_kernels(name: str, choose: Callable[..., Callable[..., object]]) -> None:
    """Give kernels a method. `choose` gets the types of a call, and returns what to compile."""
    extending.overload_method(_FormatType, name, **_OPTIONS)(choose)


def _share_method(name: str) -> None:
    method = getattr(QFormat, name)
    _in_kernels(name, wraps(method)(lambda *_, **__: method))


def _share_constant(name: str) -> None:
    def choose(self: _FormatType) -> Callable[..., int]:
        value: int = getattr(self.q, name)
        return lambda self: value

    extending.overload_attribute(_FormatType, name, **_OPTIONS)(choose)


def _kernel_saturate(self: _FormatType, x: types.Type) -> Callable[..., object]:
    if not isinstance(x, types.Integer):
        raise EarsmithError(self.q._not_integer(str(x)))
    return lambda self, x: np.int64(min(max(x, self.MIN), self.MAX))


def _kernel_operand(self: _FormatType, x: types.Type) -> Callable[..., object]:
    refusal = self.q._out_of_range("an operand")

    def operand(self: QFormat, x: int) -> Any:
        word = self.saturate(x)
        if word != x:
            raise EarsmithError(refusal)
        return word

    return operand


_in_kernels("saturate", _kernel_saturate)
_in_kernels("_operand", _kernel_operand)
for _name in ("from_q31", "to_q31", "add", "sub", "neg", "abs", "mul", "mac"):
    _share_method(_name)
for _name in ("MIN", "MAX", "fraction_bits"):
    _share_constant(_name)
