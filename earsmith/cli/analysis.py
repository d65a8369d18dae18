"""`earsmith analyze`, `measure` and `report`."""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

import earsmith
from earsmith.cli.common import (
    ChannelOption,
    DesignOption,
    EarOption,
    FeedbackPathOption,
    JsonOption,
    note,
    print_table,
    progress_bar,
)
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.files import StrPath, refuse_overwrite, write_text
from earsmith.io.plotting import FORMATS, save_figure

if TYPE_CHECKING:
    from earsmith.analysis.behaviour import Analysis
    from earsmith.analysis.box import Measurement
    from earsmith.analysis.review import Report

Outputs: TypeAlias = Annotated[
    list[Path] | None,
    typer.Option(
        "--output",
        "-o",
        "--plot",
        metavar="FILE",
        help="Write the plots as .png, .svg or .pdf, or the numbers as .json. May be repeated.",
    ),
]


def analyze(
    before: Annotated[
        str, typer.Argument(metavar="IN", help="The aid's input, or input left and output right.")
    ],
    after: Annotated[str | None, typer.Argument(metavar="OUT", help="Its output.")] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An Audacity label track of the sources.")
    ] = None,
    band: Annotated[float, typer.Option(metavar="HZ", help="The third-octave band.")] = 2000,
    eardrum: Annotated[
        str | None,
        typer.Option(
            metavar="FIELD",
            help="OUT is at the eardrum: take off the open ear's gain, diffuse or frontal.",
        ),
    ] = None,
    full_scale: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="DB DB", help="Digital full scale of IN and of OUT, in dB SPL."),
    ] = None,
    design: Annotated[
        Path | None,
        typer.Option("--design", "-d", metavar="FILE", help="Take --full-scale from this design."),
    ] = None,
    output: Outputs = None,
    as_json: JsonOption = False,
    channel: ChannelOption = None,
) -> None:
    """Show what any hearing aid did, from its recorded input and output."""
    _check_outputs(output, [path for path in (before, after, labels, design) if path])
    result = earsmith.analyze(
        before,
        after,
        labels=labels,
        band_hz=band,
        eardrum=eardrum,
        full_scale_db_spl=full_scale,
        design=design,
        channel=channel,
    )
    if not as_json:
        _print_analysis(result)
    _deliver(result, output, as_json)
    if result.delay_samples < -1:
        note("the output is ahead of the input; unless it was cut, the two are swapped")
    for name, clipped in zip(result.names, result.clipped, strict=True):
        if clipped:
            note(f"{name} is clipped: {clipped:,} samples are at full scale")


def measure(
    design: DesignOption = None,
    output: Outputs = None,
    as_json: JsonOption = False,
    program: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Hold this program. Default: the fitting alone."),
    ] = None,
    ear: EarOption = None,
) -> None:
    """Measure the design with tones, in a simulated test box. Exits 1 beyond its limits."""
    loaded = earsmith.Design.load(design)
    _check_outputs(output, [*loaded.files])
    with progress_bar("measuring") as progress:
        result = earsmith.measure(loaded, ear=ear, program=program, progress=progress)
    if not as_json:
        _print_measurement(result, loaded.transducers.are_flat)
    _deliver(result, output, as_json)
    for excess in result.excesses:
        note(str(excess))
    if not result:
        raise typer.Exit(1)


def report(
    audio: Annotated[str | None, typer.Argument(help="Default: the synthetic clip.")] = None,
    design: DesignOption = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")
    ] = Path("report.html"),
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="T",
            help="Verify and measure only this; may be repeated. "
            "Default: verify all, and measure those that have limits.",
        ),
    ] = None,
    listen_from: Annotated[
        float, typer.Option(metavar="SECONDS", help="Where the minute to listen to starts.")
    ] = 0,
    channel: ChannelOption = None,
    ear: EarOption = None,
    feedback_path: FeedbackPathOption = None,
) -> None:
    """Write one self-contained HTML page for a design review."""
    from earsmith.analysis.review import check_page_name

    check_page_name(output)
    with progress_bar("reviewing") as progress:
        result = earsmith.report(
            audio,
            design,
            ear=ear,
            targets=target or None,
            listen_from_s=listen_from,
            feedback_path=feedback_path,
            channel=channel,
            progress=progress,
        )
    save_report(result, output)


def save_report(result: "Report", output: Path) -> None:
    result.save(output)
    print(f"wrote {output}")
    for target, reason in result.checks.omissions.items():
        note(f"{target} was not checked: {reason}")
    for failure in result.failures:
        note(failure)
    if not result:
        raise typer.Exit(1)


