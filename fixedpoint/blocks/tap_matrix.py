"""The matrix that turns the amplitudes at the knots into the taps of the aid's filter."""

import numpy as np

from earsmith.fixedpoint.blocks.auditory_scale import (
    HIGH_HZ,
    KNOTS,
    LOW_HZ,
    between_knots,
    evenly_spaced_hz,
)
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.stages.filter_design import MAX_TOTAL_Q15, MAX_WEIGHT_Q15
from earsmith.fixedpoint.stages.fir import TAPS

FITTED_HZ = evenly_spaced_hz(120)
STOP_SHARE = 0.43  # of the sample rate: above it, the true-peak detector counts sound many times
_BASS_WEIGHT, _STOP_WEIGHT = 0.15, 5  # of an error below and above the fitted range
_TOLERATED_DB, _SHARE_OF_WORST = 3, 0.78  # an error beyond both gains weight, round by round
_ROUNDS = 24


def responses(hz: FloatArray, sample_rate_hz: int) -> FloatArray:
    """One column per pair of taps, from the outermost inwards: its amplitude at each frequency."""
    lags = (TAPS - 1) / 2 - np.arange(TAPS // 2)
    return 2 * np.cos(2 * np.pi * np.outer(hz, lags) / sample_rate_hz)


def tap_matrix(curves_db: FloatArray, knots_db: FloatArray, sample_rate_hz: int) -> FloatArray:
    """For a filter that comes near each of `curves_db` with its knots at that row of `knots_db`.

    The curves are given at FITTED_HZ. The first is the usual one, and the others are met by
    interpolating their changes from it. Errors are relative, since one that is nothing at 60 dB of
    gain would swamp 0 dB, and they are reweighted so that the greatest is small.
    """
    bass_hz = np.linspace(0, LOW_HZ, 4, endpoint=False)
    stop_hz = np.linspace(STOP_SHARE, 0.5, 8) * sample_rate_hz
    hz = np.concatenate([FITTED_HZ, bass_hz, stop_hz])
    fitted, stopped = np.arange(len(hz)) < len(FITTED_HZ), hz > HIGH_HZ + 1
    held = np.array([10 ** (np.interp(hz, FITTED_HZ, curve) / 20) for curve in curves_db])
    weights = np.where(fitted, 1, np.where(stopped, _STOP_WEIGHT, _BASS_WEIGHT)) / held
    basis, shares, at_knots = (
        responses(hz, sample_rate_hz),
        between_knots(hz),
        10 ** (knots_db / 20),
    )

    # Each curve's response is linear in the usual curve's taps: changed, and fitted once more.
    system = weights[0, :, None] * basis
    refit = basis @ np.linalg.pinv(system) * weights[0]
    models = np.array([refit @ (c[:, None] * basis) for c in at_knots / at_knots[0] @ shares.T])
    emphasis = np.ones_like(held)
    for _ in range(_ROUNDS):
        scale = emphasis * weights
        rows = (scale[:, :, None] * models).reshape(-1, TAPS // 2)
        taps = np.linalg.lstsq(rows, (scale * held * ~stopped).ravel(), rcond=None)[0]
        errors_db = 20 * np.log10(np.maximum(models @ taps / held, 0.1))[:, fitted]
        tolerated_db = max(_TOLERATED_DB, _SHARE_OF_WORST * np.abs(errors_db).max())
        emphasis[:, fitted] *= np.sqrt(np.abs(errors_db) / tolerated_db)
        emphasis = np.maximum(emphasis, 1)
    wanted = (system @ taps)[:, None] * shares / at_knots[0]
    return np.column_stack([_bounded_fit(system, column) for column in wanted.T])


def _bounded_fit(system: FloatArray, wanted: FloatArray) -> FloatArray:
    """Least squares, with the solution held back just enough to be one column of the matrix."""
    left, strengths, right = np.linalg.svd(system, full_matrices=False)
    for ridge in np.geomspace(strengths[-1] / 100, strengths[0] * 1e6, 100):
        taps = right.T @ (left.T @ wanted * strengths / (strengths**2 + ridge**2))
        magnitudes_q15 = np.abs(taps) * 32768 + 1
        if magnitudes_q15.max() <= MAX_WEIGHT_Q15 and magnitudes_q15.sum() <= MAX_TOTAL_Q15 / KNOTS:
            break
    return np.asarray(taps)
