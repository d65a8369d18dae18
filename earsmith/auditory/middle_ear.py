"""From a frontal sound field to the pressure in the cochlea: outer ear, middle ear, stapedius."""

import numpy as np
from numpy.typing import ArrayLike

from earsmith.audiology.acoustics import EAR_HZ, OPEN_EAR_DB, on_log_frequency
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ

OVERSAMPLING = 3
MODEL_RATE_HZ = OVERSAMPLING * SAMPLE_RATE_HZ

DYN_PER_CM2_AT_0_DB_SPL = 2e-4
TRANSFORMER_RATIO = 30
RELAXED_CORNER_HZ = 250  # below it the stapes' suspension, which the reflex stiffens, dominates

# At EAR_HZ, from pyclarity's tables.
_MIDDLE_EAR_LOSS_DB = (11.0, 7.4, 3.8, 2.6, 5.4, 8.5, 10.4, 7.3, 6.6, 9.2, 12.2)

_TAPS = 128  # for each of the oversampled phases
# Our own ends to the tables. The upper one removes the images that oversampling makes.
_LOW_END_DB: dict[float, float] = {20: -35}
_STOP_BAND_DB: dict[float, float] = {7300: 0, 8000: -25, 8700: -80}
_FLOOR_DYN_PER_CM2 = 1e-30  # keeps silence from decaying into subnormal numbers, which are slow


def transmission(hz: ArrayLike) -> FloatArray:
    """Cochlear pressure in dyn/cm² for a field of 0 dB SPL, with the stapedius relaxed."""
    net_db = dict[float, float](
        zip(EAR_HZ, np.subtract(OPEN_EAR_DB["frontal"], _MIDDLE_EAR_LOSS_DB), strict=True)
    )
    gain_db = np.add(
        on_log_frequency(hz, _LOW_END_DB | net_db), on_log_frequency(hz, _STOP_BAND_DB)
    )
    return np.asarray(DYN_PER_CM2_AT_0_DB_SPL * TRANSFORMER_RATIO * 10 ** (gain_db / 20))


def _minimum_phase_taps() -> FloatArray:
    size = 8192
    cepstrum = np.fft.irfft(np.log(transmission(np.fft.rfftfreq(size, 1 / MODEL_RATE_HZ))))
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[: OVERSAMPLING * _TAPS]


class Transmission:
    """The fixed response of outer and middle ear, as one filter that also oversamples."""

    def __init__(self) -> None:
        self._phases = OVERSAMPLING * _minimum_phase_taps().reshape(_TAPS, OVERSAMPLING).T
        self._history = np.zeros(_TAPS - 1)

    def process(self, field: FloatArray) -> FloatArray:
        """`field` has an RMS of 1 at 0 dB SPL. The result is at `MODEL_RATE_HZ`."""
        joined = np.r_[self._history, field]
        self._history = joined[len(field) :]
        phases = [np.convolve(joined, taps, "valid") for taps in self._phases]
        return np.stack(phases, axis=1).ravel() + _FLOOR_DYN_PER_CM2


class Stapedius:
    """A series capacitor that the reflex shrinks: a low shelf, as deep as the command."""

    def __init__(self) -> None:
        self._held = np.zeros(1)

    def process(self, pressure: FloatArray, reflex_db: float) -> FloatArray:
        gain = 10 ** (-reflex_db / 20)
        corner = np.pi * RELAXED_CORNER_HZ / gain / MODEL_RATE_HZ
        return _shelve(pressure, 1 - gain, corner / (1 + corner), self._held)


@kernel
def _shelve(pressure: FloatArray, depth: float, coefficient: float, held: FloatArray) -> FloatArray:
    passed, state = np.empty(len(pressure)), held[0]
    for t in range(len(pressure)):
        half_step = coefficient * (pressure[t] - state)
        passed[t] = pressure[t] - depth * (state + half_step)
        state += 2 * half_step
    held[0] = state
    return passed
