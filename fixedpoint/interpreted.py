"""Running kernels as plain Python, under NUMBA_DISABLE_JIT=1, with the same bits as compiled.

numba widens every integer to 64 bits before it computes, and narrows only where it stores or casts.
NumPy keeps the sum of two int16 scalars in 16 bits. So a kernel's own code is run here on arrays
whose elements come out as Python's integers, with an `np` that makes more such arrays.
"""

from collections.abc import Callable
from functools import cache, update_wrapper
from types import FunctionType
from typing import Any

import numpy as np


class Interpreted:
    """A kernel or an operator. Its lines are its own, so a debugger stops at them."""

    def __init__(self, function: Callable[..., object]) -> None:
        update_wrapper(self, function)
        self._function = function
        self._body: FunctionType | None = None

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        named = {name: _wide(value) for name, value in named.items()}
        return _plain(self.body()(*_wide(arguments), **named))

    def body(self) -> FunctionType:
        """The function with its globals widened. As in numba, they are read at the first call."""
        if self._body is None:
            own, names = self._function, dict(self._function.__globals__)
            self._body = FunctionType(own.__code__, names, None, own.__defaults__, own.__closure__)
            names.update({name: _wide(value) for name, value in names.items()})
        return self._body


class _WideArray(np.ndarray[Any, Any]):
    """A view of an array of integers."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return int(found) if isinstance(found, np.integer) else found

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, np.asarray(value).astype(self.dtype))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        operands = (np.int64(x) if type(x) is int else x for x in _plain(inputs))
        named = {name: _plain(value) for name, value in options.items()}
        return _wide(getattr(ufunc, method)(*operands, **named))


@cache
class _Cast:
    """Stands for a type such as `np.int16`, both as a dtype and as the cast that wraps."""

    def __init__(self, kind: type[np.integer[Any]]) -> None:
        self.dtype = np.dtype(kind)
        self._span = range(np.iinfo(kind).min, np.iinfo(kind).max + 1)

    def __call__(self, value: Any) -> Any:
        if type(value) is int and value in self._span:
            return value
        return _wide(np.asarray(value).astype(self.dtype)[()])


class _WideNumpy:
    def __getattr__(self, name: str) -> Any:
        found = getattr(np, name)
        if isinstance(found, type):
            return _Cast(found) if issubclass(found, np.integer) else found
        if callable(found):
            return lambda *arguments, **named: _wide(found(*arguments, **named))
        return found


def _wide(value: Any) -> Any:
    if value is np:
        return _WideNumpy()
    if isinstance(value, Interpreted):
        return value.body()
    if isinstance(value, np.integer):
        return int(value)
    if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
        return value.view(_WideArray)
    return _each(_wide, value)


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, _WideArray) else _each(_plain, value)


def _each(convert: Callable[[Any], Any], value: Any) -> Any:
    """A tuple, named or not, with its items converted. Anything else stays as it is."""
    if type(value) is tuple:
        return tuple(map(convert, value))
    is_named = isinstance(value, tuple) and hasattr(value, "_make")
    return value._make(map(convert, value)) if is_named else value
