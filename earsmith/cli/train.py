"""`earsmith train`."""

from pathlib import Path
from typing import Annotated, TypeAlias

import typer

import earsmith
from earsmith.cli.common import ChannelOption, DesignOption, progress_bar

app = typer.Typer(help="Train a model on labelled recordings.", no_args_is_help=True)

DataArgument: TypeAlias = Annotated[
    Path, typer.Argument(help="A folder with a folder of recordings per class, or a CSV manifest.")
]
AsRecordedOption: TypeAlias = Annotated[
    bool,
    typer.Option("--as-recorded", help="Do not mix the class 'speech' with the other classes."),
]
ShareAlikeOption: TypeAlias = Annotated[
    bool, typer.Option("--share-alike", help="Also use recordings with a share-alike licence.")
]
OutputOption: TypeAlias = Annotated[
    Path, typer.Option("--output", "-o", help="The model file to write.")
]
SeedOption: TypeAlias = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Size: TypeAlias = Annotated[int | None, typer.Option(metavar="N", help="Default: the recipe's.")]


def _open(
    data: Path, design: Path | None, output: Path, block: str
) -> "tuple[earsmith.Dataset, earsmith.Design]":
    """The inputs, none of which `output` may be."""
    from earsmith.io.files import refuse_overwrite

    dataset, loaded = earsmith.Dataset.open(data), earsmith.Design.load(design)
    refuse_overwrite(output, [*loaded.files_besides(block), *dataset.files])
    return dataset, loaded


@app.command()
def scene(
    data: DataArgument,
    output: OutputOption,
    recipe: Annotated[
        str, typer.Option(help="default, hmm, or the published thesis or mlp.")
    ] = "default",
    classes: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="Train on these classes only.")
    ] = None,
    design: DesignOption = None,
    as_recorded: AsRecordedOption = False,
    share_alike: ShareAlikeOption = False,
    seed: SeedOption = 0,
    features: Size = None,
    delta_frames: Size = None,
    codewords: Size = None,
    states: Size = None,
    frames_per_decision: Size = None,
    examples: Size = None,
    steps: Size = None,
    channel: ChannelOption = None,
) -> None:
    """Train a scene classifier, for the design's sample rate.

    With a class called 'speech', the other classes are noises to mix with it, and the scenes are
    clean_speech and speech_in_NAME. Without one, each class is a scene. Of the sizes,
    the default recipe has only --examples.
    """
    sizes = {
        "features": features,
        "delta_frames": delta_frames,
        "codewords": codewords,
        "states": states,
        "frames_per_decision": frames_per_decision,
        "examples": examples,
        "steps": steps,
    }
    dataset, loaded = _open(data, design, output, "scene")
    with progress_bar("training") as progress:
        model = earsmith.train_scene(
            dataset,
            recipe,
            classes=classes.split(",") if classes else None,
            design=loaded,
            as_recorded=as_recorded,
            share_alike=share_alike,
            seed=seed,
            channel=channel,
            progress=progress,
            **{name: size for name, size in sizes.items() if size is not None},
        )
    model.save(output)
    print(model.description)
    print(f"Wrote {output}, with the scenes {', '.join(model.labels)}.")


@app.command()
def telephone(
    data: DataArgument,
    output: OutputOption,
    recipe: Annotated[
        str, typer.Option(help="default, or thesis for the published HMMs, as a scene model.")
    ] = "default",
    design: DesignOption = None,
    share_alike: ShareAlikeOption = False,
    seed: SeedOption = 0,
    channel: ChannelOption = None,
) -> None:
    """Train a telephone detector, through simulated handsets, for the design's sample rate.

    It needs the classes 'speech' and 'traffic'. Other classes are sounds that hold no call.
    """
    dataset, loaded = _open(data, design, output, "telephone")
    with progress_bar("training") as progress:
        model = earsmith.train_telephone(
            dataset,
            recipe,
            design=loaded,
            share_alike=share_alike,
            seed=seed,
            channel=channel,
            progress=progress,
        )
    model.save(output)
    print(model.description)
    print(f"Wrote {output}, for the design's [{model.block_name}] table.")


@app.command("noise-reduction")
def noise_reduction(
    data: DataArgument,
    output: OutputOption,
    noises: Annotated[
        str | None, typer.Option(metavar="A,B,...", help="The classes to cut.")
    ] = None,
    design: DesignOption = None,
    share_alike: ShareAlikeOption = False,
    seed: SeedOption = 0,
    examples: Size = None,
    steps: Size = None,
    channel: ChannelOption = None,
) -> None:
    """Train the noise reduction's network, which serves either sample rate.

    It needs a class 'speech' of clean speech. The other classes are noises to mix with it.
    """
    sizes = {"examples": examples, "steps": steps}
    dataset, _ = _open(data, design, output, "noise_reduction")
    with progress_bar("training") as progress:
        model = earsmith.train_noise_reduction(
            dataset,
            noises=noises.split(",") if noises else None,
            share_alike=share_alike,
            seed=seed,
            channel=channel,
            progress=progress,
            **{name: size for name, size in sizes.items() if size is not None},
        )
    model.save(output)
    print(model.description)
    print(f"Wrote {output}, for the design's [noise_reduction] table.")
