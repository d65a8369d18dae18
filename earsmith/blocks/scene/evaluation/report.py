"""What an evaluation of a scene model counted, and the figures that follow from it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePath
from statistics import fmean, median
from typing import Any, Literal, NamedTuple

from earsmith.io.plotting import Plotted


class Trial(NamedTuple):
    scene: str
    recording: str  # in the protocol, that of the noise; empty for clean speech
    decision: str


class Change(NamedTuple):
    before: str
    after: str
    delay_s: float  # infinite if the label never followed


class Stay(NamedTuple):
    scene: str
    minutes: float
    switches: int


@dataclass(frozen=True)
class SceneReport(Plotted):
    """Rates are fractions. A figure is None where the data could not give it."""

    method: Literal["protocol", "clips", "as_recorded"]
    labels: list[str]  # all that the model can decide
    left_out: list[str]  # classes of the data that were not scored
    trials: list[Trial]
    changes: list[Change]
    stays: list[Stay]
    # By experiment and condition, each label's share of the trials.
    experiments: dict[str, dict[str, dict[str, float]]] = field(default_factory=dict)

    @property
    def confusion(self) -> dict[str, dict[str, int]]:
        """For each scene that was played, how often each label was decided."""
        counts = {label: dict.fromkeys(self.labels, 0) for label in self.labels}
        for trial in self.trials:
            counts[trial.scene][trial.decision] += 1
        return {scene: row for scene, row in counts.items() if any(row.values())}

    @property
    def hit_rates(self) -> dict[str, float]:
        return {scene: row[scene] / sum(row.values()) for scene, row in self.confusion.items()}

    @property
    def mean_hit_rate(self) -> float:
        return fmean(self.hit_rates.values())

    @property
    def false_alarm_rates(self) -> dict[str, float | None]:
        """The share of the other scenes' trials that got each label."""
        return {
            label: _mean(t.decision == label for t in self.trials if t.scene != label)
            for label in self.labels
        }

    @property
    def hit_rates_by_recording(self) -> dict[str, float]:
        hits: dict[str, list[bool]] = {}
        for trial in self.trials:
            hits.setdefault(trial.recording, []).append(trial.decision == trial.scene)
        return {recording: fmean(hits[recording]) for recording in sorted(hits) if recording}

    def weakest_recordings(self, most: int) -> list[tuple[str, float]]:
        """Names and hit rates, lowest first. Names have the folders that tell them apart."""
        rates = self.hit_rates_by_recording
        paths = [PurePath(recording).parts for recording in rates]
        depth = 1
        while len({parts[-depth:] for parts in paths}) < len(set(paths)):
            depth += 1
        names = (PurePath(*parts[-depth:]).as_posix() for parts in paths)
        return sorted(zip(names, rates.values(), strict=True), key=lambda item: item[1])[:most]

    def switch_s(self, after: str | None = None, before: str | None = None) -> float | None:
        """The median time to follow a change of scene: any, or only those named."""
        delays = [
            change.delay_s
            for change in self.changes
            if after in (None, change.after) and before in (None, change.before)
        ]
        return median(delays) if delays else None

    def switches_per_minute(self, scene: str | None = None) -> float | None:
        """While the scene, any or the one named, stays the same."""
        stays = [stay for stay in self.stays if scene in (None, stay.scene)]
        minutes = sum(stay.minutes for stay in stays)
        return sum(stay.switches for stay in stays) / minutes if minutes else None

    def to_json(self) -> dict[str, Any]:
        """JSON has no infinity, so a median switch that never came is "never"."""
        scenes = list(self.confusion)

        def switch_s(after: str | None = None, before: str | None = None) -> float | str | None:
            delay_s = self.switch_s(after, before)
            return "never" if delay_s == math.inf else delay_s

        return {
            "method": self.method,
            "left_out": self.left_out,
            "trials": len(self.trials),
            "confusion": self.confusion,
            "hit_rates": self.hit_rates,
            "mean_hit_rate": self.mean_hit_rate,
            "false_alarm_rates": self.false_alarm_rates,
            "hit_rates_by_recording": self.hit_rates_by_recording,
            "median_switch_s": switch_s(),
            "median_switch_s_from_to": {
                before: {after: switch_s(after, before) for after in scenes if after != before}
                for before in scenes
            },
            "switches_per_minute": self.switches_per_minute(),
            "switches_per_minute_by_scene": {s: self.switches_per_minute(s) for s in scenes},
            "experiments": self.experiments,
        }


def _mean(values: Iterable[bool]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None
