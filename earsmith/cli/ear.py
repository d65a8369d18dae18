"""`earsmith ear`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias, cast

import typer

import earsmith
from earsmith.cli.common import (
    ChannelOption,
    DateOption,
    JsonOption,
    PersonOption,
    print_table,
    progress_bar,
)
from earsmith.cli.train import SeedOption, ShareAlikeOption
from earsmith.io.files import atomic_write, refuse_overwrite
from earsmith.io.plotting import check_picture, save_figure

if TYPE_CHECKING:
    from earsmith.audiology.audiogram import Audiogram, Ear
    from earsmith.design import Design

app = typer.Typer(help="Listen through a model of the ear.", no_args_is_help=True)

SpeechArgument: TypeAlias = Annotated[
    Path, typer.Argument(help="A folder or manifest of recordings with .phn labels, such as TIMIT.")
]
AudiogramOption: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="N1 to N7, S1 to S3, or a file. Default: the design's."),
]
SideOption: TypeAlias = Annotated[
    str | None, typer.Option("--ear", help="left or right, if the file or the design has both.")
]
LevelOption: TypeAlias = Annotated[float, typer.Option(help="The overall level, in dB SPL.")]
StepsOption: TypeAlias = Annotated[
    int | None, typer.Option(metavar="N", help="Steps of training. Default: the shipped models'.")
]


@app.command()
def plot(
    audio: Annotated[Path, typer.Argument(help="A recording.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .png, .svg or .pdf file.")],
    audiogram: AudiogramOption = None,
    side: SideOption = None,
    person: PersonOption = None,
    date: DateOption = None,
    design: Annotated[
        Path | None, typer.Option("--design", "-d", metavar="FILE", help="Add the aided ear.")
    ] = None,
    level: LevelOption = 65,
    start: Annotated[float, typer.Option(help="Where to start, in seconds.")] = 0,
    seconds: Annotated[float, typer.Option(help="How much to draw.")] = 3,
    channel: ChannelOption = None,
) -> None:
    """Draw cochleograms, normal beside impaired.

    Without an audiogram, the impaired ear has no outer hair cells and no feedback.
    """
    aid = earsmith.Design.load(design) if design else None
    check_picture(output, [audio, audiogram, *(aid.files if aid else ())])
    heard = earsmith.cochleograms(
        audio,
        _audiogram(audiogram, side, person, date, aid),
        design=aid,
        ear=side if aid and aid.ears else None,
        db_spl=level,
        start_s=start,
        seconds=seconds,
        channel=channel,
    )
    save_figure(heard.plot(), output)
    print(f"Wrote {output}.")


@app.command()
def table(
    data: SpeechArgument,
    model: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", help="normal, impaired, mel or a file. Default: all three."),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Train this many of each afresh, and average.")] = 0,
    steps: StepsOption = None,
    level: LevelOption = 65,
    as_json: JsonOption = False,
    channel: ChannelOption = None,
) -> None:
    """Count phone errors with the normal ear, the impaired ear and a mel filterbank."""
    with progress_bar("training and scoring" if seeds else "scoring") as progress:
        rows = earsmith.phone_table(
            data,
            model or (),
            seeds=seeds,
            steps=steps,
            db_spl=level,
            channel=channel,
            progress=progress,
        )
    if as_json:
        print(json.dumps({name: row.to_json() for name, row in rows.items()}))
        return
    first = next(iter(rows.values()))
    print(f"{first.scores[0].phones:,} phones at {level:g} dB SPL\n")
    spread = any(row.accuracy_sd is not None for row in rows.values())
    lines = [["hearing", *first.rates, "SD over runs" * spread]]
    for name, row in rows.items():
        deviation = "" if row.accuracy_sd is None else f"{row.accuracy_sd:.1%}"
        lines.append([name, *(f"{rate:.1%}" for rate in row.rates.values()), deviation])
    print_table(lines)


@app.command()
def compare(
    data: Annotated[
        Path, typer.Argument(help="Recordings with .phn labels, or one recording with or without.")
    ],
    design: Annotated[
        Path, typer.Option("--design", "-d", metavar="FILE", help="A design with an [agc] table.")
    ] = Path("earsmith.toml"),
    audiogram: AudiogramOption = None,
    side: SideOption = None,
    person: PersonOption = None,
    date: DateOption = None,
    model: Annotated[str, typer.Option("--model", "-m", help="The recogniser.")] = "normal",
    level: Annotated[
        list[float] | None, typer.Option(help="In dB SPL; may be repeated. Default: 50, 65 and 80.")
    ] = None,
    picture: Annotated[Path | None, typer.Option("--plot", help="Also draw the result.")] = None,
    as_json: JsonOption = False,
    channel: ChannelOption = None,
) -> None:
    """Judge a design: a normal ear against an impaired one, unaided and aided."""
    from earsmith.auditory.speech import input_files

    aid = earsmith.Design.load(design)
    if picture:
        check_picture(picture, [*input_files(data), audiogram, model, *aid.files])
    with progress_bar("listening") as progress:
        result = earsmith.compare_listeners(
            data,
            aid,
            audiogram=_audiogram(audiogram, side, person, date, aid),
            ear=side if aid.ears else None,
            model=model,
            levels_db_spl=level or (),
            channel=channel,
            progress=progress,
        )
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        print(f"Audiogram: {result.audiogram}\n")
        lines = [["speech", "listener", "distance from normal (spikes/s)", "phone accuracy"]]
        for db_spl, listener, distance, score in result.outcomes:
            accuracy = f"{score.accuracy:.1%}" if score else "no labels"
            lines.append([f"{db_spl:g} dB SPL", listener, f"{distance:.1f}", accuracy])
        print_table(lines)
    if picture:
        save_figure(result.plot(), picture)


@app.command()
def train(
    data: SpeechArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    hearing: Annotated[str, typer.Option(help="normal, impaired or mel.")] = "normal",
    seed: SeedOption = 0,
    steps: StepsOption = None,
    share_alike: ShareAlikeOption = False,
    channel: ChannelOption = None,
) -> None:
    """Train a phone recogniser behind an ear, or behind the mel filterbank."""
    from earsmith.auditory.speech import input_files

    refuse_overwrite(output, input_files(data))
    # Opened first, so that a bad place for the model fails before the work, not after it.
    with atomic_write(output) as temporary, progress_bar("training") as progress:
        model = earsmith.train_recogniser(
            data,
            hearing,
            seed=seed,
            steps=steps,
            share_alike=share_alike,
            channel=channel,
            progress=progress,
        )
        model.save(temporary)
    print(model.description)
    print(f"Wrote {output}, with {len(model.phones)} phones.")


def _audiogram(
    name: str | None, side: str | None, person: str | None, date: str | None, aid: "Design | None"
) -> "Audiogram | None":
    from earsmith.audiology.audiogram import Audiogram

    if name:
        return Audiogram.load(name, cast("Ear | None", side), person=person, date=date)
    unused_side = None if aid and aid.ears else side
    for option, choice in {"--ear": unused_side, "--person": person, "--date": date}.items():
        if choice:
            raise earsmith.EarsmithError(
                f"{option} chooses from an audiogram; name one with --audiogram"
            )
    return None
