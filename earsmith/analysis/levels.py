"""Levels in frames and bands, in dB from a signal whose RMS is digital full scale."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, signal

from earsmith.fixedpoint.formats import FloatArray

SILENCE_DB = -200
_SAMPLES_AT_A_TIME = 2**20


def decibels(power: ArrayLike) -> FloatArray:
    return np.asarray(10 * np.log10(np.maximum(power, 10.0 ** (SILENCE_DB / 10))), float)


def rounded(value: float | None, digits: int = 2) -> float | None:
    """For JSON, which has no NaN."""
    return None if value is None or not np.isfinite(value) else round(float(value), digits)


def _framed(sound: FloatArray, frame: int) -> list[FloatArray]:
    """Whole frames as rows, in batches that keep the working memory small."""
    frames = sound[: len(sound) // frame * frame].reshape(-1, frame)
    step = _SAMPLES_AT_A_TIME // frame
    return [frames[first : first + step] for first in range(0, len(frames), step)]


def frame_powers(sound: FloatArray, frame: int) -> FloatArray:
    return np.concatenate([np.mean(f**2, axis=1, dtype=float) for f in _framed(sound, frame)])


def band_powers(
    sound: FloatArray, rate_hz: int, frame: int, centre_hz: float, octaves: float
) -> FloatArray:
    """The power in each frame, behind a sixth-order Butterworth band-pass filter."""
    edges_hz = centre_hz / 2 ** (octaves / 2), min(centre_hz * 2 ** (octaves / 2), 0.49 * rate_hz)
    sections = signal.butter(3, edges_hz, "bandpass", fs=rate_hz, output="sos")
    state, powers = np.zeros((len(sections), 2)), []
    for frames in _framed(sound, frame):
        filtered, state = signal.sosfilt(sections, frames.ravel(), zi=state)
        powers.append(frame_powers(filtered, frame))
    return np.concatenate(powers)


def bin_powers(frames: FloatArray) -> FloatArray:
    """Each row's spectrum under a Hann window. The bins add up to the row's power."""
    window = signal.get_window("hann", frames.shape[1])
    spectra = fft.rfft(frames * window)
    return np.asarray((spectra.real**2 + spectra.imag**2) * (2 / len(window) / np.sum(window**2)))


def linear_share(before: FloatArray, after: FloatArray, rate_hz: int) -> float:
    """How much of the output's power the best fixed filter explains. Silence is all explained."""
    pairs = (before, before), (after, after), (before, after)
    xx, yy, xy = (abs(signal.csd(a, b, nperseg=rate_hz // 16)[1]).astype(float) for a, b in pairs)
    return float(np.sum(xy**2 / xx.clip(1e-30)) / yy.sum()) if yy.any() else 1.0


def spectra_db(sound: FloatArray, rate_hz: int, frame: int, edges_hz: FloatArray) -> FloatArray:
    """One row per frame, and one column per band between `edges_hz`."""
    firsts = np.searchsorted(fft.rfftfreq(frame, 1 / rate_hz), edges_hz)
    bands = [np.add.reduceat(bin_powers(f), firsts, axis=1)[:, :-1] for f in _framed(sound, frame)]
    return decibels(np.concatenate(bands))
