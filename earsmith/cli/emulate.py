"""`earsmith run`."""

import json
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import earsmith
from earsmith.cli.common import (
    ChannelOption,
    DesignOption,
    JsonOption,
    PlotOption,
    note,
    print_table,
    progress_bar,
    targets_help,
)
from earsmith.cli.streams import reader_left
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.files import check_outputs
from earsmith.io.plotting import figure_format, save_figure

if TYPE_CHECKING:
    from earsmith.blocks.spectra.estimates import SceneSpectra
    from earsmith.codegen.engines.base import Event


def print_event(event: "Event") -> None:
    note()
    print(f"{event.time_s:9.2f} s  {event.block}  {event.label}", flush=True)


def _print_spectra(spectra: dict[str, "SceneSpectra"]) -> None:
    for scene, found in spectra.items():
        print(f"\n{scene}: SNR {found.snr_db:.1f} dB")
        rows = {
            "band from, Hz": found.band_edges_hz[:-1],
            "signal, dB SPL": found.signal_db_spl,
            "noise, dB SPL": found.noise_db_spl,
        }
        print_table([[name, *(str(round(x)) for x in row)] for name, row in rows.items()])


def run(
    audio: Annotated[
        list[str], typer.Argument(help="Recordings, or - for a piped file or raw 16-bit mono PCM.")
    ],
    design: DesignOption = None,
    engine: Annotated[str, typer.Option(help=targets_help("sim", "host"))] = "sim",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the processed audio, in 16 bits.")
    ] = None,
    labels: Annotated[Path | None, typer.Option(help="Write an Audacity label track.")] = None,
    fitting: Annotated[
        Path | None, typer.Option(help="Load this image from `earsmith fit` first.")
    ] = None,
    rate: Annotated[
        int | None, typer.Option(metavar="HZ", help="The rate of raw PCM, if not the design's.")
    ] = None,
    plot: PlotOption = None,
    as_json: JsonOption = False,
    channel: ChannelOption = None,
) -> None:
    """Run the firmware on recordings, and print what it decides."""
    if len(audio) > 1 and (output or labels or plot):
        raise EarsmithError(
            "--plot, -o and --labels each write one file; give one recording at a time"
        )
    loaded = earsmith.Design.load(design)
    if not loaded.pipeline.blocks:
        note(f"{loaded.path} has no blocks, so nothing is decided or changed; add [scene] or [agc]")
    if plot:
        figure_format(plot)
        if fitting:
            raise EarsmithError(
                "--plot draws the design's own fitting, so it cannot take --fitting; "
                "put the listener's audiogram in the design"
            )
        check_outputs([plot, output, labels], [*audio, *loaded.files])
        with progress_bar("drawing") as progress:
            drawn = earsmith.timeline(audio[0], loaded, channel=channel, progress=progress)
            save_figure(drawn.figure(), plot)

    def show(event: "Event") -> None:
        print_event(event)
        if reader_left() and not (output or labels):
            raise typer.Exit

    for source in audio:
        if len(audio) > 1 and not as_json:
            print(source)
        with progress_bar(source) as progress:
            result = earsmith.run(
                source,
                loaded,
                engine=engine,
                sample_rate_hz=rate,
                channel=channel,
                fitting=fitting,
                output=output,
                labels=labels,
                on_event=(lambda event: None) if as_json else show,
                progress=progress,
            )
        if as_json:
            print(json.dumps(result.to_json()), flush=True)
        elif not result.events and loaded.pipeline.classifiers:
            print(f"no decision in {result.seconds:.2f} s")
        if result.spectra and not as_json:
            _print_spectra(result.spectra)
        if result.clipped:
            note(f"{result.file} is clipped: {result.clipped:,} samples are at full scale")
        for place, count in result.saturations.items():
            if count:
                note(f"{result.file}: {place} was clamped {count:,} times; lower the gain")
        if result.interrupted:
            raise typer.Exit(128 + signal.SIGINT)
