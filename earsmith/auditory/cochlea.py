"""A transmission-line cochlea with saturating outer hair cells, after Giguère and Woodland.

Units are cgs. Voltage is pressure and current is volume velocity. Each section is a series
inductor (the fluid) and a shunt branch (the membrane) of R, L, C and the hair cells' source.

The circuit is stepped by the implicit midpoint rule. For a linear circuit that is the trapezoidal
rule, and so exactly a wave digital filter. The source only cancels part of R, so the circuit stays
passive, and since the rule adds no energy, no input can make it unstable.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.jit import kernel

SECTIONS = 44
BASE_HZ, APEX_HZ = 7000, 100
LENGTH_CM = 3.5
QUALITY = 2
SOURCE_SHARE = 0.5  # of the line's impedance at the base: it damps the standing waves best
MEMBRANE_G_PER_CM2 = 0.015
HALF_SATURATION_CM = 5.75e-6
NORMAL_OHC_GAIN = 0.99  # the share of the membrane's damping that faint sound finds cancelled


def _place_cm(hz: float) -> float:
    return LENGTH_CM - float(np.log10(hz / 165.4 + 1)) / 0.6


class Cochlea:
    """Sections run from base to apex. `ohc_gain` is one value, or one for each section.

    The source's resistance stands for the middle ear, which absorbs the waves that come back. An
    `ideal_source` has none, and reflects them.
    """

    def __init__(
        self,
        rate_hz: int,
        ohc_gain: ArrayLike = NORMAL_OHC_GAIN,
        sections: int = SECTIONS,
        *,
        ideal_source: bool = False,
    ) -> None:
        x_cm, step_cm = np.linspace(_place_cm(BASE_HZ), _place_cm(APEX_HZ), sections, retstep=True)
        self.rate_hz = rate_hz
        self.resonance_hz: FloatArray = 165.4 * (10 ** (0.6 * (LENGTH_CM - x_cm)) - 1)
        self._area_cm2 = 0.015 * np.exp(0.3 * x_cm) * step_cm

        fluid_per_cm = 2 / (0.03 * np.exp(-0.6 * np.r_[x_cm, LENGTH_CM]))
        apex = (fluid_per_cm[-1] - fluid_per_cm[-2]) / 0.6  # its integral over the rest of the duct
        self._fluid = np.r_[fluid_per_cm[:-1] * step_cm, apex]

        self._mass = MEMBRANE_G_PER_CM2 / self._area_cm2
        resonance = self._warped(self.resonance_hz)  # so that sampling leaves it in its place
        self._stiffness = self._mass * resonance**2
        self._loss = self._mass * resonance / QUALITY
        self._undamping = self._loss * np.asarray(ohc_gain, float)
        self._source = (
            0.0
            if ideal_source
            else SOURCE_SHARE * float(np.sqrt(self._fluid[0] * self._stiffness[0]))
        )
        self._state, self._inflow = np.zeros((2, sections)), np.zeros(1)

    def _warped(self, hz: ArrayLike) -> FloatArray:
        """The circuit's angular frequency that the sampled model shows at `hz`."""
        return np.asarray(2 * self.rate_hz * np.tan(np.multiply(np.pi, hz) / self.rate_hz))

    def process(self, pressure: FloatArray) -> FloatArray:
        """The membrane's velocity in cm/s, samples x sections, for a pressure in dyn/cm²."""
        return _step(
            pressure,
            0.5 / self.rate_hz,
            self._fluid,
            self._mass,
            self._stiffness,
            self._loss,
            self._undamping,
            self._area_cm2,
            self._source,
            self._state,
            self._inflow,
        )

    def small_signal_gain(self, hz: ArrayLike) -> FloatArray:
        """Velocity per pressure for tones too faint to be compressed, frequencies x sections."""
        s = 1j * self._warped(hz)[:, None]
        branch = s * self._mass + self._loss - self._undamping + self._stiffness / s
        series = s * self._fluid
        series[:, 0] += self._source
        passed: NDArray[np.complex128] = np.empty_like(branch)
        onward = series[:, -1]
        for n in reversed(range(branch.shape[1])):
            shunt = 1 / (1 / branch[:, n] + 1 / onward)
            onward = series[:, n] + shunt
            passed[:, n] = shunt / onward
        return np.asarray(np.abs(passed.cumprod(axis=1) / branch) / self._area_cm2)


@kernel
def _step(
    pressure: FloatArray,
    half_step_s: float,
    fluid: FloatArray,
    mass: FloatArray,
    stiffness: FloatArray,
    loss: FloatArray,
    undamping: FloatArray,
    area_cm2: FloatArray,
    source: float,
    state: FloatArray,
    inflow: FloatArray,
) -> FloatArray:
    sections = len(mass)
    flow, volume = state[0], state[1]
    inertia = mass / half_step_s
    impedance = inertia + loss + stiffness * half_step_s
    half_volume = HALF_SATURATION_CM * area_cm2
    per_area = 1 / area_cm2
    # The nodes' equations are in units of the first inductor's admittance, to keep minors in range.
    link, unit = fluid[0] / fluid, fluid[0] / half_step_s
    link[0] = unit / (unit + source)

    admittance, emf, own, carried = np.empty((4, sections))
    velocity = np.empty((len(pressure), sections))
    for t in range(len(pressure)):
        for n in range(sections):
            # 1 / (impedance - undamping / (1 + |d| / d½)), with d foreseen half a step ahead
            swing = half_volume[n] + abs(volume[n] + half_step_s * flow[n])
            admittance[n] = swing / (impedance[n] * swing - undamping[n] * half_volume[n])
            emf[n] = inertia[n] * flow[n] - stiffness[n] * volume[n]

        # Tridiagonal elimination by leading minors, so that no division waits for another.
        drive = pressure[t] - source * inflow[0]
        older, minor, summed = 0.0, 1.0, drive
        for n in range(sections):
            diagonal = link[n] + link[n + 1] + unit * admittance[n]
            summed = unit * (flow[n] - emf[n] * admittance[n]) * minor + link[n] * summed
            older, minor = minor, diagonal * minor - link[n] ** 2 * older
            inverse = 1 / minor
            own[n], carried[n] = summed * inverse, link[n + 1] * older * inverse

        node = 0.0
        for back in range(sections):
            at = np.uint64(sections - 1 - back)  # unsigned, to spare the test for a negative index
            node = own[at] + carried[at] * node
            midway = (node + emf[at]) * admittance[at]
            flow[at] = 2 * midway - flow[at]
            volume[at] += 2 * half_step_s * midway
            velocity[t, at] = midway * per_area[at]
        inflow[0] += 2 * (drive - node) / (unit + source)
    return velocity
