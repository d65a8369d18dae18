"""The picture of a fitting: target against achieved gain, beside the audiogram."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from earsmith.fitting.audiogram import HIGHEST_DB_HL, LOWEST_DB_HL, Audiogram
from earsmith.fitting.readers.gain_table import GainTable
from earsmith.plotting import PALETTE, frequency_axis, literal, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def plot_fit(
    title: str,
    frequencies_hz: ArrayLike,
    target_db: Mapping[int, ArrayLike] | Mapping[float, ArrayLike],
    achieved_db: Mapping[int, ArrayLike] | Mapping[float, ArrayLike],
    audiogram: Audiogram | None = None,
    table: GainTable | None = None,
) -> "Figure":
    """Gains by speech level in dB SPL, and their differences from the target."""
    figure, panels = new_figure(
        title, columns=3 if audiogram else 2, size_inches=(13 if audiogram else 9, 4.6)
    )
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
    figure.legend(
        *gains.get_legend_handles_labels(),
        loc="outside lower center",
        ncols=len(target_db),
        frameon=False,
    )
    return figure


def _draw_audiogram(axes: "Axes", audiogram: Audiogram) -> None:
    hz, loss = audiogram.frequencies_hz, audiogram.loss_db_hl
    heard = [each not in audiogram.no_response for each in hz]
    axes.plot(hz, loss, "o-", color="black", markevery=heard, label="threshold")
    if len(audiogram.no_response):
        unheard = audiogram.no_response
        axes.plot(unheard, audiogram.loss_at(unheard), "kv", fillstyle="none", label="no response")
    if discomfort := audiogram.measured_discomfort_db_hl():
        axes.plot(
            list(discomfort), list(discomfort.values()), "s:", color=PALETTE[3], label="discomfort"
        )
    axes.set(
        title=f"Audiogram: {literal(audiogram.name)}",
        ylabel="Hearing level (dB HL)",
        ylim=(HIGHEST_DB_HL + 5, LOWEST_DB_HL - 5),
    )
    axes.legend(frameon=False)
