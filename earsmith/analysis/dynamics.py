"""The plain compressor that best explains an aid's gain: its ratio and its time constants.

The model follows the input's level with one time constant upwards and another downwards, and
lowers its gain in proportion to that level above a knee. Designers differ on what the detector
hears, and on whether it smooths decibels, amplitude or power, so each of these is tried.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, optimize

from earsmith.analysis.levels import band_powers, decibels, frame_powers, linear_share
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.jit import kernel

LONGEST_S = 180
_STEP_S = 0.001
_EXPONENTS = {"decibels": 0.0, "amplitude": 0.5, "power": 1.0}  # of power; 0 is its logarithm
_RANGE_DB = 40  # under the loud frames; the gain of weaker ones is lost in noise
_LEAST_SWING_DB = 0.3  # RMS
_LEAST_EXPLAINED = 0.7
_LINEAR = 0.999  # under a sweep, a fixed filter's gain also moves
_LOG_STEPS = 0.0, float(np.log(100 / _STEP_S))  # the time constants that are searched


@dataclass(frozen=True)
class Compressor:
    ratio: float  # for steady sounds above the knee; infinite for a limiter
    attack_ms: float
    release_ms: float
    smooths: str
    hears: str  # "all frequencies" or "the band"
    explained: float  # the share of the gain's variance


def fit_compressor(
    before: FloatArray, after: FloatArray, rate_hz: int, band_hz: float
) -> Compressor | None:
    """From the start of aligned recordings. None if the gain is steady, or no model explains it."""
    before, after = before[: LONGEST_S * rate_hz], after[: LONGEST_S * rate_hz]
    if linear_share(before, after, rate_hz) > _LINEAR:
        return None
    step = round(max(_STEP_S, 2 / band_hz) * rate_hz)
    # An octave, since a third of one would ring for as long as a fast attack takes.
    band, band_out = (band_powers(x, rate_hz, step, band_hz, 1) for x in (before, after))
    gain_db, band_db = decibels(band_out) - decibels(band), decibels(band)
    usable = (band_db > np.percentile(band_db, 99) - _RANGE_DB) & (band_out > 0)
    # In a brief dip of the band, the gain is a ratio of two remainders.
    usable &= band > 0.25 * ndimage.uniform_filter1d(band, 5)
    if usable.sum() < 100 or gain_db[usable].std() < _LEAST_SWING_DB:
        return None
    gain_db -= gain_db[usable].mean()
    # The filter delays the band by about one period of its centre.
    late = round(0.95 * rate_hz / band_hz)
    whole = frame_powers(np.pad(before, (late, 0))[: len(before)], step)
    heard = {"all frequencies": decibels(whole), "the band": band_db}

    def explain(levels_db: FloatArray, exponent: float, guess: FloatArray) -> tuple[float, float]:
        attack, release = -np.expm1(-np.exp(-np.clip(guess[:2], *_LOG_STEPS)))
        return _regress(levels_db, gain_db, usable, exponent, attack, release, 10 * guess[2])

    def misfit(levels_db: FloatArray, exponent: float, guess: FloatArray) -> float:
        return 1 - explain(levels_db, exponent, guess)[0]

    fits = []
    for (hears, level_db), (smooths, exponent) in product(heard.items(), _EXPONENTS.items()):
        levels = level_db.clip(level_db.max() - 100)
        levels = 10 ** (levels * exponent / 10) if exponent else levels
        knees_db = np.percentile(level_db[usable], [2, 50]) - [20, 0]
        best = _search(partial(misfit, levels, exponent), knees_db)
        explained, slope = explain(levels, exponent, best)
        attack_ms, release_ms = np.exp(np.clip(best[:2], *_LOG_STEPS)) * 1000 * step / rate_hz
        ratio = 1 / (1 + slope) if slope > -1 else np.inf
        fits.append(Compressor(ratio, attack_ms, release_ms, smooths, hears, explained))
    fit = max(fits, key=lambda each: each.explained)
    return fit if fit.explained >= _LEAST_EXPLAINED else None


def _search(misfit: Callable[[FloatArray], float], knees_db: FloatArray) -> FloatArray:
    """The logarithms of attack and release in steps, and the knee in bels.

    A knee under all the levels has no slope to follow, so the search starts from several.
    """
    found = []
    for knee_db in knees_db:
        grid = product(np.log([3, 50, 2000]), np.log([30, 300, 5000]), [knee_db / 10])
        start = min(map(np.array, grid), key=misfit)
        options = {"initial_simplex": [start, *(start + np.eye(3))], "xatol": 0.01, "fatol": 1e-6}
        found.append(optimize.minimize(misfit, start, method="Nelder-Mead", options=options).x)
    return np.asarray(min(found, key=misfit))


@kernel
def _regress(
    levels: FloatArray,
    gain_db: FloatArray,
    usable: NDArray[np.bool_],
    exponent: float,
    attack: float,
    release: float,
    knee_db: float,
) -> tuple[float, float]:
    """The share of the centred gain that the detector's level explains, and the slope."""
    count = total = squares = products = gain_squares = 0.0
    state = np.mean(levels[:20])
    for n in range(len(levels)):
        change = (attack if levels[n] > state else release) * (levels[n] - state)
        middle, state = state + change / 2, state + change
        if usable[n]:
            over_db = max((10 / exponent * np.log10(middle) if exponent else middle) - knee_db, 0.0)
            count, total, squares = count + 1, total + over_db, squares + over_db**2
            products, gain_squares = products + over_db * gain_db[n], gain_squares + gain_db[n] ** 2
    spread = squares - total**2 / count + 1e-6
    return products**2 / (spread * gain_squares), products / spread
