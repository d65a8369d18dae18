"""The spectral centroid and the total power of a frame, from its band levels.

Each band's power is taken to be spread evenly over its bins. Amplitudes are looked up in steps of
0.75 dB below the loudest band, and a band about 60 dB below that one counts for nothing.
"""

from collections.abc import Sequence

import numpy as np

from earsmith.fixedpoint.errors import ShapeError
from earsmith.fixedpoint.formats import ACCUMULATOR_BITS, IntArray, prove_dot, quantise
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

POWER_GAIN_LOG2 = 24  # power·4**exponent is 2**24 times the sum of the bands' powers
_STEPS = 80
_OCTAVE_SHIFT, _STEP_SHIFT = 9, 6  # from a level to octaves of amplitude, and to eighths of one


class Centroid(Stage):
    """`edges` are in bins. `power` and `exponent` are as a `Logarithm` takes them."""

    kind = "centroid"
    octave_shift, step_shift = _OCTAVE_SHIFT, _STEP_SHIFT

    def __init__(
        self, name: str, schedule: Schedule, levels_q8: Field, edges: Sequence[int]
    ) -> None:
        super().__init__(name, schedule)
        self.levels_q8 = self.input("levels_q8", levels_q8, ANY)
        amplitudes = np.append(quantise(2 ** -(np.arange(0.5, _STEPS - 1) / 8), 13), 0)
        bands = levels_q8.size
        widths = np.diff(self.given("edges", edges, (bands + 1,)))
        if edges[0] < 0 or widths.min() < 1:
            raise ShapeError(f"table {name}_edges must rise, from 0 or more")
        masses = quantise(np.sqrt(widths), 6)
        moments = quantise(masses * (np.array(edges[:-1]) + (widths - 1) / 2), 0)
        prove_dot(f"a sum in {name}", moments, 0, int(amplitudes[0]))
        self.amplitudes_q13 = self.table(
            "amplitudes_q13",
            amplitudes,
            (_STEPS,),
            "amplitudes in steps of 0.75 dB: 2^-((i + 1/2) / 8), then 0",
        )
        self.masses_q6 = self.table(
            "masses_q6", masses, (bands,), "the square root of each band's width in bins"
        )
        self.moments_q6 = self.table(
            "moments_q6", moments, (bands,), "each band's mass times its middle bin"
        )
        self.bin_q8 = self.output("bin_q8", 1, (0, 256 * int(edges[-1])), "the centroid, in bins")
        self.exponent = self.output(
            "exponent",
            None,
            (0, levels_q8.high >> _OCTAVE_SHIFT),
            "log2 of the loudest band's amplitude",
        )
        most = bands * int(amplitudes[0]) ** 2
        self.power = self.output(
            "power", 1, (0, most), "the total power / 4^exponent", bits=ACCUMULATOR_BITS
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        bins, exponents, powers = (field.rows(len(inputs[0])) for field in self.outputs)
        amplitudes, masses, moments = (table.values for table in self.tables)
        _balance(inputs[0], amplitudes, masses, moments, bins, exponents, powers)
        return [bins, exponents, powers]


@kernel
def _balance(
    levels_q8: IntArray,
    amplitudes_q13: IntArray,
    masses_q6: IntArray,
    moments_q6: IntArray,
    bins_q8: IntArray,
    exponents: IntArray,
    powers: IntArray,
) -> None:
    for step, levels in enumerate(levels_q8):
        exponent = levels.max() >> _OCTAVE_SHIFT
        top = ((exponent + 1) << (_OCTAVE_SHIFT - _STEP_SHIFT)) - 1
        mass = moment = power = 0
        for band, level_q8 in enumerate(levels):
            amplitude = amplitudes_q13[min(top - (level_q8 >> _STEP_SHIFT), _STEPS - 1)]
            mass += amplitude * masses_q6[band]
            moment += amplitude * moments_q6[band]
            power += amplitude * amplitude
        bins_q8[step, 0] = moment // (mass >> 8)  # the loudest band alone makes the mass 2**18
        exponents[step, 0], powers[step, 0] = exponent, power
