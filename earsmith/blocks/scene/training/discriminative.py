"""Fits every table at once, by gradient ascent on the probability of the right scene.

Maximum likelihood spends codewords and states on the speech, which all scenes share. This
criterion spends them on what differs: the small fluctuations in the gaps of the speech.

The choice of codeword has no slope, so it starts as a softmax over closeness and is sharpened
step by step. The last steps use the true choice, and move only the HMMs.
"""

from dataclasses import dataclass

import numpy as np

from earsmith.fixedpoint.formats import FloatArray
from earsmith.io.progress import Tally
from earsmith.learning.examples import Examples
from earsmith.learning.hmm import forward_backward, normalise
from earsmith.learning.quantiser import Quantiser, closeness, lloyd

BATCH = 48
FRAMES = 768  # 6 s: about the time that a decision may take
EVIDENCE_WEIGHT = 0.15  # successive codewords overlap, so likelihoods overstate the evidence
SHARPNESS = (2.0, 12.0)  # of the softmax, first and last, for features of unit variance
SOFT_SHARE = 0.8  # of the steps
EMISSION_SPAN = 6.0  # in nats, within one state


def softmax(logits: FloatArray) -> FloatArray:
    return normalise(np.exp(logits - logits.max(axis=-1, keepdims=True)))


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

    def slopes(self, batch: Examples, sharpness: float | None) -> tuple[float, list[FloatArray]]:
        """The summed log probability of the right scenes, and its slopes in `tables`.

        Without a `sharpness` the nearest codeword is taken, and only the HMMs have slopes.
        """
        front = self.quantiser
        cepstra = front.project(batch.levels_q8)
        features = front.deltas(cepstra).reshape(-1, len(front.cepstra))
        transitions, emissions = softmax(self.transition_logits), softmax(self.emission_logits)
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
        beliefs = softmax(EVIDENCE_WEIGHT * found.log_likelihood)
        right = np.eye(scenes, dtype=np.float32)[batch.classes]
        score = float(np.log((right * beliefs).sum(axis=1) + 1e-30).sum())

        pull = EVIDENCE_WEIGHT * (right - beliefs)
        by_observed = (found.occupancy * pull[:, None, :, None]).reshape(len(features), -1)
        slopes = [
            _through_softmax(np.einsum("es,esij->sij", pull, found.moves), transitions),
            _through_softmax((shares @ by_observed).T.reshape(emissions.shape), emissions),
        ]
        if sharpness is not None:
            soft, by_share = shares[:-1], log_emissions.T[:-1] @ by_observed.T
            by_closeness = sharpness * soft * (by_share - (soft * by_share).sum(axis=0))
            slopes += self._quantiser_slopes(by_closeness, features, cepstra, batch)
        return score, slopes

    def _quantiser_slopes(
        self, by_closeness: FloatArray, features: FloatArray, cepstra: FloatArray, batch: Examples
    ) -> list[FloatArray]:
        front = self.quantiser
        by_codebook = by_closeness @ features - by_closeness.sum(axis=1)[:, None] * front.codebook
        by_deltas = (2 * by_closeness.T @ front.codebook).reshape(
            len(cepstra), -1, len(front.cepstra)
        )
        # The taps sum to zero, so the mean has no effect; left in, it would swamp their slopes.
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
    leanings = [-2 * np.linalg.norm(centres, axis=1), centres[:, 0], -centres[:, 0]][:states]
    emission_logits = rng.normal(0, 0.1, (states, codewords))
    emission_logits[: len(leanings)] += leanings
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
    rates = 0.03, 0.03, 0.02, 0.01, 0.03 * np.abs(quantiser.cepstra).mean()
    means = [np.zeros_like(table) for table in network.tables]
    squares = [np.zeros_like(table) for table in network.tables]
    for step in tally.count(range(steps)):
        cooled = step / (SOFT_SHARE * steps)
        sharpness = SHARPNESS[0] * (SHARPNESS[1] / SHARPNESS[0]) ** cooled if cooled < 1 else None
        _, slopes = network.slopes(_batch(examples, BATCH, rng), sharpness)
        pace = min(1, 2.5 * (1 - step / steps))
        for slope, table, rate, mean, square in zip(
            slopes, network.tables, rates, means, squares, strict=False
        ):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            table += pace * rate * mean / (np.sqrt(square / (1 - 0.99 ** (step + 1))) + 1e-8)
        quantiser.taps -= quantiser.taps.mean()
        logits = network.emission_logits
        np.maximum(logits, logits.max(axis=-1, keepdims=True) - EMISSION_SPAN, out=logits)
    return softmax(network.transition_logits), softmax(network.emission_logits)
