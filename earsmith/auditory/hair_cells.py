"""Inner hair cells and their fibres, as in Meddis, Hewitt and Shackleton (1990)."""

from typing import NamedTuple

import numpy as np

from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.jit import kernel

# Per second: the paper's y, l, r, x and h. A full pool of transmitter, its M, is 1.
REPLENISH, LOSS, REUPTAKE, REPROCESS, FIRING = 5.05, 2500.0, 6580.0, 66.31, 50000.0


class Fibre(NamedTuple):
    offset: float  # A: a stimulus that swings further is rectified, and raises the mean rate
    half_open: float  # B
    release_per_s: float  # g


MEDIUM_RATE = Fibre(10.0, 3000.0, 1000.0)


class HairCells:
    """A row of cells, at rest. Euler's rule needs `rate_hz` above `LOSS + REUPTAKE`."""

    def __init__(self, rate_hz: int, count: int, fibre: Fibre = MEDIUM_RATE) -> None:
        self._step_s, self._fibre = 1 / rate_hz, fibre
        release = fibre.release_per_s * fibre.offset / (fibre.offset + fibre.half_open)
        cleft = REPLENISH * release / (LOSS * release + REPLENISH * (LOSS + REUPTAKE))
        rest = [cleft * (LOSS + REUPTAKE) / release, cleft, cleft * REUPTAKE / REPROCESS]
        self._state = np.outer(rest, np.ones(count))
        self.resting_rate = FIRING * cleft

    def mean_rates(self, motion: FloatArray, coupling: FloatArray) -> FloatArray:
        """Each cell's spikes/s over `motion`, samples x cells, which `coupling` scales."""
        return _step(motion, coupling, self._step_s, *self._fibre, self._state)


@kernel
def _step(
    motion: FloatArray,
    coupling: FloatArray,
    step_s: float,
    offset: float,
    half_open: float,
    release_per_s: float,
    state: FloatArray,
) -> FloatArray:
    samples, cells = motion.shape
    pool, cleft, store = state[0].copy(), state[1].copy(), state[2].copy()
    total = np.zeros(cells)
    for t in range(samples):
        for n in range(cells):
            opening = max(motion[t, n] * coupling[n] + offset, 0.0)
            released = release_per_s * opening / (opening + half_open) * pool[n]
            returned, taken_up = REPROCESS * store[n], REUPTAKE * cleft[n]
            pool[n] += step_s * (REPLENISH * max(1 - pool[n], 0.0) + returned - released)
            cleft[n] += step_s * (released - LOSS * cleft[n] - taken_up)
            store[n] += step_s * (taken_up - returned)
            total[n] += cleft[n]
    for n in range(cells):
        state[0, n], state[1, n], state[2, n] = pool[n], cleft[n], store[n]
    total *= FIRING / samples
    return total
