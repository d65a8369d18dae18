"""Checking the shapes of tables. No kernel, in any language, checks an index as it runs."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earsmith.fixedpoint.errors import ShapeError

ANY = None  # a size of 1 or more

Size: TypeAlias = int | None
Shape: TypeAlias = tuple[Size, ...]


def as_array(what: str, values: ArrayLike) -> NDArray[Any]:
    """`values`, unless they are ragged, empty, or anything but finite numbers."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ShapeError(f"the rows of {what} differ in length; make them all alike") from None
    if not array.size:
        raise ShapeError(f"{what} is empty; give it its values")
    if not np.issubdtype(array.dtype, np.number) or not np.isfinite(array).all():
        raise ShapeError(f"{what} must hold finite numbers only")
    return array


def shaped(what: str, values: ArrayLike, shape: Shape) -> NDArray[Any]:
    """`values` as an array, provided that it has this shape."""
    array = as_array(what, values)
    sizes = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(wanted not in (ANY, found) for wanted, found in sizes):
        raise ShapeError(f"{what} must be {_in_words(shape)}, not {_in_words(array.shape)}")
    return array


def require_within(what: str, low: int, high: int, allowed: range) -> None:
    """For values that pick a row or an element of something else."""
    if low < allowed.start or high >= allowed.stop:
        raise ShapeError(
            f"{what} must stay within {allowed.start} to {allowed.stop - 1}, but can reach "
            f"{low if low < allowed.start else high}"
        )


def _in_words(shape: Shape) -> str:
    nouns = [*["table"] * len(shape), "row", "number"][-len(shape) :]
    parts = [
        f"{noun}s" if size is ANY else f"{size} {noun}{'s' * (size != 1)}"
        for size, noun in zip(shape, nouns, strict=False)
    ]
    return "a list of numbers" if shape == (ANY,) else " of ".join(parts) or "a bare number"
