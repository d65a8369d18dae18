"""From labelled recordings to a scene model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import Field

from earsmith.blocks.scene.models.base import MAX_SCENES, SceneModel
from earsmith.blocks.scene.models.gaps import GapsModel, SceneWeights
from earsmith.blocks.scene.models.hmm import (
    MAX_CODEWORDS,
    MAX_STATES,
    MAX_TAPS,
    HmmModel,
    SceneHmm,
    SourceHmm,
)
from earsmith.blocks.scene.training import discriminative, gaps, recall
from earsmith.blocks.scene.training.gaps import GapsRecipe
from earsmith.blocks.scene.training.mlp import MlpRecipe, train_mlp
from earsmith.design import Design, DesignSource
from earsmith.fixedpoint.blocks.scene import EMISSION_RANGE
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.stages.spectrum import BANDS
from earsmith.io.documents import Section, check, unknown
from earsmith.io.files import StrPath
from earsmith.io.progress import Progress, Tally
from earsmith.learning import baum_welch, examples
from earsmith.learning.hmm import normalise
from earsmith.learning.quantiser import Quantiser
from earsmith.recordings.audio import to_pcm
from earsmith.recordings.dataset import Dataset
from earsmith.stimuli import mixing
from earsmith.stimuli.clips import clip_classes
from earsmith.stimuli.mixing import BABBLE, FULL_SCALE_DB_SPL, SPEECH, TRAFFIC, Pcm, Sound
from earsmith.stimuli.trials import TRIAL_BLOCKS, Protocol

STANDARD_CLASSES = (SPEECH, TRAFFIC, BABBLE)
_OTHER_LEVEL_DB = 6  # Training moves each recording by as much.
SOURCE_STAY_PROBABILITY = 0.5  # of the environment HMM, between speech and a scene's noise


class Recipe(Section):
    """The sizes of a model, how it is fitted, and how readily it changes scene."""

    method: Literal["discriminative", "baum_welch"]
    features: int = Field(ge=1, le=BANDS)
    delta_frames: int = Field(ge=2, le=MAX_TAPS)
    codewords: int = Field(ge=3, le=MAX_CODEWORDS)
    states: int = Field(ge=1, le=MAX_STATES)
    frames_per_decision: Literal[1, 2, 4, 8, 16, 32, 64]
    floor_bits: float = Field(ge=1, le=1000)  # the furthest that a scene may fall behind
    margin_bits: float = Field(ge=0)
    examples: int = Field(ge=1, le=20_000)  # of 8 s, per class
    steps: int = Field(default=600, ge=1, le=100_000)  # of the discriminative method

    @property
    def variants(self) -> int:
        """The augmented sounds per class that the examples are cut from."""
        return -(-self.examples // 8)

    def work(self, classes: int) -> int:
        """The steps that its progress is counted in."""
        extra = classes * self.variants + self.steps if self.method == "discriminative" else 0
        return classes * self.examples + extra


RECIPES: dict[str, Recipe | GapsRecipe | MlpRecipe] = {
    "default": GapsRecipe(),
    "hmm": Recipe(
        method="discriminative",
        features=3,
        delta_frames=16,
        codewords=16,
        states=3,
        frames_per_decision=4,
        floor_bits=32,
        margin_bits=20,
        examples=800,
    ),
    "thesis": Recipe(
        method="baum_welch",
        features=4,
        delta_frames=12,
        codewords=16,
        states=4,
        frames_per_decision=2,
        floor_bits=60,
        margin_bits=0,
        examples=200,
    ),
    "mlp": MlpRecipe(),
}


@dataclass(frozen=True)
class _Material:
    sounds: Mapping[str, Sequence[Sound]]
    mixed: bool
    full_scale_db_spl: float
    rate_hz: int

    @property
    def labels(self) -> list[str]:
        return [mixing.scene_label(name) if self.mixed else name for name in self.sounds]

    def augmented(
        self, plan: Recipe | GapsRecipe, synthetic: float, rng: np.random.Generator, tally: Tally
    ) -> examples.Examples:
        """Examples of each scene, with this share of `synthetic` traffic and babble."""
        sounds = examples.variants(
            self.sounds, plan.variants, rng, tally, mixed=self.mixed, synthetic_share=synthetic
        )
        make = examples.mixtures(sounds, rng) if self.mixed else examples.excerpts(sounds, rng)
        return self.listen(make, plan.examples, tally)

    def listen(self, make: examples.Maker, each: int, tally: Tally) -> examples.Examples:
        classes = len(self.sounds)
        return examples.listen(make, classes, each, self.full_scale_db_spl, self.rate_hz, tally)

    def trial(self, label: str, *, alone: bool, rng: np.random.Generator) -> Pcm:
        """A scene as it was trained on: as recorded, in a mixture, or its source `alone`."""
        name = self._class(label)
        if self.mixed and not alone:
            return Protocol(self.sounds, self.full_scale_db_spl, 1).scene(name, 1, rng)
        db_fs = rng.uniform(*mixing.SPEECH_DB_SPL) - self.full_scale_db_spl if self.mixed else None
        return to_pcm(mixing.pick(self.sounds[name], rng).excerpt(TRIAL_BLOCKS, rng, db_fs))

    def why_alike(self, labels: Sequence[str]) -> str:
        """The cause and the remedy, if these scenes' levels explain why they are confused."""
        if self.mixed:
            return ""
        lower, higher = sorted(map(self._db_spl, labels))
        quiet = f"all under {examples.QUIET_DB_SPL:.0f} counts as quiet"
        if higher < examples.QUIET_DB_SPL:
            return (
                f"they are at up to {higher:.0f} dB SPL, and {quiet}, so check the design's "
                "input_full_scale_db_spl, or merge them"
            )
        if lower >= examples.QUIET_DB_SPL and higher - lower > _OTHER_LEVEL_DB:
            return (
                f"they are at {lower:.0f} and {higher:.0f} dB SPL, but a model makes little of "
                f"level, except that {quiet}; merge them, or try another recipe"
            )
        return ""

    def _db_spl(self, label: str) -> float:
        power = np.median([sound.power for sound in self.sounds[self._class(label)]]) + 1e-3
        return float(10 * np.log10(power / 32768**2) + self.full_scale_db_spl)

    def _class(self, label: str) -> str:
        return list(self.sounds)[self.labels.index(label)]


