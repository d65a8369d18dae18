"""The picture of an evaluation of keyword models."""

import math
from statistics import fmean
from typing import TYPE_CHECKING

from earsmith.blocks.keyword.evaluation.report import KeywordReport, mean_rates
from earsmith.io.plotting import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot(report: KeywordReport) -> "Figure":
    """Misses against false alarms per hour, as the thresholds move."""
    names = report.words[0].name if len(report.words) == 1 else f"Mean of {len(report.words)} words"
    speech = report.alarms["speech"]
    hours = speech.hours / len(report.words)
    figure, (axes,) = new_figure(f"{names}, against {hours:.2g} h of speech")
    points = list(zip(*(word.curve for word in report.words), strict=True))
    alarms = [fmean(point.alarms_per_hour for point in each) for each in points]
    rates = [mean_rates([point.hit_rates for point in each]) for each in points]
    for condition, rate in report.hit_rates.items():
        misses = [100 * (1 - each[condition]) for each in rates]
        (line,) = axes.plot(alarms, misses, ".-", label=condition, clip_on=False)
        chosen = speech.events / speech.hours, 100 * (1 - rate)
        axes.plot(*chosen, "*", color=line.get_color(), markersize=13, clip_on=False)
    axes.plot([], [], "k.-", label="thresholds set afterwards, word by word")
    axes.plot([], [], "k*", markersize=13, label="thresholds set by enroll")
    axes.set_xscale("symlog", linthresh=10 ** math.ceil(math.log10(1 / hours)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set(xlabel="false alarms per hour and word", ylabel="misses, %")
    axes.set_xlim(left=0)
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False)
    return figure
