"""The microphone and the receiver: what lies between sound pressure and samples."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from earsmith.fitting.acoustics import Floats, on_log_frequency

REFERENCE_HZ = 1000  # where the design's full-scale levels apply
_ROUNDING_NOISE_DBFS = -101.1  # of 16-bit samples


@dataclass(frozen=True)
class Response:
    """A frequency response, in decibels on any scale and by ascending frequency."""

    curve_db: Mapping[float, float] = field(default_factory=lambda: {REFERENCE_HZ: 0.0})

    def at(self, hz: ArrayLike) -> Floats:
        """Relative to 1 kHz. It is interpolated on log frequency, and held beyond the ends."""
        return on_log_frequency(hz, self.curve_db) - on_log_frequency(REFERENCE_HZ, self.curve_db)

    def greatest_db(self, rate_hz: int) -> float:
        """Up to half the sample rate."""
        return float(self.at(np.minimum([REFERENCE_HZ, *self.curve_db], rate_hz / 2)).max())


@dataclass(frozen=True)
class Transducers:
    input_full_scale_db_spl: float
    output_full_scale_db_spl: float
    microphone_noise_db_spl: float
    microphone: Response = field(default_factory=Response)
    receiver: Response = field(default_factory=Response)

    def gain_db(self, hz: ArrayLike) -> Floats:
        """What the two responses add to the firmware's gain."""
        return self.microphone.at(hz) + self.receiver.at(hz)

    @property
    def noise_db_spl(self) -> float:
        """The microphone's noise and the rounding of its samples together, as a sound."""
        rounding_db_spl = self.input_full_scale_db_spl + _ROUNDING_NOISE_DBFS
        parts = 10 ** (np.array([self.microphone_noise_db_spl, rounding_db_spl]) / 10)
        return float(10 * np.log10(parts.sum()))
