"""The keyword spotter: a score per word, from either of two kinds of detector, and one trigger.

Words share every stage whose inputs and tables are the same, which the features usually are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np

from earsmith.fixedpoint.blocks.frontend import FRAME, level_q8
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Block, Classifier, Pipeline
from earsmith.fixedpoint.stage import Field, Schedule, Stage
from earsmith.fixedpoint.stages.affinity import Affinity
from earsmith.fixedpoint.stages.chain import Chain
from earsmith.fixedpoint.stages.context import Context
from earsmith.fixedpoint.stages.contrast import Contrast
from earsmith.fixedpoint.stages.dense import Dense
from earsmith.fixedpoint.stages.emissions import Emissions
from earsmith.fixedpoint.stages.follower import Follower
from earsmith.fixedpoint.stages.level_gate import LevelGate
from earsmith.fixedpoint.stages.spectrum import BANDS, LEVEL_BANDS
from earsmith.fixedpoint.stages.trigger import Trigger
from earsmith.fixedpoint.stages.twice import Twice
from earsmith.fixedpoint.stages.viterbi import Viterbi

# The frames of a 16 ms and of a 32 ms step, over which the work is spread.
HALVES = tuple(FRAME.slower(2, FRAME.period * frame) for frame in range(2))
QUARTERS = tuple(FRAME.slower(4, FRAME.period * frame) for frame in range(4))
TRIGGER = HALVES[1]

CEPSTRA = np.cos(np.pi * np.outer(np.arange(8), np.arange(BANDS) + 0.5) / BANDS) / BANDS
TWICE_WITHIN_S = 3

Added = TypeVar("Added", bound=Stage)


class Wiring:
    """The stages so far, behind the smoothed levels that all detectors read."""

    def __init__(self, front: Pipeline) -> None:
        self._stages: dict[object, Stage] = {}
        self._roles: list[str] = []
        self.levels = self.add(Follower, "follower", FRAME, front.levels).value

    @property
    def stages(self) -> tuple[Stage, ...]:
        return tuple(self._stages.values())

    def add(self, kind: Callable[..., Added], role: str, schedule: Schedule, *given: Any) -> Added:
        """A new stage, unless the very same one is there already."""
        key = (
            role,
            *(str(each.tolist()) if isinstance(each, np.ndarray) else each for each in given),
        )
        if key not in self._stages:
            self._roles.append(role)
            number = self._roles.count(role)
            name = f"keyword_{role}" + (f"_{number}" if number > 1 else "")
            self._stages[key] = kind(name, schedule, *given)
        return cast(Added, self._stages[key])


def contrast(wiring: Wiring, boosts_q8: IntArray) -> Field:
    return wiring.add(Contrast, "contrast", QUARTERS[0], wiring.levels, boosts_q8).value_q8


def cepstra(wiring: Wiring) -> Field:
    return wiring.add(Dense, "cepstra", HALVES[0], wiring.levels, CEPSTRA).value


def contrast_features(wiring: Wiring, boosts_q8: IntArray, gains_q15: IntArray) -> Field:
    source = contrast(wiring, boosts_q8)
    return wiring.add(Context, "features", QUARTERS[0], source, gains_q15).value


def cepstral_features(wiring: Wiring, gains_q15: IntArray) -> Field:
    return wiring.add(Context, "features", HALVES[1], cepstra(wiring), gains_q15).value


@dataclass(frozen=True)
class Templates:
    """The default detector: a chain of spectral patterns, against the best of the background's."""

    boosts_q8: IntArray
    gains_q15: IntArray
    background: IntArray  # [pattern, bias and weights]
    states: IntArray  # [state, bias and weights]
    penalties: IntArray

    def score(self, wiring: Wiring) -> Field:
        features = contrast_features(wiring, self.boosts_q8, self.gains_q15)
        rivals = wiring.add(Affinity, "background", QUARTERS[1], features, self.background).value
        states = wiring.add(Affinity, "states", QUARTERS[2], features, self.states).value
        return wiring.add(Chain, "chain", QUARTERS[3], states, rivals, self.penalties).score


@dataclass(frozen=True)
class Hmms:
    """The thesis's detector: a vector quantiser, and discrete HMMs of the word and the fillers."""

    gains_q15: IntArray
    codebook: IntArray  # [codeword, bias and weights]
    emissions: IntArray  # [codeword, filler or state]
    arrivals: IntArray
    links: IntArray

    def score(self, wiring: Wiring) -> Field:
        features = cepstral_features(wiring, self.gains_q15)
        matches = wiring.add(Affinity, "codebook", HALVES[1], features, self.codebook).value
        costs = wiring.add(Emissions, "emissions", HALVES[0], matches, self.emissions).costs
        return wiring.add(Viterbi, "viterbi", HALVES[0], costs, self.arrivals, self.links).score


@dataclass(frozen=True)
class Keyword:
    name: str
    detector: Templates | Hmms
    threshold: int


def keyword_block(
    front: Pipeline,
    keywords: Sequence[Keyword],
    *,
    twice: bool = False,
    min_level_db_fs: float | None = None,
) -> Block:
    """The label is a keyword's index for about 300 ms after it is heard, and otherwise -1."""
    wiring = Wiring(front)
    scores = tuple(keyword.detector.score(wiring) for keyword in keywords)
    thresholds = tuple(keyword.threshold for keyword in keywords)
    gate = None
    if min_level_db_fs is not None:
        least_q8 = level_q8(min_level_db_fs)
        gate = wiring.add(LevelGate, "loud", TRIGGER, wiring.levels, LEVEL_BANDS, least_q8).open
    label = wiring.add(Trigger, "trigger", TRIGGER, scores, thresholds, gate).label
    if twice:
        steps = round(TWICE_WITHIN_S / (TRIGGER.period * front.tick_s))
        label = wiring.add(Twice, "twice", TRIGGER, label, steps).label
    names = tuple(keyword.name for keyword in keywords)
    return Block("keyword", wiring.stages, Classifier(names, label, momentary=True))
