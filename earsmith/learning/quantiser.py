"""Band levels to codewords in floating point, so that the tables on the way can be fitted."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from earsmith.fixedpoint.formats import FloatArray, IntArray
from earsmith.fixedpoint.stages.spectrum import BANDS

LLOYD_PASSES = 25
LLOYD_POINTS = 20_000


def closeness(points: FloatArray, centres: FloatArray) -> FloatArray:
    """[centre, point]: minus the squared distance, apart from a term that all centres share."""
    return np.asarray(2 * centres @ points.T - (centres**2).sum(axis=1, keepdims=True))


def nearest(points: FloatArray, centres: FloatArray) -> IntArray:
    return np.asarray(closeness(points, centres).argmax(axis=0))


def lloyd(points: FloatArray, count: int, rng: np.random.Generator) -> FloatArray:
    """The generalised Lloyd algorithm on a sample. A centre without points stays where it is."""
    points = rng.choice(points, LLOYD_POINTS)
    centres = points[:count].copy()
    for _ in range(LLOYD_PASSES):
        owners = nearest(points, centres)
        for index in np.unique(owners):
            centres[index] = points[owners == index].mean(axis=0)
    return centres


@dataclass
class Quantiser:
    """The tables of the cepstra, deltas and codeword stages."""

    cepstra: FloatArray  # [feature, band]
    taps: FloatArray  # newest frame first
    codebook: FloatArray  # [codeword, feature], without the quiet codeword
    frames_per_decision: int

    @classmethod
    def published(cls, features: int, frames: int, frames_per_decision: int) -> Self:
        """A DCT and a ramp of unit energy, with no codewords yet."""
        angles = np.pi * np.outer(np.arange(features), np.arange(BANDS) + 0.5) / BANDS
        ramp = np.linspace(1, -1, frames, dtype=np.float32)
        empty = np.empty((0, features), np.float32)
        dct = np.cos(angles).astype(np.float32)
        return cls(dct, ramp / np.linalg.norm(ramp), empty, frames_per_decision)

    def frames_at(self, lag: int) -> slice:
        """The frames that lie `lag` before each decision with a full history."""
        return slice(len(self.taps) - 1 - lag, -lag or None, self.frames_per_decision)

    def project(self, levels_q8: IntArray) -> FloatArray:
        """[example, frame, feature]"""
        return np.asarray(levels_q8.astype(np.float32) @ (self.cepstra.T / 256))

    def deltas(self, cepstra: FloatArray) -> FloatArray:
        """[example, decision, feature]"""
        terms = (tap * cepstra[:, self.frames_at(lag)] for lag, tap in enumerate(self.taps))
        return np.asarray(sum(terms))

    def features(self, levels_q8: IntArray) -> FloatArray:
        """One row for each decision of each example."""
        return self.deltas(self.project(levels_q8)).reshape(-1, len(self.cepstra))

    def codewords(self, features: FloatArray, quiet: NDArray[np.bool_]) -> IntArray:
        """[example, decision], given whether each frame is `quiet`."""
        gated = quiet[:, self.frames_at(0)]
        indices = nearest(features, self.codebook).reshape(gated.shape)
        return np.where(gated, len(self.codebook), indices)

    def normalised(self) -> Self:
        """The same quantiser, with no weight over 1/2 and taps whose magnitudes sum to 1/2."""
        weight_gain, tap_gain = 0.5 / np.abs(self.cepstra).max(), 0.5 / np.abs(self.taps).sum()
        return type(self)(
            self.cepstra * weight_gain,
            self.taps * tap_gain,
            self.codebook * (weight_gain * tap_gain),
            self.frames_per_decision,
        )
