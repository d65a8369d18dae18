"""Gain as a curve over the ERB scale: its bands, its knots and its shapes."""

import numpy as np
from numpy.typing import ArrayLike

from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.pipeline import Pipeline
from earsmith.fixedpoint.stages.spectrum import BAND_EDGES, SIZE

LOW_HZ, HIGH_HZ = 250, 6000  # the range that is fitted; gain is held outside it
KNOTS = 8  # each lies in its own pair of bands
SHAPES = 4
_ERB_CORNER_HZ = 229  # ERB numbers grow as log(1 + f / 229 Hz) (Glasberg and Moore 1990)


def position(hz: ArrayLike) -> FloatArray:
    """0 at LOW_HZ and below, 1 at HIGH_HZ and above, and evenly in ERBs between."""
    low, high = np.log(np.add([LOW_HZ, HIGH_HZ], _ERB_CORNER_HZ))
    return np.asarray((np.log(np.clip(hz, LOW_HZ, HIGH_HZ) + _ERB_CORNER_HZ) - low) / (high - low))


def evenly_spaced_hz(count: int) -> FloatArray:
    shifted = np.geomspace(LOW_HZ + _ERB_CORNER_HZ, HIGH_HZ + _ERB_CORNER_HZ, count)
    return np.asarray(shifted - _ERB_CORNER_HZ)


KNOTS_HZ = evenly_spaced_hz(KNOTS)


def band_edges_hz(front: Pipeline) -> FloatArray:
    return np.array([(edge - 0.5) * front.sample_rate_hz / SIZE for edge in BAND_EDGES])


def band_centres_hz(front: Pipeline) -> FloatArray:
    edges = band_edges_hz(front)
    return (edges[:-1] + edges[1:]) / 2


def shapes() -> FloatArray:
    """A row per knot, and a column per shape: level, slope, curvature and the next, as cosines."""
    return np.asarray(np.cos(np.pi * np.outer(position(KNOTS_HZ), np.arange(SHAPES))))


def between_knots(hz: ArrayLike) -> FloatArray:
    """One column per knot: 1 there, and falling to 0 at its neighbours."""
    distance = np.abs(position(hz)[:, None] * (KNOTS - 1) - np.arange(KNOTS))
    return np.asarray(np.maximum(1 - distance, 0))
