import numpy as np
import pytest

from earsmith.fixedpoint.stages.true_peak import EVEN_Q8, GUARD_Q9, LOOK_AHEAD, SPAN, UNIT_Q8
from support.bench import bench, grid, rails

DETECTOR = bench("agc_true_peak")
STAGE = DETECTOR.stage
LOW, HIGH = rails(STAGE.source)
KEPT = STAGE.history.size


def tick(line):
    return {"history": line[:KEPT], "source": line[KEPT:]}


def readings_db(hz):
    """Of a tone at 32 phases, against its amplitude."""
    phases = 2 * np.pi * (hz / 16000 * np.arange(KEPT + 64) + np.arange(32)[:, None] / 32)
    peaks = DETECTOR.simulate([tick(x) for x in np.rint(1e5 * np.cos(phases))])["peaks"]
    return 20 * np.log10(peaks / (1e5 * UNIT_Q8 / 256))


@pytest.mark.parametrize("hz", [500, 1000, 2000, 8000 / 3, 4000, 16000 / 3, 6000])
def test_a_tone_reads_as_its_amplitude_at_any_phase(hz):
    """The peak may lie a sixth of a sample from the nearest point that is read."""
    missed_db = 20 * np.log10(np.cos(2 * np.pi * hz / 16000 / 6))
    readings = readings_db(hz)
    assert missed_db - 0.35 < readings.min()
    assert readings.max() < 0.35


def test_the_guard_counts_sound_that_the_interpolator_cannot_follow():
    assert readings_db(7500).min() > 6


def test_a_lone_sample_counts_in_the_span_that_holds_it():
    lines = 10**5 * np.eye(KEPT + 64, dtype=int)[LOOK_AHEAD : LOOK_AHEAD + 64]
    peaks = DETECTOR.simulate([tick(line) for line in lines])["peaks"]
    assert (peaks[np.arange(64), np.arange(64) // SPAN] >= 10**5 * UNIT_Q8 // 256).all()


def worst_sums():
    """Each filter's own signs at the rails, and the opposite ones, at every place."""
    patterns = np.r_[EVEN_Q8, EVEN_Q8[::-1]], np.r_[GUARD_Q9, np.negative(GUARD_Q9[::-1])]
    signs = [
        np.roll(np.pad(each, (0, KEPT + 64 - len(each))), n) for each in patterns for n in range(72)
    ]
    return [
        tick(np.select([s * each > 0, s * each < 0], [HIGH, LOW]))
        for each in signs
        for s in (1, -1)
    ]


def near_saturation():
    """Alternating samples, whose reading passes the top by a few steps at a time."""
    signs = (-1) ** np.arange(KEPT + 64)
    gain = UNIT_Q8 / 256 + 2 * np.abs(GUARD_Q9).sum() / 512
    nudges = np.random.default_rng(0).integers(-2, 3, (40, KEPT + 64))
    return [tick(line) for line in round(HIGH / gain) * signs + nudges]


def test_a_reading_saturates_at_24_bits():
    assert {HIGH - 1, HIGH} <= set(DETECTOR.simulate(near_saturation())["peaks"].ravel())


def test_boundary_values(engine):
    rng = np.random.default_rng(0)
    steps = grid(history=[LOW, -1, 0, HIGH], source=[LOW, -1, 0, HIGH])
    steps += worst_sums() + near_saturation()
    short = -pow(GUARD_Q9[0], -1, 512)  # its product is 1 short of a whole step
    steps += [tick(x * line) for x in (LOW, short) for line in np.eye(KEPT + 64, dtype=int)]
    # Small values tie often, and those about 2^9 carry between the halves of the guard's sum.
    steps += [
        tick(rng.integers(-most, most + 1, KEPT + 64)) for most in (1, 3, 30, 512, HIGH) * 100
    ]
    assert DETECTOR.mismatch(engine, steps) is None
