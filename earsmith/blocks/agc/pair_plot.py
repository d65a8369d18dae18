"""The picture of both ears' fittings, one above the other and on the same scales."""

from typing import TYPE_CHECKING

from earsmith.blocks.agc.fit_plot import add_legend, draw_fit, fit_figure
from earsmith.blocks.agc.pair import PairFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(pair: PairFit) -> "Figure":
    first = pair.ears["left"].fitting
    title = f"Both ears, {first.prescription.name}"
    figure, rows = fit_figure(title, len(pair.ears), bool(first.audiogram))
    for panels, (ear, fit) in zip(rows, pair.ears.items(), strict=True):
        curves = fit.frequencies_hz, fit.target_db, fit.achieved_db
        draw_fit(panels, *curves, fit.fitting.audiogram, fit.fitting.prescription.table)
        for axes in panels[-2:]:
            axes.set_title(f"{axes.get_title()}, {ear} ear")
    for column in zip(*rows, strict=True):
        ends = [end for axes in column for end in axes.get_ylim()]
        for axes in column:
            axes.set_ybound(min(ends), max(ends))
    add_legend(figure, rows[0])
    return figure
