"""The microphone and the receiver: what lies between sound pressure and samples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from earsmith.audiology.acoustics import on_log_frequency
from earsmith.fixedpoint.blocks.auditory_scale import HIGH_HZ, LOW_HZ
from earsmith.fixedpoint.blocks.tap_matrix import STOP_SHARE
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import FloatArray

REFERENCE_HZ = 1000  # where the design's full-scale levels apply
MOST_DB = 40  # above the level at 1 kHz and, where gain is fitted, below it
_MOST_LEVEL_DB = 200  # on any scale
_ROUNDING_NOISE_DBFS = -101.1  # of 16-bit samples
_TAPS = 4096  # a quarter of a second, which follows a roll-off at 20 Hz
_FINGERPRINT_HZ = np.geomspace(20, 8000, 208)  # 24 to the octave
# The limiter leaves 1.4 dB for its detector's worst case, which flat-topped waves are far from.
_LIMITER_SPARES_DB = 1.0


@dataclass(frozen=True)
class Response:
    """A frequency response, in decibels on any scale and by ascending frequency."""

    curve_db: Mapping[float, float] = field(default_factory=lambda: {REFERENCE_HZ: 0.0})

    @classmethod
    def checked(cls, curve_db: Mapping[float, float], origin: object) -> Self:
        """A user's table. A refusal names `origin`."""
        hz = np.array([*curve_db])
        if not hz[0] <= REFERENCE_HZ <= hz[-1]:
            raise EarsmithError(
                f"{origin}: the response runs from {hz[0]:g} to {hz[-1]:g} Hz; extend it to "
                f"{REFERENCE_HZ} Hz, where the full-scale level applies"
            )
        response = cls(curve_db)
        for at_hz, level_db, relative_db in zip(
            hz, curve_db.values(), response.at(hz), strict=True
        ):
            too_low = relative_db < -MOST_DB and LOW_HZ <= at_hz <= HIGH_HZ
            if abs(level_db) > _MOST_LEVEL_DB or relative_db > MOST_DB or too_low:
                raise EarsmithError(
                    f"{origin}: {level_db:g} at {at_hz:g} Hz is no transducer's response; give "
                    f"decibels, within {MOST_DB} of those at {REFERENCE_HZ} Hz"
                )
        return response

    @property
    def is_flat(self) -> bool:
        return len(set(self.curve_db.values())) == 1

    def at(self, hz: ArrayLike) -> FloatArray:
        """Relative to 1 kHz. It is interpolated on log frequency, and held beyond the ends."""
        return on_log_frequency(hz, self.curve_db) - on_log_frequency(REFERENCE_HZ, self.curve_db)

    def loudest_hz(self, low_hz: float, high_hz: float) -> float:
        """Between two frequencies. It is 1 kHz if nowhere is louder."""
        hz = np.clip([REFERENCE_HZ, *self.curve_db], low_hz, high_hz)
        return float(hz[self.at(hz).argmax()])

    def model(self, rate_hz: int) -> Callable[[FloatArray], FloatArray]:
        """The minimum-phase filter that has this response. Each call continues from the last."""
        if self.is_flat:
            return lambda sound: sound
        from scipy.signal import oaconvolve

        taps, ringing = self._taps(rate_hz), np.zeros(_TAPS - 1)

        def play(sound: FloatArray) -> FloatArray:
            whole = oaconvolve(sound, taps)
            whole[: len(ringing)] += ringing
            ringing[:] = whole[len(sound) :]
            return np.asarray(whole[: len(sound)])

        return play

    def _taps(self, rate_hz: int) -> FloatArray:
        size = 8 * _TAPS
        cepstrum = np.fft.irfft(self.at(np.fft.rfftfreq(size, 1 / rate_hz)) * np.log(10) / 20)
        cepstrum[1 : size // 2] *= 2
        cepstrum[size // 2 + 1 :] = 0
        return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))[:_TAPS]

    def peak_gain_db(self, rate_hz: int) -> float:
        """What the ceiling allows for: how far a wave's peak may rise, against that of 1 kHz.

        A tone rises by the greatest gain. A limited sound has flat tops, though, and a response
        that falls in the bass turns a jump from one to the other into a spike of up to twice the
        height. So square waves of every pitch count too, at minimum and at linear phase.
        """
        if self.is_flat:
            return 0
        greatest_db = float(self.at(self.loudest_hz(0, rate_hz / 2)))
        model = np.fft.rfft(self._taps(rate_hz), rate_hz)  # a bin for each hertz
        rise = 0.0
        for pitch_hz in np.geomspace(20, 0.5 * STOP_SHARE * rate_hz, 160).round().astype(int):
            orders = np.arange(1, STOP_SHARE * rate_hz / pitch_hz, 2).astype(int)
            square = np.zeros((3, orders[-1] + 1), complex)
            gains = model[orders * pitch_hz]
            # The taper keeps the tops flat, where a sharp cut would make them ring.
            harmonics = np.sinc(orders * pitch_hz / (rate_hz / 2)) / (1j * orders)
            square[:, orders] = harmonics * [np.ones(len(orders)), gains, np.abs(gains)]
            size = 64 << int(orders[-1]).bit_length()
            before, *after = np.abs(np.fft.irfft(square, size)).max(axis=1)
            rise = max(rise, max(after) / before)
        return max(greatest_db, float(20 * np.log10(rise)) - _LIMITER_SPARES_DB)


@dataclass(frozen=True)
class Transducers:
    input_full_scale_db_spl: float
    output_full_scale_db_spl: float
    microphone_noise_db_spl: float
    microphone: Response = field(default_factory=Response)
    receiver: Response = field(default_factory=Response)

    @property
    def are_flat(self) -> bool:
        return self.microphone.is_flat and self.receiver.is_flat

    @property
    def fingerprint(self) -> str:
        """The two responses in tenths of a decibel, whatever their scale. Flat ones have none."""
        curves_db = np.array(
            [self.microphone.at(_FINGERPRINT_HZ), self.receiver.at(_FINGERPRINT_HZ)]
        )
        tenths = np.rint(10 * curves_db.round(6)).astype(int)  # A tie must not fall by chance.
        return str(tenths.tolist()) if tenths.any() else ""

    def gain_db(self, hz: ArrayLike) -> FloatArray:
        """What the two responses add to the firmware's gain."""
        return self.microphone.at(hz) + self.receiver.at(hz)

    def noise_gain_db(self, hz: ArrayLike) -> FloatArray:
        """What the microphone adds to its noise, which need not fall where its response does."""
        return np.maximum(self.microphone.at(hz), 0)

    @property
    def rounding_db_spl(self) -> float:
        """The noise of the input's 16 bits, as a sound."""
        return self.input_full_scale_db_spl + _ROUNDING_NOISE_DBFS

    @property
    def noise_db_spl(self) -> float:
        """The microphone's noise and the rounding of its samples together."""
        parts = 10 ** (np.array([self.microphone_noise_db_spl, self.rounding_db_spl]) / 10)
        return float(10 * np.log10(parts.sum()))
