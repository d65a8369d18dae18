"""The standard speech spectrum, the threshold of normal hearing, and the open ear's gain."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from earsmith.fixedpoint.formats import FloatArray

# Third-octave levels of speech at 70 dB SPL (Byrne et al. 1994).
_SPEECH_OVERALL_DB_SPL = 70
_SPEECH_DB_SPL = {
    63: 38.6, 80: 43.5, 100: 54.4, 125: 57.7, 160: 56.8, 200: 60.2, 250: 60.3, 315: 59.0,
    400: 62.1, 500: 62.1, 630: 60.5, 800: 56.8, 1000: 53.7, 1250: 53.0, 1600: 52.0, 2000: 48.7,
    2500: 48.1, 3150: 46.8, 4000: 45.6, 5000: 44.5, 6300: 44.3, 8000: 43.7, 10000: 43.4,
    12500: 41.3, 16000: 40.7,
}  # fmt: skip

# 0 dB HL in a free field (ISO 226:2003; ISO 389-7:2005 above 12.5 kHz).
_THRESHOLD_DB_SPL = {
    100: 26.5, 125: 22.1, 160: 17.9, 200: 14.4, 250: 11.4, 315: 8.6, 400: 6.2, 500: 4.4, 630: 3.0,
    800: 2.2, 1000: 2.4, 1250: 3.5, 1600: 1.7, 2000: -1.3, 2500: -4.2, 3150: -6.0, 4000: -5.4,
    5000: -1.5, 6300: 6.0, 8000: 12.6, 10000: 13.9, 12500: 12.3, 14000: 18.4, 16000: 40.2,
}  # fmt: skip

# What the open ear adds between a sound field and the eardrum, as tabulated in pyclarity.
EAR_HZ = 125, 250, 500, 1000, 1500, 2000, 2500, 3000, 4000, 6000, 8000
OPEN_EAR_DB = {
    "diffuse": (0.1, 0.5, 1.7, 3.8, 6.8, 10.2, 14.9, 14.5, 12.7, 8.9, 8.5),
    "frontal": (0.1, 0.9, 1.7, 2.6, 5.2, 12.0, 16.8, 15.3, 14.2, 7.1, 1.8),
}


def on_log_frequency(frequencies_hz: ArrayLike, curve: Mapping[float, float]) -> FloatArray:
    """`curve`, whose frequencies ascend, interpolated on log frequency and held at its ends."""
    known_hz = list(curve)
    log_hz = np.log(np.maximum(np.asarray(frequencies_hz, float), known_hz[0]))
    return np.asarray(np.interp(log_hz, np.log(known_hz), list(curve.values())))


def threshold_db_spl(frequencies_hz: ArrayLike) -> FloatArray:
    """The free-field level of a tone at 0 dB HL."""
    hz = np.asarray(frequencies_hz, float)
    return np.asarray(np.interp(hz, list(_THRESHOLD_DB_SPL), list(_THRESHOLD_DB_SPL.values())))


def speech_level_db_spl(
    low_hz: ArrayLike, high_hz: ArrayLike, overall_db_spl: ArrayLike
) -> FloatArray:
    """The level between two frequencies of speech with the given overall level.

    Power is spread evenly within each third octave, and the lowest reaches down to 0 Hz. The
    arguments broadcast. A band that is empty or wholly above 18 kHz has a level of minus infinity.
    """
    centres_hz = np.array(list(_SPEECH_DB_SPL), float)
    edges_hz = np.r_[0, np.sqrt(centres_hz[:-1] * centres_hz[1:]), centres_hz[-1] * 2 ** (1 / 6)]
    power_below = np.r_[0, np.cumsum(10 ** (np.array(list(_SPEECH_DB_SPL.values())) / 10))]
    low, high = (
        np.interp(np.asarray(hz, float), edges_hz, power_below) for hz in (low_hz, high_hz)
    )
    with np.errstate(divide="ignore"):
        level_db_spl = 10 * np.log10(np.maximum(high - low, 0))
    return np.asarray(level_db_spl + np.asarray(overall_db_spl, float) - _SPEECH_OVERALL_DB_SPL)
