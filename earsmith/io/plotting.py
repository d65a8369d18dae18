"""Figures in one style. matplotlib is slow to load, so it is imported here, late."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.files import StrPath, atomic_write, refuse_overwrite

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct with each common colour blindness. Yellow, the
# faintest on white, comes last.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
FORMATS = ("png", "svg", "pdf")
DOTS_PER_INCH = 150
CONTROLS_TO_SPACES = dict.fromkeys(range(32), " ")  # SVG cannot hold them
_TICKS_HZ = (125, 250, 500, 1000, 2000, 4000, 8000, 16000)


class Plotted:
    """A result that has a picture. The module of its own name plus `_plot` draws it, with `plot`.

    That module imports the result, and is loaded only when the picture is asked for.
    """

    def figure(self) -> "Figure":
        figure: Figure = import_module(f"{type(self).__module__}_plot").plot(self)
        return figure


def survive_an_inherited_backend() -> None:
    """Call this before importing matplotlib, which fails if MPLBACKEND names a backend it lacks.

    A notebook hands that variable to every program that it starts. Our figures need no backend.
    """
    if "matplotlib" in sys.modules or not (backend := os.environ.get("MPLBACKEND")):
        return
    del os.environ["MPLBACKEND"]
    try:
        import matplotlib as mpl
    finally:
        os.environ["MPLBACKEND"] = backend
    with suppress(ValueError):
        mpl.rcParams["backend"] = backend


def new_figure(
    title: str = "",
    rows: int = 1,
    columns: int = 1,
    *,
    size_inches: tuple[float, float] = (8.0, 4.5),
    **subplots: Any,
) -> "tuple[Figure, list[Axes]]":
    """A figure that pyplot knows nothing of, and its axes row by row.

    `subplots` goes to `Figure.subplots`: `sharex`, `height_ratios` and the like.
    """
    survive_an_inherited_backend()
    from matplotlib.figure import Figure

    figure = Figure(figsize=size_inches, layout="constrained")
    if title:
        figure.suptitle(literal(title))
    panels = list(figure.subplots(rows, columns, squeeze=False, **subplots).flat)
    return figure, list(map(styled, panels))


def styled(axes: "Axes") -> "Axes":
    axes.set_prop_cycle(color=PALETTE)
    axes.set_axisbelow(True)
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def frequency_axis(axes: "Axes") -> None:
    """Make the horizontal axis one of octaves. Call it after drawing."""
    axes.set(xscale="log", xlabel="Frequency (Hz)")
    low_hz, high_hz = axes.get_xlim()
    ticks = [hz for hz in _TICKS_HZ if low_hz <= hz <= high_hz]
    axes.set_xticks(ticks, [str(hz) for hz in ticks])
    axes.minorticks_off()


def at_least(axes: "Axes", span: float) -> None:
    """Widen the vertical axis to `span`, so that a flat line looks flat."""
    low, high = axes.get_ylim()
    spare = max(span - (high - low), 0) / 2
    axes.set_ylim(low - spare, high + spare)


def shortened(text: str, most: int = 40) -> str:
    """`literal`, and cut in the middle if it is so long that it would squeeze the plot."""
    text = text.translate(CONTROLS_TO_SPACES)
    return literal(text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}")


def literal(text: str) -> str:
    """A user's text for a title or a label, where dollar signs would otherwise start a formula."""
    return text.replace("$", r"\$")


def figure_format(path: StrPath) -> str:
    """The format that the suffix of `path` asks for. Call it before long work, to refuse early."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise EarsmithError(f"cannot save a plot as {path}; end the name in .png, .svg or .pdf")
    return suffix


def check_picture(path: StrPath, inputs: Iterable[StrPath | None]) -> None:
    """Refuse, before any work, a plot that cannot be saved or that would replace an input."""
    figure_format(path)
    refuse_overwrite(path, filter(None, inputs))


def save_figure(figure: "Figure", path: StrPath) -> None:
    """Write `figure` atomically, as PNG, SVG or PDF by the suffix of `path`."""
    kind = figure_format(path)
    with atomic_write(path) as temporary:
        write_figure(figure, temporary, kind)


def write_figure(figure: "Figure", file: Path | BinaryIO, kind: str) -> None:
    """Never through LaTeX, whatever a matplotlibrc asks: it would take users' text for commands."""
    from matplotlib import rc_context
    from matplotlib.text import Text

    with rc_context({"text.usetex": False}):
        for text in figure.findobj(Text):
            text.set_usetex(False)
        figure.savefig(file, format=kind, dpi=DOTS_PER_INCH)
