"""The thesis's training: a Lloyd codebook, then one HMM per source on that source alone."""

import numpy as np

from earsmith.fixedpoint.formats import FloatArray, IntArray
from earsmith.learning.examples import Examples
from earsmith.learning.hmm import baum_welch_pass, normalise
from earsmith.learning.quantiser import Quantiser, lloyd, nearest

PASSES = 5
EMISSION_FLOOR = 0.002


def fit(
    examples: Examples, quantiser: Quantiser, codewords: int, states: int, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Give `quantiser` its codebook. Returns each class's transitions and emissions."""
    features = quantiser.features(examples.levels_q8)
    quantiser.codebook = lloyd(features, codewords - 1, rng)
    observed = quantiser.codewords(features, examples.quiet)
    by_example = features.reshape(*observed.shape, -1)
    fitted = []
    for number in np.unique(examples.classes):
        own = examples.classes == number
        transitions, emissions = fit_ergodic(by_example[own], observed[own], codewords, states, rng)
        fitted.append((transitions, normalise(emissions + EMISSION_FLOOR)))
    return np.array([each[0] for each in fitted]), np.array([each[1] for each in fitted])


def fit_ergodic(
    features: FloatArray, observed: IntArray, codewords: int, states: int, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Transitions and emissions for `observed[example, step]`, from clusters of its `features`."""
    points = np.concatenate(features)
    counts = np.ones((states, codewords))
    np.add.at(counts, (nearest(points, lloyd(points, states, rng)), observed.ravel()), 1)
    transitions, emissions = normalise(np.ones((states, states))), normalise(counts)
    for _ in range(PASSES):
        transitions, emissions = baum_welch_pass(observed, transitions, emissions)
    return transitions, emissions
