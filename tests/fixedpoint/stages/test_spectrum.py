"""The spectrum's headroom, worked out from its tables, and its accuracy against floating point."""

import numpy as np
import pytest

from earsmith.codegen.firmware import Firmware
from earsmith.fixedpoint.blocks.frontend import FRAME, band_levels, frontend, level_q8
from earsmith.fixedpoint.formats import DB_PER_LOG2
from earsmith.fixedpoint.pipeline import Clock
from earsmith.fixedpoint.stages.spectrum import BAND_EDGES, MAX_POWER, SIZE, Spectrum
from support import programs, reference
from support.cores import CORES
from support.designs import assert_exact

STAGE = Spectrum("spectrum", FRAME, Clock().input, Clock().input)
FLOORS = 640  # room for one unknown per floored value
PEAK = 32768


def run(frames):
    frames = np.asarray(frames, np.int16)
    return STAGE.run({}, [frames[:, :64].copy(), frames[:, 64:].copy()])


def factors(table):
    return (table.values @ [1, 1j])[:, None]


def parts(values):
    return np.vstack([values.real, values.imag])


def bound(values):
    """The largest magnitude of any real or imaginary part."""
    return np.abs(parts(values)).sum(axis=1).max()


class Weights:
    """Every value of the transform as a row of weights on unknowns that lie within -1...1.

    The first 128 unknowns are the scaled samples over 32768. Each floor adds one of its own.
    """

    def __init__(self):
        self._unknowns = iter(np.eye(SIZE + FLOORS))
        self.words, self.products = {}, {}
        samples = PEAK * self._fresh(64)
        window = factors(STAGE.window_q15)
        z = self._floor("window", samples.real * window.real + 1j * samples.imag * window.imag, 16)
        twiddles = np.hstack([np.full((16, 1), 2**14), factors(STAGE.twiddles_q14).reshape(16, 3)])
        for name, rows in (("pass 1", np.arange(16)), ("pass 2", np.arange(16) & 12)):
            turned = self._butterflies(name, z) * twiddles[rows, :, None]
            z = self._floor(name, turned.reshape(64, -1), 16)
        z = (
            self._butterflies("pass 3", z)
            .reshape(4, 4, 4, -1)
            .transpose(2, 1, 0, 3)
            .reshape(64, -1)
        )

        a, b = z[1:32], z[:32:-1].conj()
        self.words |= {"a + conj b": a + b, "a - conj b": a - b}
        even = self._floor("even", a + b, 1)
        odd = self._floor("odd", (a - b) * factors(STAGE.split_q15), 16)
        self.bins = np.vstack([even + odd, z[32:33], (even - odd)[::-1].conj()])  # 1 to 63
        self.words["bins before the leak"] = self.bins.copy()
        self.bins[:1] += self._floor("leak", (z[:1].real + z[:1].imag) * STAGE.leak_q15, 15).real
        self.words["bins"] = self.bins

    def _fresh(self, count):
        return np.array([next(self._unknowns) + 1j * next(self._unknowns) for _ in range(count)])

    def _floor(self, name, values, bits):
        self.products[name] = values
        self.words[name] = values / 2**bits + self._fresh(len(values))
        return self.words[name]

    def _butterflies(self, name, z):
        a, b, c, d = z.reshape(4, 16, -1)
        pairs = a + c, a - c, b + d, b - d
        even_sum, even_step, odd_sum, odd_step = pairs
        outputs = (
            even_sum + odd_sum,
            even_step - 1j * odd_step,
            even_sum - odd_sum,
            even_step + 1j * odd_step,
        )
        self.words[f"{name}: pairs"] = np.vstack(pairs)
        self.words[f"{name}: sums"] = np.vstack(outputs)
        return np.stack(outputs, axis=1)


@pytest.fixture(scope="module")
def weights():
    return Weights()


@pytest.fixture(scope="module")
def worst_frames(weights):
    """For each part of each value, the two frames on the rails that drive it furthest."""
    signs = np.vstack([parts(values)[:, :SIZE] for values in weights.words.values()])
    frames = np.unique(np.where(np.vstack([signs, -signs]) > 0, PEAK - 1, -PEAK), axis=0)
    return frames[np.ptp(frames, axis=1) > 0]


def band_amplitudes(bins):
    return np.sqrt(np.add.reduceat(np.abs(bins) ** 2, np.subtract(BAND_EDGES, 1), axis=1)[:, :-1])


