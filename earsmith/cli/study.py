"""`earsmith eval features`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

import earsmith
from earsmith.cli.common import ChannelOption, JsonOption, print_table, progress_bar
from earsmith.cli.train import DataArgument, SeedOption

if TYPE_CHECKING:
    from earsmith.blocks.scene.feature_study import Score


def features(
    data: DataArgument,
    examples: Annotated[int, typer.Option(help="Clips per class, to train and to test.")] = 600,
    restarts: Annotated[int, typer.Option(help="Fits for each hidden size.")] = 2,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
    channel: ChannelOption = None,
) -> None:
    """Repeat table 1 of the two-layer MLP's paper: 13 features, alone and together."""
    from earsmith.blocks.scene.feature_study import BEST

    with progress_bar("studying") as progress:
        rows = earsmith.study_features(
            data,
            examples=examples,
            restarts=restarts,
            seed=seed,
            channel=channel,
            progress=progress,
        )
    if as_json:
        print(json.dumps({name: row.to_json() for name, row in rows.items()}))
        return
    print(f"Balanced accuracy (hidden neurons) on {3 * examples:,} test clips, in floating point\n")
    print_table(
        [
            ["feature", "speech/not", "published", "clean/noisy", "published", "three classes"],
            *(
                [name, *_cells(row.speech), *_cells(row.noisy), f"{row.three_classes:.1%}"]
                for name, row in rows.items()
            ),
        ]
    )
    print(f"\n{BEST} for speech/not: {', '.join(rows[BEST].speech.features)}")
    print(f"{BEST} for clean/noisy: {', '.join(rows[BEST].noisy.features)}")


def _cells(score: "Score") -> list[str]:
    pairs = (score.accuracy, score.neurons), (score.published_accuracy, score.published_neurons)
    return [f"{accuracy:.1%} {f'({neurons})':>4}" for accuracy, neurons in pairs]
