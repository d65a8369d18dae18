"""A run over time: the sound, what each classifier made of it, and what the AGC did."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from pathlib import PurePath
from typing import TypeAlias

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earsmith.analysis.timeline import Timeline
from earsmith.blocks.agc.spec import fitting_of
from earsmith.io.plotting import PALETTE, at_least, new_figure, shortened

_Panel: TypeAlias = tuple[float, Callable[[Axes, Timeline], None]]  # inches, and what draws it

_STATES = (
    ("average", PALETTE[2], ":"),
    ("high-gain", PALETTE[1], "-"),
    ("low-gain", PALETTE[0], "--"),
)
_DASHES = "-", "--", "-.", ":"
_RANGE_DB = 70


def plot(*runs: Timeline) -> Figure:
    """Everything on one time axis, with a column for each ear."""
    return _stack(runs, shortened(PurePath(runs[0].file).name, 80), _sound(runs[0]) + _agc(runs[0]))


def plot_sound(run: Timeline) -> Figure:
    return _stack([run], "", _sound(run))


def plot_agc(run: Timeline) -> Figure:
    return _stack([run], "", _agc(run))


def plot_state_plane(run: Timeline) -> Figure:
    """Where the states went, in their first two coefficients, as in paper B's figures 1 to 3."""
    assert run.states_db is not None
    figure, (axes,) = new_figure(size_inches=(11, 3))
    for path, (name, colour, dashes) in zip(run.states_db.swapaxes(0, 1), _STATES, strict=True):
        axes.plot(
            *path.T[:2], dashes, color=colour, marker="o", markevery=[-1], label=f"{name} state"
        )
    axes.set(xlabel="First coefficient: overall gain (dB)", ylabel="Second coefficient: tilt (dB)")
    _legend(axes)
    return figure


def _sound(run: Timeline) -> list[_Panel]:
    panels: list[_Panel] = [(2.4, _spectrogram)]
    for block, classifier in run.design.pipeline.classifiers.items():
        if block in run.probabilities:
            panels.append((1.4, partial(_probabilities, block=block)))
        else:
            panels.append((0.5 + 0.22 * len(classifier.labels), partial(_events, block=block)))
    return panels


def _agc(run: Timeline) -> list[_Panel]:
    panels: list[_Panel] = [(1.4, _levels)]
    panels += [(1.3, partial(_gain, block=block)) for block in run.gains_db]
    return panels if run.states_db is None else [*panels, (1.3, _states), (0.9, _focus)]


def _stack(runs: Sequence[Timeline], title: str, panels: list[_Panel]) -> Figure:
    heights = [height for height, _ in panels]
    size_inches = 2 + 9 * len(runs), sum(heights) + 0.8
    figure, every = new_figure(
        title, len(panels), len(runs), size_inches=size_inches, sharex=True, height_ratios=heights
    )
    for column, run in enumerate(runs):
        rows = every[column :: len(runs)]
        for axes, (_, draw) in zip(rows, panels, strict=True):
            draw(axes, run)
        if run.ear:
            rows[0].set_title(f"{run.ear.capitalize()} ear")
        rows[-1].set(xlabel="Time (s)", xlim=(0, run.seconds))
    figure.align_ylabels()
    return figure


