"""The forward-backward pass, which gives both Baum-Welch's counts and a likelihood's gradient."""

from typing import NamedTuple

import numpy as np

from earsmith.fixedpoint.formats import FloatArray, IntArray
from earsmith.fixedpoint.jit import kernel


class Posteriors(NamedTuple):
    """Occupancy and moves are also the log likelihood's gradient in the log probabilities."""

    log_likelihood: FloatArray  # [example, model]
    occupancy: FloatArray  # [example, step, model, state]
    moves: FloatArray  # [example, model, from, to]: the expected number of each transition


def normalise(counts: FloatArray) -> FloatArray:
    return np.asarray(counts / counts.sum(axis=-1, keepdims=True))


def forward_backward(observed: FloatArray, transitions: FloatArray) -> Posteriors:
    """`observed[example, step, model, state]` is each step's emission probability.

    As in the firmware, the states are equally likely before the first transition.
    """
    examples, _, models, _ = observed.shape
    result = Posteriors(
        np.zeros((examples, models), np.float32),
        np.empty(observed.shape, np.float32),
        np.zeros((examples, *transitions.shape), np.float32),
    )
    _sweep(np.ascontiguousarray(observed, np.float32), transitions.astype(np.float32), *result)
    return result


def baum_welch_pass(
    codewords: IntArray, transitions: FloatArray, emissions: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Re-estimate one HMM from `codewords[example, step]`."""
    found = forward_backward(emissions.T[codewords][:, :, None], transitions[None])
    occupancy = found.occupancy.reshape(codewords.size, -1).T
    counts = np.array([np.bincount(codewords.ravel(), w, emissions.shape[1]) for w in occupancy])
    unseen = 1e-6  # keeps a state that nothing visits from dividing by zero
    return normalise(found.moves.sum(axis=(0, 1)) + unseen), normalise(counts + unseen)


@kernel
def _sweep(
    observed: FloatArray,
    transitions: FloatArray,
    log_likelihood: FloatArray,
    occupancy: FloatArray,
    moves: FloatArray,
) -> None:
    examples, steps, models, states = observed.shape
    forward = np.full((steps + 1, states), 1 / states)
    scale, backward, ahead = np.empty(steps), np.empty(states), np.empty(states)
    for example in range(examples):
        for model in range(models):
            a, b = transitions[model], observed[example, :, model]
            for step in range(steps):
                likelihood = 0.0
                for to in range(states):
                    predicted = 0.0
                    for origin in range(states):
                        predicted += forward[step, origin] * a[origin, to]
                    forward[step + 1, to] = predicted * b[step, to]
                    likelihood += forward[step + 1, to]
                scale[step] = 1 / likelihood
                for to in range(states):
                    forward[step + 1, to] *= scale[step]
            log_likelihood[example, model] = -np.log(scale).sum()

            backward[:] = 1
            for step in range(steps - 1, -1, -1):
                for to in range(states):
                    occupancy[example, step, model, to] = forward[step + 1, to] * backward[to]
                    ahead[to] = backward[to] * b[step, to] * scale[step]
                for origin in range(states):
                    backward[origin] = 0
                    for to in range(states):
                        path = a[origin, to] * ahead[to]
                        backward[origin] += path
                        moves[example, model, origin, to] += forward[step, origin] * path
