"""Robinson's recurrent network: one layer from [1, input, state] to [next state, phones]."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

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
        return _log_softmax(rows[LAG_FRAMES:, 0] @ self.weights[:, STATES:])

    def slopes(
        self, inputs: FloatArray, targets: NDArray[np.intp], state: FloatArray, kept: FloatArray
    ) -> tuple[float, FloatArray]:
        """The mean cross-entropy and its gradient, through all of time x batch.

        `state` is carried on in place. `kept` scales what the outputs see of the state (dropout).
        """
        steps, batch = targets.shape
        rows = self._unfold(inputs, state)
        seen = rows.copy()
        seen[..., STATE] *= kept
        seen, scored = seen.reshape(-1, ROWS), np.flatnonzero(targets != NO_TARGET)
        right = scored, targets.ravel()[scored]
        log_posteriors = _log_softmax(seen @ self.weights[:, STATES:])
        errors = np.zeros_like(log_posteriors)
        errors[scored] = np.exp(log_posteriors[scored])
        errors[right] -= 1
        errors /= targets.size

        # Becomes the slope at the sums that made each step's state.
        back = (errors @ self.weights[STATE, STATES:].T).reshape(steps, batch, STATES) * kept
        steepness = 1 - rows[..., STATE] ** 2
        recurrent = self.weights[STATE, :STATES].T.copy()
        for t in range(steps - 1, 0, -1):
            back[t] *= steepness[t]
            back[t - 1] += back[t] @ recurrent
        to_state = rows[:-1].reshape(-1, ROWS).T @ back[1:].reshape(-1, STATES)
        loss = -float(log_posteriors[right].sum()) / targets.size
        return loss, np.hstack([to_state, seen.T @ errors])

    def _unfold(self, inputs: FloatArray, state: FloatArray) -> FloatArray:
        """[1, input, state] at each step of time x batch. `state` is carried on in place."""
        rows = np.empty((*inputs.shape[:2], ROWS), self.weights.dtype)
        rows[..., BIAS], rows[..., INPUTS] = 1, inputs
        to_state = self.weights[:, :STATES].copy()
        for row in rows:
            row[:, STATE] = state
            np.tanh(row @ to_state, out=state)
        return rows


def _log_softmax(sums: FloatArray) -> FloatArray:
    sums = sums - sums.max(axis=-1, keepdims=True)
    return np.asarray(sums - np.log(np.exp(sums).sum(axis=-1, keepdims=True)))
