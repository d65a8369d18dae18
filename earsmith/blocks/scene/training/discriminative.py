"""Fits every table at once, by gradient ascent on the probability of the right scene.

Maximum likelihood spends codewords and states on the speech, which all scenes share. This
criterion spends them on what differs: the small fluctuations in the gaps of the speech.

The choice of codeword is not differentiable, so it starts as a softmax over closeness and is
annealed. The last steps use the nearest codeword, and move only the HMMs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from earsmith.fixedpoint.formats import FloatArray
from earsmith.io.progress import Tally
from earsmith.learning.adam import Adam
from earsmith.learning.examples import Examples
from earsmith.learning.hmm import forward_backward
from earsmith.learning.quantiser import Quantiser, closeness, lloyd

BATCH = 48
FRAMES = 768  # 6 s: about the time that a decision may take
EVIDENCE_WEIGHT = 0.15  # successive codewords overlap, so likelihoods overstate the evidence
SHARPNESS = (2.0, 12.0)  # of the softmax, first and last, for features of unit variance
SOFT_SHARE = 0.8  # of the steps
EMISSION_SPAN = 6.0  # in nats, within one state


@dataclass
class Network:
    """The classifier with one HMM per scene, its probabilities held as unbounded logits."""

    quantiser: Quantiser
    transition_logits: FloatArray  # [scene, from, to]
    emission_logits: FloatArray  # [scene, state, codeword]

    @property
    def tables(self) -> list[FloatArray]:
        front = self.quantiser
        hmms = [self.transition_logits, self.emission_logits]
        return [*hmms, front.codebook, front.taps, front.cepstra]

    def probabilities(self) -> tuple[FloatArray, FloatArray]:
        """The transitions and the emissions."""
        return softmax(self.transition_logits, axis=-1), softmax(self.emission_logits, axis=-1)

    def score_and_gradients(
        self, batch: Examples, sharpness: float | None
    ) -> tuple[float, list[FloatArray]]:
        """The summed log probability of the right scenes, and its gradient for each table.

        Without a `sharpness` the nearest codeword is taken, and only the HMMs get gradients.
        """
        front = self.quantiser
        cepstra = front.project(batch.levels_q8)
        features = front.deltas(cepstra).reshape(-1, len(front.cepstra))
        transitions, emissions = self.probabilities()
        scenes, states, codewords = emissions.shape
        log_emissions = np.log(emissions).reshape(-1, codewords)

        shares = np.zeros((codewords, len(features)), np.float32)
        if sharpness is None:
            shares[front.codewords(features, batch.quiet).ravel(), np.arange(len(features))] = 1
        else:
            near = closeness(features, front.codebook)
            # Stopping at e^-30 keeps the products below clear of slow subnormal numbers.
            weights = np.exp(np.maximum(sharpness * (near - near.max(axis=0)), -30))
            shares[-1] = batch.quiet[:, front.frames_at(0)].ravel()
            shares[:-1] = weights * ((1 - shares[-1]) / weights.sum(axis=0))

        observed = np.exp(shares.T @ log_emissions.T).reshape(len(cepstra), -1, scenes, states)
        found = forward_backward(observed, transitions)
        posteriors = softmax(EVIDENCE_WEIGHT * found.log_likelihood, axis=-1)
        right = np.eye(scenes, dtype=np.float32)[batch.classes]
        score = float(np.log((right * posteriors).sum(axis=1) + 1e-30).sum())

        error = EVIDENCE_WEIGHT * (right - posteriors)
        by_observed = (found.occupancy * error[:, None, :, None]).reshape(len(features), -1)
        gradients = [
            _through_softmax(np.einsum("es,esij->sij", error, found.moves), transitions),
            _through_softmax((shares @ by_observed).T.reshape(emissions.shape), emissions),
        ]
        if sharpness is not None:
            soft, by_share = shares[:-1], log_emissions.T[:-1] @ by_observed.T
            by_closeness = sharpness * soft * (by_share - (soft * by_share).sum(axis=0))
            gradients += self._quantiser_gradients(by_closeness, features, cepstra, batch)
        return score, gradients

    def _quantiser_gradients(
        self, by_closeness: FloatArray, features: FloatArray, cepstra: FloatArray, batch: Examples
    ) -> list[FloatArray]:
        front = self.quantiser
        by_codebook = by_closeness @ features - by_closeness.sum(axis=1)[:, None] * front.codebook
        by_deltas = (2 * by_closeness.T @ front.codebook).reshape(
            len(cepstra), -1, len(front.cepstra)
        )
        # The taps sum to zero, so the mean has no effect, but it would swamp their gradient.
        centred = cepstra - cepstra.mean(axis=1, keepdims=True)
        by_taps, by_cepstra = np.empty_like(front.taps), np.zeros_like(cepstra)
        for lag, tap in enumerate(front.taps):
            by_taps[lag] = np.einsum("edf,edf", centred[:, front.frames_at(lag)], by_deltas)
            by_cepstra[:, front.frames_at(lag)] += tap * by_deltas
        by_weights = np.tensordot(by_cepstra, batch.levels_q8.astype(np.float32), ((0, 1), (0, 1)))
        return [2 * by_codebook, by_taps - by_taps.mean(), by_weights / 256]


def _through_softmax(by_logarithm: FloatArray, probabilities: FloatArray) -> FloatArray:
    return np.asarray(by_logarithm - probabilities * by_logarithm.sum(axis=-1, keepdims=True))


def _batch(examples: Examples, size: int, rng: np.random.Generator) -> Examples:
    chosen = rng.integers(len(examples.classes), size=size)
    start = rng.integers(examples.quiet.shape[1] - FRAMES + 1)
    part = chosen, slice(start, start + FRAMES)
    return Examples(
        examples.levels_q8[part], examples.quiet[part], examples.classes[chosen], examples.rate_hz
    )


def _start(
    examples: Examples, quantiser: Quantiser, codewords: int, states: int, rng: np.random.Generator
) -> Network:
    """All scenes alike, with states for a steady, a rising and a falling level."""
    sample = _batch(examples, 4 * BATCH, rng)
    loud = ~sample.quiet[:, quantiser.frames_at(0)].ravel()
    features = quantiser.features(sample.levels_q8)[loud | ~loud.any()]
    spread = features.std(axis=0) + 1e-3
    quantiser.cepstra /= spread[:, None]
    quantiser.codebook = 0.7 * lloyd(features / spread, codewords - 1, rng)  # crowded near rest

    centres = np.pad(quantiser.codebook, ((0, 1), (0, 0)))
    biases = [-2 * np.linalg.norm(centres, axis=1), centres[:, 0], -centres[:, 0]][:states]
    emission_logits = rng.normal(0, 0.1, (states, codewords))
    emission_logits[: len(biases)] += biases
    copies = examples.classes.max() + 1, 1, 1
    return Network(
        quantiser,
        np.tile(2 * np.eye(states, dtype=np.float32), copies),
        np.tile(emission_logits.astype(np.float32), copies),
    )


def fit(
    examples: Examples,
    quantiser: Quantiser,
    codewords: int,
    states: int,
    steps: int,
    rng: np.random.Generator,
    tally: Tally,
) -> tuple[FloatArray, FloatArray]:
    """Fit `quantiser` in place, with Adam. Returns each class's transitions and emissions."""
    network = _start(examples, quantiser, codewords, states, rng)
    learning_rates = 0.03, 0.03, 0.02, 0.01, 0.03 * np.abs(quantiser.cepstra).mean()
    optimisers = [Adam(table) for table in network.tables]
    for step in tally.count(range(steps)):
        annealed = step / (SOFT_SHARE * steps)
        sharpness = (
            SHARPNESS[0] * (SHARPNESS[1] / SHARPNESS[0]) ** annealed if annealed < 1 else None
        )
        _, gradients = network.score_and_gradients(_batch(examples, BATCH, rng), sharpness)
        schedule = min(1, 2.5 * (1 - step / steps))
        for gradient, table, learning_rate, adam in zip(
            gradients, network.tables, learning_rates, optimisers, strict=False
        ):
            table += adam.step(gradient, schedule * learning_rate)
        quantiser.taps -= quantiser.taps.mean()
        logits = network.emission_logits
        np.maximum(logits, logits.max(axis=-1, keepdims=True) - EMISSION_SPAN, out=logits)
    return network.probabilities()