def test_the_weights_describe_the_stage(weights, worst_frames):
    exponent, power = run(worst_frames)
    assert (exponent == 15).all()
    expected = band_amplitudes(worst_frames / PEAK @ weights.bins[:, :SIZE].T)
    flooring = np.abs(weights.bins[:, SIZE:]).sum(axis=1) * 2**0.5
    assert (np.abs(np.sqrt(power) - expected) <= band_amplitudes(flooring[None])).all()


def test_every_value_fits_16_bits(weights):
    bounds = {name: bound(values) for name, values in weights.words.items()}
    assert {name: most for name, most in bounds.items() if most >= PEAK} == {}
    assert max(bounds.values()) > PEAK / 2, "a whole bit of headroom goes unused"


def test_every_product_fits_32_bits(weights):
    assert max(map(bound, weights.products.values())) < 2**31


def test_the_first_bin_fits_its_power(weights):
    assert (np.abs(parts(weights.bins[:1])).sum(axis=1) ** 2).sum() <= MAX_POWER


def test_the_other_bins_together_fit_one_power(weights):
    """So every band does, and every running sum."""
    rows, window = parts(weights.bins[1:]), STAGE.window_q15.values.ravel()
    # The windowed frame is no longer than the window, and a matrix stretches it by its norm.
    length = np.linalg.norm(rows[:, :SIZE] / window, 2) * np.linalg.norm(window)
    flooring = np.linalg.norm(np.abs(rows[:, SIZE:]).sum(axis=1))
    assert (length + flooring) ** 2 <= MAX_POWER


def test_worst_case_signs_agree_with_floating_point(worst_frames):
    _, power = run(worst_frames)
    expected = 2 ** (reference.band_levels(worst_frames.ravel()) / 2 - 15)
    # In units of one bin's last bit, of which there are up to 32768: a wrap would cost thousands.
    assert np.abs(np.sqrt(power) - expected).max() < 16


@pytest.mark.parametrize("core", CORES)
def test_worst_case_signs_on_each_cores_own_fft(core, with_tools, worst_frames):
    assert_exact(Firmware(frontend()), with_tools(core), worst_frames.astype(np.int16).ravel())


def test_worst_case_signs_overflow_nothing_in_the_scalar_fft(gcc, worst_frames):
    firmware = programs.with_checked_words(Firmware(frontend()))
    flags, samples = [*programs.WIDTHS["16/32"], "-DHA_SCALAR_FFT"], worst_frames.astype(np.int16)
    programs.assert_program_matches_simulator(firmware, programs.CHECKED, flags, samples.ravel())


@pytest.mark.parametrize("bits", [0, 1, 4, 9, 14])
def test_an_offset_changes_no_bit(bits):
    frames = np.random.default_rng(bits).integers(-(2**bits), 2**bits, (100, SIZE))
    expected = run(frames)
    for offset in (1, -1, 300, PEAK - 2**bits, 2**bits - PEAK):
        for actual, wanted in zip(run(frames + offset), expected, strict=True):
            np.testing.assert_array_equal(actual, wanted)


@pytest.mark.parametrize("value", [-PEAK, -1, 0, PEAK - 1])
def test_a_constant_has_no_power(value):
    exponent, power = run(np.full((1, SIZE), value))
    assert not exponent.any()
    assert not power.any()


@pytest.mark.parametrize("db_full_scale", range(0, -91, -10))
def test_a_tone_keeps_its_level(db_full_scale):
    """0 dB is a sine that touches the rails. At -90 dB its peak is one bit."""
    band, amplitude = 10, 32767 * 10 ** (db_full_scale / 20)
    tone = np.rint(amplitude * np.sin(2 * np.pi * 19.53 / SIZE * np.arange(100 * SIZE)))
    levels_q8 = band_levels(tone.astype(np.int16))[:, band]
    errors_db = (levels_q8 / 256 - reference.band_levels(tone)[:, band]) * DB_PER_LOG2
    assert np.abs(errors_db).max() < 0.05  # the logarithm alone may be 0.042 dB off
    rms_db = 10 * np.log10(np.mean(tone**2) / PEAK**2)
    # Rounding a tone to one bit moves 0.4 dB of its power into other bands.
    assert abs(levels_q8.mean() - level_q8(rms_db)) / 256 * DB_PER_LOG2 < 0.5


def test_a_frame_does_not_depend_on_its_neighbours():
    rng = np.random.default_rng(0)
    frames = rng.integers(-PEAK, PEAK, (131, SIZE)) >> rng.integers(16, size=(131, 1))
    alone = [np.hstack(run([frame])) for frame in frames]
    np.testing.assert_array_equal(np.hstack(run(frames)), np.vstack(alone))