def _check_outputs(outputs: list[Path] | None, inputs: list[StrPath]) -> None:
    for path in outputs or ():
        if path.suffix.lower()[1:] not in (*FORMATS, "json"):
            raise EarsmithError(f"cannot write {path}; end the name in .png, .svg, .pdf or .json")
        refuse_overwrite(path, inputs)


def _deliver(result: "Analysis | Measurement", outputs: list[Path] | None, as_json: bool) -> None:
    for path in outputs or ():
        if path.suffix.lower() == ".json":
            write_text(path, json.dumps(result.to_json(), indent=2) + "\n")
        else:
            save_figure(result.figure(), path)
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        print(f"\nwrote {' '.join(map(str, outputs))}" if outputs else "\n-o FILE.png draws it.")


def _number(value: float | None, digits: int = 1) -> str:
    return "-" if value is None or math.isnan(value) else f"{value:z.{digits}f}"


def _print_analysis(result: "Analysis") -> None:
    samples = f"{result.delay_samples:.1f} samples at {result.rate_hz} Hz"
    print(f"Delay: {result.delay_ms:.2f} ms ({samples})")
    print(f"\nIn the third octave at {result.band_hz:g} Hz:")
    rows = [["source", "seconds", f"input ({result.unit})", "gain (dB)", "effective ratio"]]
    for name, source in (*result.sources.items(), ("all", result.overall)):
        levels = map(_number, (source.seconds, source.input_db, source.gain_db))
        rows.append([name, *levels, _number(source.effective_ratio, 2)])
    print_table(rows)
    print()
    for (old, new), seconds in result.adaptation_s.items():
        print(f"From {old} to {new}, the gain adapts in {seconds:.2f} s.")
    if fit := result.compressor:
        print(
            f"A {fit.ratio:.2f}:1 compressor with time constants of {fit.attack_ms:,.1f} ms "
            f"(attack) and {fit.release_ms:,.1f} ms (release)\nexplains {fit.explained:.0%} of the "
            f"gain's variance. It hears {fit.hears}, and smooths {fit.smooths}."
        )
    else:
        print("The gain is steady, or no single attack and release time explain it.")
    if result.unit != "dB SPL":
        print("The two recordings were taken to share one calibration; see --full-scale and -d.")


def _print_measurement(result: "Measurement", is_flat: bool) -> None:
    from earsmith.analysis import box

    setting = f"in the program {result.program}" if result.program else "at the fitted gain"
    transducers = "with flat transducers" if is_flat else "through the design's transducers"
    ear = f"the {result.ear} ear " if result.ear else ""
    print(f"In the manner of ANSI S3.22, {ear}{setting}, {transducers}.\n")
    rows = [
        ["OSPL90, maximum", _number(result.max_ospl90_db_spl), "dB SPL"],
        ["OSPL90, HFA", _number(result.hfa_ospl90_db_spl), "dB SPL"],
        ["OSPL90, true peak", _number(result.peak_db_spl), "dB SPL"],
        ["equivalent input noise", _number(result.equivalent_input_noise_db_spl), "dB SPL"],
        ["full-on gain, HFA", _number(result.hfa_full_on_gain_db), "dB"],
        ["compression ratio, 50 to 90 dB SPL", _number(result.compression_ratio, 2), ": 1"],
    ]
    for name, step in (("attack", result.attack), ("release", result.release)):
        rows.append([f"{name} time", _number(step.settling_ms), "ms"])
        rows.append([f"{name} time constant", _number(step.time_constant_ms), "ms"])
    for hz, percent in result.distortion_percent.items():
        rows.append([f"distortion at {hz} Hz", _number(percent, 2), "%"])
    rows.append(["delay, with the block's buffer", _number(result.delay_ms, 2), "ms"])
    print_table(rows)
    print()
    sweeps = {
        "OSPL90 (dB SPL)": result.ospl90_db_spl,
        f"gain at {box.FULL_ON_DB_SPL} (dB)": result.full_on_gain_db,
        f"gain at {box.RESPONSE_DB_SPL} (dB)": result.response_db,
    }
    cells = ([str(hz), *(_number(s[hz]) for s in sweeps.values())] for hz in result.ospl90_db_spl)
    print_table([["Hz", *sweeps], *cells])
    print()
    curve = result.input_output_db_spl
    print_table(
        [
            [f"input at {box.CURVE_HZ} Hz (dB SPL)", *map(str, curve)],
            ["output (dB SPL)", *map(_number, curve.values())],
        ]
    )
    print()
    limits = (
        [f"{x.name} ({x.unit})", _number(x.measured, 2), f"{x.limit:g}", "ok" if x else "OVER"]
        for x in result.limits.values()
    )
    print_table([["", "measured", "limit", ""], *limits])
