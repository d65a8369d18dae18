"""Scores scene recipes on the training split alone, with each recording and talker held out once.

Name recipes as arguments. The recordings are those of EARSMITH_CORPUS.
"""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from earsmith import Dataset, evaluate_scene, train_scene
from earsmith.blocks.scene.evaluation.report import SceneReport
from earsmith.blocks.scene.training.training_set import STANDARD_CLASSES

FOLDS = 3
TRIALS = 120  # per class and fold


def fold(data: Dataset, number: int) -> Dataset:
    classes = {
        name: [
            replace(recording, split="test" if i % FOLDS == number else "train")
            for i, recording in enumerate(members)
        ]
        for name, members in data.only(STANDARD_CLASSES, "train").classes.items()
    }
    return replace(data, classes=classes)


def summary(reports: Sequence[SceneReport]) -> str:
    pooled = replace(
        reports[0],
        trials=[trial for report in reports for trial in report.trials],
        changes=[change for report in reports for change in report.changes],
        stays=[stay for report in reports for stay in report.stays],
    )
    hits = ", ".join(f"{label} {rate:.1%}" for label, rate in pooled.hit_rates.items())
    rates = pooled.hit_rates_by_recording.items()
    spread = ", ".join(f"{Path(path).stem} {rate:.0%}" for path, rate in rates)
    between = pooled.labels[1:]
    delays = pooled.switch_s(*between), pooled.switch_s(*between[::-1])
    return (
        f"{pooled.mean_hit_rate:.1%} ({hits}); switches in {pooled.switch_s()} s, between noises "
        f"in {delays} s; {pooled.switches_per_minute():.2f} a minute when steady\n  {spread}"
    )


def main() -> None:
    if not (corpus := os.environ.get("EARSMITH_CORPUS")):
        print("scene cross-validation skipped: set EARSMITH_CORPUS to the folder of recordings")
        return
    folds = [fold(Dataset.open(corpus), number) for number in range(FOLDS)]
    for recipe in sys.argv[1:] or ("default", "hmm"):
        reports = [evaluate_scene(data, train_scene(data, recipe), trials=TRIALS) for data in folds]
        print(f"{recipe}: {summary(reports)}")


if __name__ == "__main__":
    main()
