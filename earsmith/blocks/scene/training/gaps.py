"""The default recipe: softmax regression on each example's mean features.

The firmware's evidence is linear in the features, so its mean over time is what is fitted here.
"""

import numpy as np
from pydantic import Field

from earsmith.blocks.scene.models.gaps import GapsModel, SceneWeights
from earsmith.blocks.scene.training.recipe import FloorBits, MarginBits, listed
from earsmith.blocks.scene.training.training_set import ExampleRecipe, TrainingSet
from earsmith.fixedpoint.blocks.frontend import frontend
from earsmith.fixedpoint.blocks.gap_scene import feature_stages
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.stages.gaps import FEATURES, GAP, HEARD
from earsmith.io.progress import Tally
from earsmith.learning import softmax
from earsmith.learning.examples import QUIET_DB_SPL, Examples, outputs

WARM_UP_STEPS = 8
LEAST_SPREAD = 0.015  # in log2 of power, for a feature that hardly varies within a class
EVIDENCE_STEPS = 16  # an example's log odds are taken as the evidence of this many steps, 1 s


class GapsRecipe(ExampleRecipe):
    examples: int = Field(default=1600, ge=1, le=20_000)  # of 8 s, per class
    synthetic_share: float = Field(default=0.3, ge=0, le=1)  # of the traffic and the babble
    ridge: float = Field(default=0.025, gt=0)
    floor_bits: FloorBits = 16
    margin_bits: MarginBits = 8

    def work(self, classes: int) -> int:
        return classes * (self.variants + self.examples)

    def fit(
        self, training: TrainingSet, description: str, rng: np.random.Generator, tally: Tally
    ) -> GapsModel:
        examples = training.augmented(self, self.synthetic_share, rng, tally)
        weights, biases = _fit_evidence(examples, training.full_scale_db_spl, self.ridge, rng)
        rows = zip(training.labels, listed(weights), listed(biases), strict=True)
        return GapsModel(
            description=description,
            quiet_db_spl=QUIET_DB_SPL,
            scenes=[SceneWeights(label=label, weights=row, bias=bias) for label, row, bias in rows],
            **self.switching,
        )


def mean_features(examples: Examples, full_scale_db_spl: float) -> FloatArray:
    """[example, feature], from the integer stages, in log2 of power."""
    front = frontend(rate_hz=examples.rate_hz)
    runs = outputs(examples, front, feature_stages(front, QUIET_DB_SPL - full_scale_db_spl))
    return np.array([run[WARM_UP_STEPS:].mean(axis=0) / 256 for run in runs])


def _fit_evidence(
    examples: Examples, full_scale_db_spl: float, ridge: float, rng: np.random.Generator
) -> softmax.Layer:
    """The weights and biases of one step's evidence, in bits."""
    features, classes = mean_features(examples, full_scale_db_spl), examples.classes
    # A feature is 0 while its flag is, so its mean would mostly tell how often that is.
    flags = np.where(np.arange(FEATURES) > GAP, GAP, HEARD)
    totals = features.sum(axis=0)
    centring = np.eye(FEATURES)
    centring[flags[1:], np.arange(1, FEATURES)] = -(totals / np.maximum(totals[flags], 1e-9))[1:]
    centred = features @ centring

    within = [centred[classes == number].std(axis=0) for number in np.unique(classes)]
    spreads = np.maximum(np.median(within, axis=0), LEAST_SPREAD)
    ((weights, biases),) = softmax.fit(centred, classes, spreads, [], ridge, rng)
    bits = 1 / (np.log(2) * EVIDENCE_STEPS)
    return softmax.Layer(bits * weights @ centring.T, bits * biases)
