import numpy as np
from scipy.signal import lfilter

from earsmith.fixedpoint.stages.dc_offset import POLES
from support.bench import around, bench, grid, rails

OFFSET = bench("agc_offset")
STAGE = OFFSET.stage


def test_it_smooths_each_ticks_mean_three_times_starting_from_the_first():
    samples = np.random.default_rng(0).integers(-20000, 30000, (200, 64))
    sums = samples.sum(axis=1)
    expected = sums - sums[0]
    for _ in range(POLES):
        expected = lfilter([1 / 4], [1, -3 / 4], expected)
    result = OFFSET.simulate(grid(samples=samples))["value_q6"][:, 0]
    np.testing.assert_allclose(result, expected + sums[0], atol=POLES)


def test_it_settles_exactly_from_either_side():
    for first in rails(STAGE.samples):
        steps = [{"samples": first}, {"samples": [1311] * 63 + [1312]}, *[{}] * 100]
        assert OFFSET.simulate(steps)["value_q6"][-1] == 64 * 1311 + 1


def test_boundary_values(engine):
    low, high = rails(STAGE.smoothed_q8)
    lone = [x * np.eye(64, dtype=int)[n] for n in (0, 63) for x in (-1, 1)]
    steps = grid(
        started=[0, 1],
        samples=[*rails(STAGE.samples), 0, *lone],
        smoothed_q8=[low, high, (low, high, low), (high, low, high), *around(-4, 0, 4), 2],
    )
    assert OFFSET.mismatch(engine, steps) is None
