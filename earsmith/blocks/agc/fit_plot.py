"""The picture of a fitting: target against achieved gain, beside the audiogram."""

from collections.abc import Mapping
from itertools import cycle
from textwrap import fill
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from earsmith.audiology.audiogram import Audiogram
from earsmith.audiology.readers.cells import HIGHEST_DB_HL, LOWEST_DB_HL
from earsmith.audiology.readers.gain_table import GainTable
from earsmith.blocks.agc.fit import Fit
from earsmith.io.plotting import PALETTE, frequency_axis, literal, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot(fit: Fit) -> "Figure":
    curves = fit.frequencies_hz, fit.target_db, fit.achieved_db
    return plot_fit(fit.title, *curves, fit.fitting.audiogram, fit.fitting.prescription.table)


def plot_fit(
    title: str,
    frequencies_hz: ArrayLike,
    target_db: Mapping[int, ArrayLike] | Mapping[float, ArrayLike],
    achieved_db: Mapping[int, ArrayLike] | Mapping[float, ArrayLike],
    audiogram: Audiogram | None = None,
    table: GainTable | None = None,
) -> "Figure":
    """Gains by speech level in dB SPL, and their differences from the target."""
    figure, (panels,) = fit_figure(title, 1, bool(audiogram))
    draw_fit(panels, frequencies_hz, target_db, achieved_db, audiogram, table)
    add_legend(figure, panels)
    return figure


def fit_figure(title: str, rows: int, has_audiogram: bool) -> "tuple[Figure, list[list[Axes]]]":
    """A row of panels for each ear."""
    columns, width = (3, 13) if has_audiogram else (2, 9)
    figure, panels = new_figure(title, rows, columns, size_inches=(width, 0.8 + 3.8 * rows))
    return figure, [panels[row * columns :][:columns] for row in range(rows)]


def draw_fit(
    panels: "list[Axes]",
    frequencies_hz: ArrayLike,
    target_db: Mapping[int, ArrayLike] | Mapping[float, ArrayLike],
    achieved_db: Mapping[int, ArrayLike] | Mapping[float, ArrayLike],
    audiogram: Audiogram | None,
    table: GainTable | None,
) -> None:
    gains, errors = panels[-2:]
    hz = np.asarray(frequencies_hz, float)
    achieved_by_level = dict[float, ArrayLike](achieved_db.items())
    for (level, target), colour in zip(target_db.items(), cycle(PALETTE)):
        achieved = np.asarray(achieved_by_level[level], float)
        gains.plot(hz, target, "--", color=colour, label=f"target, {level:g} dB SPL speech")
        gains.plot(hz, achieved, color=colour, label=f"achieved, {level:g} dB SPL speech")
        errors.plot(hz, achieved - np.asarray(target, float), color=colour)
    gains.set(title="Gain", ylabel="Insertion gain (dB)")
    errors.set(title="Error", ylabel="Achieved less target (dB)")
    errors.axhline(0, color="0.4", linewidth=0.8, zorder=1)
    reach_db = max(5, *np.abs(errors.get_ylim()))
    errors.set_ylim(-reach_db, reach_db)
    if audiogram:
        _draw_audiogram(panels[0], audiogram)
    for axes in panels:
        frequency_axis(axes)
    for axes, read in ((panels[0], audiogram), (gains, table)):
        if read and read.source.passed_over:
            note = fill(f"Passed over: {'; '.join(read.source.passed_over)}", 72)
            axes.annotate(
                note,
                (0.5, 0),
                (0, -6),
                ha="center",
                va="top",
                size="small",
                xycoords=axes.xaxis.label,
                textcoords="offset points",
            )


def add_legend(figure: "Figure", panels: "list[Axes]") -> None:
    """A column for each level of speech, with its target and its achieved gain."""
    lines, texts = panels[-2].get_legend_handles_labels()
    figure.legend(lines, texts, loc="outside lower center", ncols=len(lines) // 2, frameon=False)


def _draw_audiogram(axes: "Axes", audiogram: Audiogram) -> None:
    losses = audiogram.measured_db_hl()
    heard = [hz not in audiogram.no_response for hz in losses]
    style = "x-" if audiogram.ear == "left" else "o-"  # as audiologists mark the ears
    axes.plot(
        list(losses),
        list(losses.values()),
        style,
        color="black",
        markevery=heard,
        label="threshold",
    )
    if masked := audiogram.masked:
        axes.plot(masked, audiogram.loss_at(masked), "ks", ms=11, fillstyle="none", label="masked")
    if len(audiogram.no_response):
        unheard = audiogram.no_response
        axes.plot(unheard, audiogram.loss_at(unheard), "kv", fillstyle="none", label="no response")
    if discomfort := audiogram.measured_discomfort_db_hl():
        axes.plot(
            list(discomfort), list(discomfort.values()), "s:", color=PALETTE[3], label="discomfort"
        )
    axes.set(
        title=literal(audiogram.heading),
        ylabel="Hearing level (dB HL)",
        ylim=(HIGHEST_DB_HL + 5, LOWEST_DB_HL - 5),
    )
    axes.legend(frameon=False)