def train_scene(
    data: StrPath | Dataset,
    recipe: str = "default",
    *,
    classes: Sequence[str] | None = None,
    design: DesignSource = None,
    as_recorded: bool = False,
    share_alike: bool = False,
    seed: int = 0,
    channel: int | None = None,
    progress: Progress | None = None,
    **changes: Any,
) -> SceneModel:
    """Train on `data`, or on its `train` split. `changes` replace fields of the `Recipe`.

    If there is a class called `speech`, the scenes are `clean_speech` and `speech_in_NAME` for
    each other class. Otherwise, or if `as_recorded`, each class is a scene, and the recordings'
    own levels count, by the design's calibration. The model is for the design's sample rate.
    """
    if recipe not in RECIPES:
        raise EarsmithError(unknown("recipe", recipe, list(RECIPES)))
    plan = RECIPES[recipe]
    if stray := changes.keys() & Recipe.model_fields.keys() - type(plan).model_fields.keys():
        raise EarsmithError(f"the {recipe} recipe has no {min(stray)}; choose the recipe hmm")
    plan = check(type(plan), plan.model_dump() | changes, f"the {recipe} recipe")
    if plan.margin_bits + 1 > plan.floor_bits:
        raise EarsmithError("the margin must be a bit or more under the floor; lower it")
    rng = mixing.seeded(seed)
    audio = Design.load(design).settings.audio
    full_scale_db_spl, rate_hz = audio.input_full_scale_db_spl, audio.sample_rate_hz
    dataset = Dataset.open(data).on_channel(channel)
    if isinstance(plan, MlpRecipe):
        names = clip_classes(dataset, classes, as_recorded=as_recorded)
        chosen = dataset.only(names, "train", share_alike=share_alike)
        return train_mlp(chosen, plan, full_scale_db_spl, rate_hz, seed, progress)
    chosen = _choose(dataset, classes, share_alike)
    mixed = not as_recorded and SPEECH in chosen.classes
    if mixed:
        mixing.require_noises(dataset, chosen.classes)
    tally = Tally(progress, len(chosen.recordings) + plan.work(len(chosen.classes)))
    sounds = mixing.load_sounds(chosen, tally, mixed=mixed)
    if mixed:  # The first scene wins a tie.
        sounds = {SPEECH: sounds[SPEECH]} | sounds
    examples.require_enough(sounds, chosen)

    material = _Material(sounds, mixed, FULL_SCALE_DB_SPL if mixed else full_scale_db_spl, rate_hz)
    description = describe(recipe, seed, sounds, dataset)
    model = _fit(material, plan, description, rng, tally).trained_at(rate_hz)
    alone = isinstance(plan, Recipe) and plan.method == "baum_welch"
    decide = recall.decider(model, material.full_scale_db_spl)
    play = partial(material.trial, alone=alone, rng=rng)
    recall.require_told_apart(dataset, model.labels, play, decide, material.why_alike)
    return model


