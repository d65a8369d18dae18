"""The picture of the limiter's gain reduction over time."""

from typing import TYPE_CHECKING

from earsmith.analysis.limiting import Limiting
from earsmith.io.plotting import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(limiting: Limiting) -> "Figure":
    figure, (axes,) = new_figure(size_inches=(11, 1.8))
    axes.stairs(limiting.reduction_db, [0, *limiting.times_s], fill=True)
    axes.set(xlabel="Time (s)", xlim=(0, limiting.times_s[-1]), ylabel="Limiting\n(dB)")
    return figure
