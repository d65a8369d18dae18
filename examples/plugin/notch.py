"""Notched sound for tinnitus: a band around the tinnitus's pitch is taken out of all that is heard.

The notch is the mean of the audio and of a second-order all-pass, which inverts it at that pitch.
"""

import numpy as np
from pydantic import Field

from earsmith import Block, BlockSpec, Place, Stage, kernel
from earsmith.fixedpoint import Q15


class Notch(Stage):
    kind = "notch"  # Its C is notch.c.j2, beside this file.

    def __init__(self, name, audio, centre_radians, width_radians):
        super().__init__(name)
        self.input("audio", audio, audio.size)
        # A lattice all-pass is stable whatever these round to: one sets the pitch, one the width.
        tangent = np.tan(width_radians / 2)
        reflections = Q15.from_float([-np.cos(centre_radians), (1 - tangent) / (1 + tangent)])
        self.k_q15 = self.table("k_q15", reflections, (2,), "the reflection coefficients")
        self.delays = self.state("delays", 2, (-(2**23), 2**23 - 1), "the lattice's state")
        self.value = self.output_like("value", audio, "the audio less the band", saturates=True)

    def run(self, state, inputs):
        result = self.value.rows(len(inputs[0]))
        _notch(inputs[0].ravel(), self.k_q15.values, state[self.delays], result.ravel())
        return [result]


@kernel
def _clamp(x):
    return min(max(x, -(2**23)), 2**23 - 1)


@kernel
def _notch(audio, k_q15, delays, result):
    for n in range(len(audio)):
        outer = _clamp(audio[n] - (delays[1] * k_q15[1] >> 15))
        all_pass = delays[1] + (outer * k_q15[1] >> 15)
        inner = _clamp(outer - (delays[0] * k_q15[0] >> 15))
        delays[1] = _clamp(delays[0] + (inner * k_q15[0] >> 15))
        delays[0] = inner
        result[n] = _clamp((audio[n] + all_pass) >> 1)


class NotchBlock(BlockSpec):
    block_name = "notch"
    place = Place.AFTER_FILTER  # where its rounding is not amplified, and the limiter still follows

    centre_hz: float = Field(ge=1000, le=6000)
    width_hz: float = Field(default=1000, ge=200, le=3000)

    def build(self, context):
        per_hz = 2 * np.pi / context.clock.sample_rate_hz
        notch = Notch("notch", context.audio, per_hz * self.centre_hz, per_hz * self.width_hz)
        return Block("notch", [notch], audio=notch.value)
