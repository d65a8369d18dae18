"""Compiling kernels with numba, and keeping them for the next process."""

import inspect
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, serialize
from numba.core.compiler import CompileResult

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
        return cache.digest(repr((self._origin, self._name, _CALLEES, signature, tools)).encode())
