"""The integer simulator: operators, stages, and the pipelines that they are wired into.

`Q15` and `Q31` are imported on first use: they need numba, and every command imports this package.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from earsmith.fixedpoint.q import Q15, Q31

__all__ = ["Q15", "Q31"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("earsmith.fixedpoint.q"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
