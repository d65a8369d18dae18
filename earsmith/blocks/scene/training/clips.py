"""Clips to fit and to validate the MLP's two networks on, from different recordings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from earsmith.fixedpoint.blocks.mlp import LABELS
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import FloatArray
from earsmith.io.progress import Tally
from earsmith.learning.examples import LEAST_CLASS_S
from earsmith.learning.levenberg_marquardt import Task
from earsmith.stimuli import augment
from earsmith.stimuli.clips import IN_NOISE, NOISE, Clips
from earsmith.stimuli.mixing import Pcm, Sound

VALIDATION_EVERY = 4  # one recording in this many is held out
CLIPS_PER_VARIANT = 6
MOST_VARIANTS = 250  # of 1 MB each


class Measured(NamedTuple):
    """A row of inputs for each clip, and its label."""

    inputs: FloatArray
    labels: np.ndarray

    def speech(self, columns: Sequence[int]) -> Task:
        return Task(self.inputs[:, columns], self.labels != NOISE)

    def noisy(self, columns: Sequence[int]) -> Task:
        spoken = self.labels != NOISE
        return Task(self.inputs[spoken][:, columns], self.labels[spoken] == IN_NOISE)


def measure(
    clips: Clips, inputs: Callable[[str, Pcm], FloatArray], rng: np.random.Generator, tally: Tally
) -> Measured:
    rows = [
        inputs(name, clip) for name in LABELS for _, clip in tally.count(clips.trials(name, rng))
    ]
    return Measured(np.array(rows), np.repeat(LABELS, clips.trials_per_class))


def training_and_validation(recorded: Clips, rng: np.random.Generator) -> tuple[Clips, Clips]:
    """Both sets are cut from variants of their recordings. The second has half as many clips."""
    for name, sounds in recorded.sounds.items():
        seconds = sum(sound.seconds for sound in sounds)
        if len(sounds) < 2 or seconds < LEAST_CLASS_S:
            raise EarsmithError(
                f"there is only {seconds:.1f} s of {name}, in {len(sounds)} recording"
                f"{'s' * (len(sounds) > 1)}; give at least {LEAST_CLASS_S} s in two or more, since "
                "some are held out to choose the hidden sizes"
            )

    def part(held_out: bool, count: int) -> Clips:
        def varied(sounds: Sequence[Sound]) -> list[Sound]:
            own = [s for i, s in enumerate(sounds) if (i % VALIDATION_EVERY == 1) == held_out]
            turns = range(max(len(own), min(count // CLIPS_PER_VARIANT, MOST_VARIANTS)))
            return [augment.variant(own[i % len(own)], rng) for i in turns]

        sounds = {name: varied(members) for name, members in recorded.sounds.items()}
        return replace(recorded, sounds=sounds, trials_per_class=count)

    return part(False, recorded.trials_per_class), part(True, recorded.trials_per_class // 2)
