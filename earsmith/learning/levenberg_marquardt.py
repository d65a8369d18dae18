"""Yes-or-no networks with one logsig layer, by Levenberg-Marquardt with Bayesian regularisation.

The steps follow Hagan and Menhaj (1994). After each, the weight decay is set again from the
number of parameters that the data determine, as in Foresee and Hagan (1997).
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earsmith.fixedpoint.blocks.mlp import Network
from earsmith.fixedpoint.formats import FloatArray

HIDDEN_SIZES = range(1, 11)
MOST_STEPS = 60
_FIRST_DECAY = 0.01
_MOST_DAMPING = 1e10
_LEAST_GAIN = 1e-5  # of the objective; a step that gains less is the last


class Task(NamedTuple):
    """Examples of both answers. Those of yes count for `yes_share`, however many they are."""

    inputs: FloatArray
    answers: NDArray[np.bool_]
    yes_share: float = 0.5

    @property
    def shares(self) -> FloatArray:
        yes = self.answers.mean()
        return np.asarray(
            np.where(self.answers, self.yes_share / yes, (1 - self.yes_share) / (1 - yes))
        )

    def errors(self, network: Network) -> FloatArray:
        return np.asarray(np.sqrt(self.shares) * (2.0 * self.answers - 1 - network(self.inputs)))

    def squared_error(self, network: Network) -> float:
        return float(np.sum(self.errors(network) ** 2))

    def accuracy(self, network: Network) -> float:
        return float(np.mean(self.shares * ((network(self.inputs) > 0) == self.answers)))


def fit(task: Task, neurons: int, rng: np.random.Generator) -> Network:
    """One network from a random start. It is fitted to standardised inputs, and takes raw ones."""
    centre, spread = task.inputs.mean(axis=0), task.inputs.std(axis=0)
    spread[spread < 1e-9] = 1
    network = _minimise(task._replace(inputs=(task.inputs - centre) / spread), neurons, rng)
    gains = network.hidden[:, :-1] / spread
    return Network(np.column_stack([gains, network.hidden[:, -1] - gains @ centre]), network.output)


def choose(
    training: Task, validation: Task, sizes: Iterable[int], rng: np.random.Generator
) -> Network:
    """Fit a network for each entry of `sizes`, and keep the one with the least validation error."""
    return min((fit(training, neurons, rng) for neurons in sizes), key=validation.squared_error)


def output_jacobian(network: Network, inputs: FloatArray) -> FloatArray:
    """[example, weight]: the output's derivative by `hidden`, row by row, then by `output`."""
    active, ones = network.activations(inputs), np.ones((len(inputs), 1))
    by_sums = active * (1 - active) * network.output[:-1]
    inner = by_sums[:, :, None] * np.hstack([inputs, ones])[:, None, :]
    return np.hstack([inner.reshape(len(inputs), -1), active, ones])


def _minimise(task: Task, neurons: int, rng: np.random.Generator) -> Network:
    """Lower the squared errors plus `decay` times the squared weights."""
    count, columns = len(task.inputs), task.inputs.shape[1] + 1

    def network(weights: FloatArray) -> Network:
        return Network(weights[: -neurons - 1].reshape(neurons, columns), weights[-neurons - 1 :])

    def objective(weights: FloatArray) -> float:
        return task.squared_error(network(weights)) + decay * float(weights @ weights)

    weights = rng.normal(0, columns**-0.5, neurons * (columns + 1) + 1)
    decay, damping = _FIRST_DECAY, 1.0
    for step in range(MOST_STEPS):
        errors = task.errors(network(weights))
        jacobian = np.sqrt(task.shares)[:, None] * output_jacobian(network(weights), task.inputs)
        eigenvalues, eigenvectors = np.linalg.eigh(jacobian.T @ jacobian)
        eigenvalues = np.maximum(eigenvalues, 0)
        if step:  # The errors of the random start say nothing about the noise in the data.
            determined = np.sum(eigenvalues / (eigenvalues + decay))
            noise = errors @ errors / max(count - determined, 1)
            decay = max(float(noise * determined / (weights @ weights + 1e-12)), 1e-4)
        descent = eigenvectors.T @ (jacobian.T @ errors - decay * weights)
        before = objective(weights)
        while True:
            moved = weights + eigenvectors @ (descent / (eigenvalues + decay + damping))
            if (after := objective(moved)) < before:
                break
            if (damping := damping * 10) > _MOST_DAMPING:
                return network(weights)
        weights, damping = moved, damping / 10
        if before - after < _LEAST_GAIN * before:
            break
    return network(weights)
