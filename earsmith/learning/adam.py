"""The Adam optimiser of Kingma and Ba (2015), for one table of parameters."""

import numpy as np

from earsmith.fixedpoint.formats import FloatArray

_FIRST_RATE, _SECOND_RATE = 0.1, 0.01  # 1 - beta for each moment's moving average
_EPSILON = 1e-8


class Adam:
    """Only the second moment is corrected for its bias, so the first steps are a warm-up."""

    def __init__(self, parameters: FloatArray) -> None:
        self._first_moment = np.zeros_like(parameters)
        self._second_moment = np.zeros_like(parameters)
        self._steps = 0

    def step(self, gradient: FloatArray, learning_rate: float = 1.0) -> FloatArray:
        """The next step along `gradient`: add it to ascend, or subtract it to descend."""
        self._steps += 1
        self._first_moment += _FIRST_RATE * (gradient - self._first_moment)
        self._second_moment += _SECOND_RATE * (gradient**2 - self._second_moment)
        rms = np.sqrt(self._second_moment / (1 - (1 - _SECOND_RATE) ** self._steps))
        return np.asarray(learning_rate * self._first_moment / (rms + _EPSILON))
