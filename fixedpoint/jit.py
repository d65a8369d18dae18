"""Compiling kernels with numba, and keeping them for the next process."""

import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, serialize
from numba.core.compiler import CompileResult
from numba.core.dispatcher import Dispatcher

from earsmith.fixedpoint import cache
from earsmith.fixedpoint.interpreted import Interpreted

Function = TypeVar("Function", bound=Callable[..., object])

_DISABLED = numba.config.DISABLE_JIT  # type: ignore[attr-defined]
# The files whose code is compiled into kernels, besides each kernel's own.
_CALLEES = cache.digest(
    b"".join(Path(__file__).with_name(name).read_bytes() for name in ("jit.py", "ops.py", "q.py"))
)


def operator(function: Function) -> Function:
    """Mark a small function that is compiled into the kernels that call it."""
    if _DISABLED:
        return cast(Function, Interpreted(function))
    return cast(Function, numba.njit(function, forceinline=True, error_model="numpy"))


def kernel(function: Function) -> Function:
    """Mark a function that is compiled on first use and kept on disk.

    With NUMBA_DISABLE_JIT=1 it runs as Python instead, and gives the same bits.
    """
    if _DISABLED:
        return cast(Function, Interpreted(function))
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


class _KernelCache(caching.NullCache):
    """In place of numba's own, which fails with nowhere to write, and runs damaged machine code."""

    def __init__(self, function: Callable[..., object]) -> None:
        source = Path(inspect.getfile(function))
        self._function = function
        self._name = function.__name__
        try:
            self._origin: str | None = f"{source} {cache.digest(source.read_bytes())}"
        except OSError:  # it was typed at a prompt, so nothing would tell one version from another
            self._origin = None

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        key = self._key(sig, target_context.codegen())
        if not (path := cache.find(cache.cache_folder() / "kernels", key)):
            return None
        try:
            parts = pickle.loads(path.read_bytes())
        except OSError:  # the cache may be deleted at any time
            return None
        return CompileResult._rebuild(target_context, *parts)  # type: ignore[no-untyped-call]

    def save_overload(self, sig: Any, cres: Any) -> None:
        if self._origin is None or cres.library.has_dynamic_globals:
            return
        folder = cache.cache_folder() / "kernels"
        with suppress(OSError), cache.workspace(folder) as work:
            made = work / f"{self._name}.nbc"
            made.write_bytes(serialize.dumps(cres._reduce()))  # type: ignore[no-untyped-call]
            cache.keep(folder, self._key(sig, cres.codegen), made)

    def _key(self, signature: Any, codegen: Any) -> str:
        tools = sys.version, numba.__version__, codegen.magic_tuple()
        code = self._origin, self._name, _CALLEES, _frozen(self._function, [], set())
        return cache.digest(repr((code, signature, tools)).encode())


def _frozen(value: Any, names: list[str], seen: set[int]) -> object:
    """What numba compiles into a function from outside it: constants, closures and callees.

    Of a module, that is the attributes among `names`.
    """
    value = value.py_func if isinstance(value, Dispatcher) else value
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, cache.digest(value.tobytes())
    if isinstance(value, tuple):
        return [_frozen(each, names, seen) for each in value]
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _frozen(value.co_consts, names, seen)
    if isinstance(value, FunctionType | ModuleType) and id(value) not in seen:
        seen = seen | {id(value)}
        if isinstance(value, ModuleType):
            scope = {} if value.__name__ in ("numpy", "numba") else vars(value)
            return [_frozen(scope.get(name), names, seen) for name in names]
        names = _names_in(value.__code__)
        cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
        used = tuple(value.__globals__.get(name) for name in names)
        return _frozen((value.__code__, value.__defaults__, cells, used), names, seen)
    return value if isinstance(value, Number | str | bytes | np.generic) else None


def _names_in(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]