def _legend(axes: Axes, *handles_and_texts: list[Artist] | list[str]) -> None:
    axes.legend(*handles_and_texts, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _spectrogram(axes: Axes, run: Timeline) -> None:
    top_db = max(run.spectrogram_db_spl.max(), _RANGE_DB - 10)
    rate_hz, bins = run.design.pipeline.sample_rate_hz, run.spectrogram_db_spl.shape[1]
    image = axes.imshow(
        run.spectrogram_db_spl.T,
        cmap="magma",
        vmin=top_db - _RANGE_DB,
        vmax=top_db,
        origin="lower",
        aspect="auto",
        extent=(0, run.times_s[0] * len(run.times_s), 0, rate_hz / 2000),
    )
    axes.grid(False)
    axes.set_ylabel("Frequency (kHz)")
    label = f"Input (dB SPL\nper {rate_hz / 2 / (bins - 1):.1f} Hz)"
    axes.figure.colorbar(image, cax=axes.inset_axes((1.015, 0, 0.015, 1)), label=label)


def _probabilities(axes: Axes, run: Timeline, block: str) -> None:
    """A line for each label, under a strip in the colour of the one that was chosen."""
    labels = run.design.pipeline.classifiers[block].labels
    events = [event for event in run.events if event.block == block]
    ends_s = [*(event.time_s for event in events[1:]), run.seconds]
    lines: list[Artist] = []
    styles = zip(labels, run.probabilities[block].T, cycle(PALETTE), cycle(_DASHES))
    for label, probability, colour, dashes in styles:
        lines += axes.plot(run.times_s, probability, dashes, color=colour, lw=1.2)
        spans = zip(events, ends_s, strict=False)
        chosen = [(e.time_s, end_s - e.time_s) for e, end_s in spans if e.label == label]
        axes.broken_barh(chosen, (1.12, 0.16), facecolor=colour)
    axes.set(ylabel=f"{block.capitalize()}\nprobability", ylim=(-0.05, 1.3))
    axes.set_yticks([0, 0.5, 1, 1.2], ["0", "0.5", "1", "chosen"])
    _legend(axes, lines, [shortened(label, 24) for label in labels])


def _events(axes: Axes, run: Timeline, block: str) -> None:
    labels = run.design.pipeline.classifiers[block].labels
    for row, label in enumerate(labels):
        times_s = [e.time_s for e in run.events if (e.block, e.label) == (block, label)]
        axes.plot(times_s, [row] * len(times_s), "v")
        margin = axes.get_yaxis_transform()
        axes.text(1.02, row, f"{len(times_s):,} heard", transform=margin, va="center")
    axes.set_yticks(range(len(labels)), [shortened(label, 16) for label in labels])
    axes.set(ylabel=block.capitalize(), ylim=(len(labels) - 0.4, -0.6))


def _levels(axes: Axes, run: Timeline) -> None:
    source = "input" if run.design.transducers.microphone.is_flat else "microphone's signal"
    axes.plot(run.times_s, run.input_db_spl.clip(0), lw=0.8, label=source)
    if run.gains_db:
        axes.plot(run.times_s, run.output_db_spl.clip(0), lw=0.8, label="output")
    if fitting := fitting_of(run.design):
        axes.axhline(fitting.max_output_db_spl, color="black", ls="--", lw=0.8, label="ceiling")
    if run.peak_db_spl is not None:
        peak_db_spl = max(run.peak_db_spl, 0)
        axes.axhline(peak_db_spl, color=PALETTE[1], ls=":", label=f"true peak, {peak_db_spl:.1f}")
    axes.set_ylabel("Level\n(dB SPL)")
    _legend(axes)


def _gain(axes: Axes, run: Timeline, block: str) -> None:
    least, mean, most = run.gains_db[block].T
    within = f"range in {run.times_s[0]:.2g} s"
    axes.plot(run.times_s, mean, color="black", lw=0.9, label="mean over frequency")
    axes.fill_between(run.times_s, least, most, color="0.75", lw=0, label=within)
    axes.set_ylabel("Gain\n(dB)")
    at_least(axes, 6)
    _legend(axes)


def _states(axes: Axes, run: Timeline) -> None:
    assert run.states_db is not None
    for gain_db, (name, colour, dashes) in zip(run.states_db[:, :, 0].T, _STATES, strict=True):
        axes.plot(run.times_s, gain_db, dashes, color=colour, label=f"{name} state")
    axes.set_ylabel("Gain change\n(dB)")
    _legend(axes)


def _focus(axes: Axes, run: Timeline) -> None:
    axes.plot(run.times_s, np.asarray(run.focus), color="black", lw=0.7)
    axes.set(ylabel="Focus", ylim=(-0.1, 1.1))
    axes.set_yticks([0, 1], ["low 0", "high 1"])
