"""Robinson's recurrent network: one layer from [1, input, state] to [next state, phones]."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from earsmith.auditory.sound import FEATURES
from earsmith.fixedpoint.formats import FloatArray

STATES = 160
LAG_FRAMES = 4  # the network names a frame's phone this much later, having heard what follows
NO_TARGET = -1

BIAS, INPUTS, STATE = 0, slice(1, 1 + FEATURES), slice(1 + FEATURES, None)
ROWS = 1 + FEATURES + STATES


@dataclass(frozen=True, eq=False)
class Network:
    weights: FloatArray  # ROWS x (STATES + phones)

    @classmethod
    def random(cls, phones: int, rng: np.random.Generator) -> Self:
        weights = rng.normal(0, 0.04, (ROWS, STATES + phones))
        weights[STATE, :STATES] = weights[STATE, :STATES] / 2 + np.eye(STATES) / 2
        return cls(weights.astype(np.float32))

    def log_posteriors(self, frames: FloatArray) -> FloatArray:
        """Frames x phones for one utterance, with the lag taken out."""
        held = np.pad(frames, ((0, LAG_FRAMES), (0, 0)), "edge")
        rows = self._unfold(held[:, None], np.zeros((1, STATES), np.float32))
        return np.asarray(log_softmax(rows[LAG_FRAMES:, 0] @ self.weights[:, STATES:], axis=-1))

    def loss_and_gradient(
        self,
        inputs: FloatArray,
        targets: NDArray[np.intp],
        state: FloatArray,
        dropout_mask: FloatArray,
    ) -> tuple[float, FloatArray]:
        """The mean cross-entropy and its gradient, through all of time x batch.

        `state` is carried on in place. `dropout_mask` scales the state as the outputs see it.
        """
        steps, batch = targets.shape
        rows = self._unfold(inputs, state)
        masked = rows.copy()
        masked[..., STATE] *= dropout_mask
        masked, scored = masked.reshape(-1, ROWS), np.flatnonzero(targets != NO_TARGET)
        right = scored, targets.ravel()[scored]
        log_posteriors = log_softmax(masked @ self.weights[:, STATES:], axis=-1)
        errors = np.zeros_like(log_posteriors)
        errors[scored] = np.exp(log_posteriors[scored])
        errors[right] -= 1
        errors /= targets.size

        # Backpropagation through time turns this into the gradient at each step's tanh input.
        deltas = (errors @ self.weights[STATE, STATES:].T).reshape(
            steps, batch, STATES
        ) * dropout_mask
        tanh_derivative = 1 - rows[..., STATE] ** 2
        recurrent = self.weights[STATE, :STATES].T.copy()
        for t in range(steps - 1, 0, -1):
            deltas[t] *= tanh_derivative[t]
            deltas[t - 1] += deltas[t] @ recurrent
        to_state = rows[:-1].reshape(-1, ROWS).T @ deltas[1:].reshape(-1, STATES)
        loss = -float(log_posteriors[right].sum()) / targets.size
        return loss, np.hstack([to_state, masked.T @ errors])

    def _unfold(self, inputs: FloatArray, state: FloatArray) -> FloatArray:
        """[1, input, state] at each step of time x batch. `state` is carried on in place."""
        rows = np.empty((*inputs.shape[:2], ROWS), self.weights.dtype)
        rows[..., BIAS], rows[..., INPUTS] = 1, inputs
        to_state = self.weights[:, :STATES].copy()
        for row in rows:
            row[:, STATE] = state
            np.tanh(row @ to_state, out=state)
        return rows