def _fit(
    material: _Material,
    plan: Recipe | GapsRecipe,
    description: str,
    rng: np.random.Generator,
    tally: Tally,
) -> SceneModel:
    if isinstance(plan, GapsRecipe):
        return _fit_gaps(material, plan, description, rng, tally)
    quantiser = Quantiser.published(plan.features, plan.delta_frames, plan.frames_per_decision)
    fit = _fit_scenes if plan.method == "discriminative" else _fit_sources
    sources, scenes = fit(material, quantiser, plan, rng, tally)
    return hmm_model(description, quantiser, sources, scenes, plan)


def hmm_model(
    description: str,
    quantiser: Quantiser,
    sources: list[SourceHmm],
    scenes: list[SceneHmm],
    plan: Recipe,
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
        switch_probability=2.0**-plan.floor_bits,
        margin_bits=plan.margin_bits,
    )


def _choose(data: Dataset, classes: Sequence[str] | None, share_alike: bool) -> Dataset:
    """A manifest may list audio for other jobs too, so the standard classes are taken alone."""
    standard = data.origin.is_file() and set(STANDARD_CLASSES) <= data.classes.keys()
    names = classes or (STANDARD_CLASSES if standard else list(data.classes))
    chosen = data.only(names, "train", share_alike=share_alike)
    if not 2 <= len(chosen.classes) <= MAX_SCENES:
        raise EarsmithError(
            f"{data.origin}: a classifier needs 2 to {MAX_SCENES} classes, "
            f"not {len(chosen.classes)}; add or merge some"
        )
    for name in chosen.classes:
        if len(name) > 80 or not name.isprintable():
            raise EarsmithError(f"{data.origin}: rename {name!r} in at most 80 printable letters")
    return chosen


def describe(recipe: str, seed: int, sounds: Mapping[str, Sequence[Sound]], data: Dataset) -> str:
    offered = data.only(list(sounds), "train").classes
    amounts = (_amount(name, sounds[name], len(offered[name])) for name in sounds)
    return f"The {recipe} recipe with seed {seed}, on {', '.join(amounts)}."


def _amount(name: str, used: Sequence[Sound], offered: int) -> str:
    count = f"{len(used)} recording{'s' * (len(used) > 1)}"
    unused = f"; {offered - len(used)} share-alike left out" if offered > len(used) else ""
    return f"{name} ({count}, {sum(sound.seconds for sound in used):.0f} s{unused})"


def _fit_gaps(
    material: _Material, plan: GapsRecipe, description: str, rng: np.random.Generator, tally: Tally
) -> GapsModel:
    heard = material.augmented(plan, plan.synthetic_share, rng, tally)
    weights, biases = gaps.fit(heard, material.full_scale_db_spl, plan, rng)
    rows = zip(material.labels, listed(weights), listed(biases), strict=True)
    return GapsModel(
        description=description,
        quiet_db_spl=examples.QUIET_DB_SPL,
        scenes=[SceneWeights(label=label, weights=row, bias=bias) for label, row, bias in rows],
        switch_probability=2.0**-plan.floor_bits,
        margin_bits=plan.margin_bits,
    )


def _fit_scenes(
    material: _Material,
    quantiser: Quantiser,
    plan: Recipe,
    rng: np.random.Generator,
    tally: Tally,
) -> tuple[list[SourceHmm], list[SceneHmm]]:
    """One HMM per scene, fitted to tell augmented examples of the scenes apart."""
    heard = material.augmented(plan, examples.SYNTHETIC_SHARE, rng, tally)
    tables = discriminative.fit(
        heard, quantiser, plan.codewords, plan.states, plan.steps, rng, tally
    )
    labels = material.labels
    return source_hmms(labels, *tables), [SceneHmm(label=name, sources=[name]) for name in labels]


def _fit_sources(
    material: _Material,
    quantiser: Quantiser,
    plan: Recipe,
    rng: np.random.Generator,
    tally: Tally,
) -> tuple[list[SourceHmm], list[SceneHmm]]:
    """One HMM per sound. A noisy scene takes turns between its noise and the speech."""
    sounds, stay = material.sounds, SOURCE_STAY_PROBABILITY
    make = examples.excerpts(sounds, rng, mixing.SPEECH_DB_SPL if material.mixed else None)
    heard = material.listen(make, plan.examples, tally)
    tables = baum_welch.fit(heard, quantiser, plan.codewords, plan.states, rng)
    turns = listed(np.array([[stay, 1 - stay], [1 - stay, stay]]))
    scenes = [
        SceneHmm(label=mixing.scene_label(name), sources=[name, SPEECH], transitions=turns)
        if material.mixed and name != SPEECH
        else SceneHmm(label=mixing.scene_label(name) if material.mixed else name, sources=[name])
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


def listed(table: FloatArray) -> Any:
    """Nested lists, to five significant digits: more than the firmware's words can hold."""
    return np.vectorize(lambda value: float(f"{value:.5g}"))(table).tolist()
