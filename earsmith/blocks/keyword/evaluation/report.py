"""What an evaluation of keyword models counted, and the figures that follow from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from earsmith.io.files import StrPath
from earsmith.io.plotting import Plotted, save_figure

ON_TIME_S = 0.3


class Alarms(NamedTuple):
    """False alarms, and the hours of listening that they rest on."""

    events: int
    hours: float

    @property
    def interval_per_hour(self) -> tuple[float, float]:
        """Garwood's exact 95% interval for the rate of a Poisson process."""
        low = _mean_that_gives(self.events - 1, 0.975) if self.events else 0.0
        return low / self.hours, _mean_that_gives(self.events, 0.025) / self.hours

    def to_json(self) -> dict[str, Any]:
        rates = {"per_hour": self.events / self.hours, "per_hour_95": self.interval_per_hour}
        return self._asdict() | rates


class Confusion(NamedTuple):
    """Takes of some other word, and how many of them gave an event."""

    events: int
    takes: int


class Point(NamedTuple):
    """How a word fares at one threshold."""

    threshold: int
    alarms_per_hour: float
    hit_rates: dict[str, float]


@dataclass(frozen=True)
class WordReport:
    name: str
    threshold: int
    takes: int
    hit_rates: dict[str, float]  # by condition
    delays_s: list[float]  # from a word's end to its first event, whether or not that is on time
    repeats: int  # utterances that gave more than one event
    alarms: dict[str, Alarms]  # by kind of sound; "same_speaker" is a part of "speech"
    other_words: dict[str, Confusion]  # of the same speaker, by label
    curve: list[Point]


@dataclass(frozen=True)
class KeywordReport(Plotted):
    """Rates are fractions. Hours are summed over the words, each of which listens alone."""

    words: list[WordReport]

    @property
    def hit_rates(self) -> dict[str, float]:
        return mean_rates([word.hit_rates for word in self.words])

    @property
    def alarms(self) -> dict[str, Alarms]:
        kinds = dict.fromkeys(kind for word in self.words for kind in word.alarms)
        parts = {kind: [w.alarms[kind] for w in self.words if kind in w.alarms] for kind in kinds}
        return {kind: Alarms(*map(sum, zip(*each, strict=True))) for kind, each in parts.items()}

    @property
    def delay_s(self) -> dict[str, float] | None:
        delays = [delay for word in self.words for delay in word.delays_s]
        if not delays:
            return None
        marks = np.percentile(delays, [5, 50, 95]).round(3).tolist()
        return dict(zip(("5%", "median", "95%"), marks, strict=True))

    @property
    def mistimed(self) -> int:
        """Utterances that count as missed because their event was too late or too early."""
        return sum(abs(delay) > ON_TIME_S for word in self.words for delay in word.delays_s)

    def to_json(self) -> dict[str, Any]:
        def shared(report: KeywordReport) -> dict[str, Any]:
            return {
                "hit_rates": report.hit_rates,
                "false_alarms": {kind: each.to_json() for kind, each in report.alarms.items()},
                "delay_s": report.delay_s,
                "mistimed": report.mistimed,
                "repeats": sum(word.repeats for word in report.words),
            }

        words = {
            word.name: {"takes": word.takes, "threshold": word.threshold}
            | shared(KeywordReport([word]))
            | {"other_words": {label: each._asdict() for label, each in word.other_words.items()}}
            | {"curve": [point._asdict() for point in word.curve]}
            for word in self.words
        }
        return shared(self) | {"words": words}

    def plot(self, path: StrPath) -> None:
        save_figure(self.figure(), path)


def mean_rates(rates: Sequence[dict[str, float]]) -> dict[str, float]:
    return {condition: fmean(each[condition] for each in rates) for condition in rates[0]}


def _mean_that_gives(count: int, probability: float) -> float:
    """The Poisson mean at which at most `count` events have this probability, by bisection."""
    counts = np.arange(count + 1)
    log_factorials = np.cumsum(np.log(np.maximum(counts, 1)))
    low, high = 0.0, 2.0 * count + 10
    for _ in range(50):
        mean = (low + high) / 2
        at_most = np.exp(counts * math.log(mean) - mean - log_factorials).sum()
        low, high = (mean, high) if at_most > probability else (low, mean)
    return low
