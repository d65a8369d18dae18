"""The `hmm` and `thesis` recipes: a quantiser, and an HMM for each scene or for each source."""

from typing import Literal

import numpy as np
from pydantic import Field

from earsmith.blocks.scene.models.hmm import (
    MAX_CODEWORDS,
    MAX_STATES,
    MAX_TAPS,
    HmmModel,
    SceneHmm,
    SourceHmm,
)
from earsmith.blocks.scene.training import discriminative
from earsmith.blocks.scene.training.recipe import listed
from earsmith.blocks.scene.training.training_set import ExampleRecipe, TrainingSet
from earsmith.fixedpoint.blocks.scene import EMISSION_RANGE
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.stages.spectrum import BANDS
from earsmith.io.progress import Tally
from earsmith.learning import baum_welch, examples
from earsmith.learning.hmm import normalise
from earsmith.learning.quantiser import Quantiser
from earsmith.stimuli import mixing
from earsmith.stimuli.mixing import SPEECH

SOURCE_STAY_PROBABILITY = 0.5  # of the environment HMM, between speech and a scene's noise


class HmmRecipe(ExampleRecipe):
    method: Literal["discriminative", "baum_welch"]
    features: int = Field(ge=1, le=BANDS)
    delta_frames: int = Field(ge=2, le=MAX_TAPS)
    codewords: int = Field(ge=3, le=MAX_CODEWORDS)
    states: int = Field(ge=1, le=MAX_STATES)
    frames_per_decision: Literal[1, 2, 4, 8, 16, 32, 64]
    steps: int = Field(default=600, ge=1, le=100_000)  # of the discriminative method

    @property
    def learns_mixtures(self) -> bool:
        return self.method == "discriminative"

    def work(self, classes: int) -> int:
        extra = classes * self.variants + self.steps if self.learns_mixtures else 0
        return classes * self.examples + extra

    def fit(
        self, training: TrainingSet, description: str, rng: np.random.Generator, tally: Tally
    ) -> HmmModel:
        quantiser = Quantiser.published(self.features, self.delta_frames, self.frames_per_decision)
        fit = _fit_scenes if self.learns_mixtures else _fit_sources
        sources, scenes = fit(training, quantiser, self, rng, tally)
        return hmm_model(description, quantiser, sources, scenes, self)


def hmm_model(
    description: str,
    quantiser: Quantiser,
    sources: list[SourceHmm],
    scenes: list[SceneHmm],
    plan: HmmRecipe,
) -> HmmModel:
    quantiser = quantiser.normalised()
    return HmmModel(
        description=description,
        cepstra=listed(quantiser.cepstra),
        delta_taps=listed(quantiser.taps),
        quiet_db_spl=examples.QUIET_DB_SPL,
        codebook=listed(quantiser.codebook),
        sources=sources,
        scenes=scenes,
        frames_per_decision=plan.frames_per_decision,
        **plan.switching,
    )


def _fit_scenes(
    training: TrainingSet,
    quantiser: Quantiser,
    plan: HmmRecipe,
    rng: np.random.Generator,
    tally: Tally,
) -> tuple[list[SourceHmm], list[SceneHmm]]:
    """One HMM per scene, fitted to tell augmented examples of the scenes apart."""
    heard = training.augmented(plan, examples.SYNTHETIC_SHARE, rng, tally)
    tables = discriminative.fit(
        heard, quantiser, plan.codewords, plan.states, plan.steps, rng, tally
    )
    labels = training.labels
    return source_hmms(labels, *tables), [SceneHmm(label=name, sources=[name]) for name in labels]


def _fit_sources(
    training: TrainingSet,
    quantiser: Quantiser,
    plan: HmmRecipe,
    rng: np.random.Generator,
    tally: Tally,
) -> tuple[list[SourceHmm], list[SceneHmm]]:
    """One HMM per sound. A noisy scene takes turns between its noise and the speech."""
    sounds, stay = training.sounds, SOURCE_STAY_PROBABILITY
    make = examples.excerpts(sounds, rng, mixing.SPEECH_DB_SPL if training.mixed else None)
    heard = training.listen(make, plan.examples, tally)
    tables = baum_welch.fit(heard, quantiser, plan.codewords, plan.states, rng)
    turns = listed(np.array([[stay, 1 - stay], [1 - stay, stay]]))
    scenes = [
        SceneHmm(label=mixing.scene_label(name), sources=[name, SPEECH], transitions=turns)
        if training.mixed and name != SPEECH
        else SceneHmm(label=mixing.scene_label(name) if training.mixed else name, sources=[name])
        for name in sounds
    ]
    return source_hmms(list(sounds), *tables), scenes


def source_hmms(
    names: list[str], transitions: FloatArray, emissions: FloatArray
) -> list[SourceHmm]:
    # Twice the firmware's least ratio, since making the rows sum to 1 again moves them.
    floored = normalise(np.maximum(emissions, 2 * emissions.max(axis=(0, 1)) / EMISSION_RANGE))
    return [
        SourceHmm(name=name, transitions=listed(moves), emissions=listed(rows))
        for name, moves, rows in zip(names, transitions, floored, strict=True)
    ]
