"""The stable gain, drawn beside the gain that a fitting asks for."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from earsmith.blocks.feedback.stable_gain import StableGain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROOM_DB = 35  # above the gains: where a path is weaker than that, it is of no concern


def add_stable_gains(figure: "Figure", by_ear: Sequence[StableGain]) -> None:
    """To the picture of a fitting, which has a panel of gains for each ear."""
    panels = [axes for axes in figure.axes if axes.get_ylabel().startswith("Insertion gain")]
    for axes, stable in zip(panels, by_ear, strict=True):
        draw_stable_gain(axes, stable)


def draw_stable_gain(axes: "Axes", stable: StableGain) -> None:
    """On axes that already show gain against frequency."""
    least_db, most_db = axes.get_ylim()
    cancelled = "with the canceller" if stable.has_canceller else "if [feedback] is added"
    hz = stable.frequencies_hz
    lines = axes.plot(hz, stable.with_db, color="black", label=f"stable {cancelled}")
    lines += axes.plot(hz, stable.without_db, color="0.6", label="stable without the canceller")
    least_db = min(least_db, float(stable.without_db.min()), float(stable.with_db.min()))
    axes.set_ylim(least_db - 15, most_db + _ROOM_DB)
    axes.set_xlim(right=max(axes.get_xlim()[1], hz[-1]))
    axes.legend(handles=lines, frameon=False, fontsize="small", loc="lower right")
