"""How late an output is, and whether it comes from the input at all."""

import numpy as np
from scipy import fft, ndimage, signal

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import FloatArray

MAX_OFFSET_S = 30  # between the starts of two recordings
_NEAR_S = 0.25  # searched first, since a looped test signal also matches itself further away
_PIECE_S, _PIECES = 10, 6
_LEAST_PROMINENCE = 12  # of a peak over the correlation around it; chance gives about 5
_MOST_DRIFT_S = 0.008  # a quarter of a frame
_FINER = 32


def find_delay(before: FloatArray, after: FloatArray, rate_hz: int) -> float:
    """In samples, to a fraction of one. Several loud pieces of the input must agree on it."""
    length = min(len(before), _PIECE_S * rate_hz)
    every = np.linspace(0, len(before) - length, -(-2 * len(before) // length) - 1).astype(int)
    starts = [
        int(max(group, key=lambda start: np.var(before[start : start + length])))
        for group in np.array_split(every, min(len(every), _PIECES))
    ]

    def matches(reach_s: float) -> list[float]:
        reach = round(reach_s * rate_hz)
        found = (_match(before[n : n + length], after, n, reach, rate_hz) for n in starts)
        return [delay for delay in found if delay is not None]

    delays = matches(_NEAR_S)
    if 2 * len(delays) <= len(starts):
        delays = max(delays, matches(MAX_OFFSET_S), key=len)
    if not delays:
        raise EarsmithError(
            f"the recordings do not belong together: at no delay within {MAX_OFFSET_S} s does the "
            "output follow the input; give the input and the output of the same take, "
            "of speech or noise rather than a steady tone"
        )
    if np.ptp(delays) > _MOST_DRIFT_S * rate_hz:
        raise EarsmithError(
            f"the delay varies from {min(delays) * 1000 / rate_hz:.1f} to "
            f"{max(delays) * 1000 / rate_hz:.1f} ms, so one recording was edited or the clocks "
            "differ; record both on one device, or analyse a shorter part"
        )
    return float(np.median(delays))


def _match(
    piece: FloatArray, after: FloatArray, start: int, reach: int, rate_hz: int
) -> float | None:
    """The delay of a piece of the input that begins at `start`, if one stands out."""
    first = max(start - reach, 0)
    around = after[first : start + len(piece) + reach]
    if len(around) < len(piece) // 10 or not (piece.any() and around.any()):
        return None
    size = fft.next_fast_len(len(piece) + len(around) + 2 * reach, real=True)
    # Tapered, and each in its own way, or their ends would match each other.
    x = fft.rfft(piece * signal.windows.tukey(len(piece), 0.05), size)
    y = fft.rfft(around * signal.windows.tukey(len(around), 0.013), size)
    x_power, y_power = (
        ndimage.uniform_filter1d(np.abs(s) ** 2, 100 * size // rate_hz).clip(1e-30) for s in (x, y)
    )
    # Phase alone gives the sharpest peak, but means nothing where the aid passes next to nothing,
    # or where the input is 110 dB under its strongest frequency, leakage from the tapers aside.
    clean = np.abs(fft.rfft(piece * signal.windows.hann(len(piece)), size)) ** 2
    present = np.minimum(1e11 * clean / (clean.max() + 1e-30), 1)
    passed = np.sqrt(y_power / x_power * x_power.sum() / y_power.sum())
    cross = y * x.conj()
    whitened = cross / np.abs(cross).clip(1e-30) * np.minimum(3 * passed, 1) * present
    correlation = np.roll(fft.irfft(whitened, size), first - start + size // 2)  # zero mid-way
    peak = size // 2 - reach + int(np.abs(correlation[size // 2 - reach :][: 2 * reach]).argmax())
    chance = np.median(np.abs(correlation[peak - rate_hz // 8 : peak + rate_hz // 8])) / 0.6745
    aside = np.arange(rate_hz // 500, rate_hz // 16)  # 2 to 60 ms, where a tone matches as well
    rival = np.abs(correlation[[peak - aside, peak + aside]]).max()
    if abs(correlation[peak]) < max(_LEAST_PROMINENCE * chance, 1.1 * rival):
        return None
    fine = signal.resample(correlation[peak - _FINER : peak + _FINER], 2 * _FINER**2)
    return float(peak - size // 2 + np.abs(fine).argmax() / _FINER - _FINER)
