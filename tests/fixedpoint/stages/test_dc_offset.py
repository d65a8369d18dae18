import numpy as np

from earsmith.fixedpoint.stages.dc_offset import POLES, QUICK_TICKS
from support.bench import around, bench, grid, rails

OFFSET = bench("agc_offset")
STAGE = OFFSET.stage


def test_it_smooths_each_ticks_mean_quickly_from_the_first_and_then_slowly():
    samples = np.random.default_rng(0).integers(-20000, 30000, (400, 64))
    poles, expected = np.zeros(POLES), []
    for tick, value in enumerate(samples.sum(axis=1)):
        for pole in range(POLES):
            poles[pole] += (value - poles[pole]) / (16 if tick >= QUICK_TICKS else 4 if tick else 1)
            value = poles[pole]
        expected.append(value)
    result = OFFSET.simulate(grid(samples=samples))["value_q6"][:, 0]
    np.testing.assert_allclose(result, expected, atol=4 * POLES)


def test_it_settles_exactly_from_either_side():
    for first in rails(STAGE.samples):
        steps = [{"samples": first}, {"samples": [1311] * 60 + [1312] * 4}, *[{}] * 300]
        assert OFFSET.simulate(steps)["value_q6"][-1] == 64 * 1311 + 4


def test_only_digital_silence_clears_it_at_once():
    steps = [{"samples": 1311}, *[{}] * 100, {"samples": [1, -1] * 32}, {"samples": 0}]
    *_, balanced, silent = OFFSET.simulate(steps)["value_q6"][:, 0]
    assert (round(balanced / 64), silent) == (1311, 0)


def test_boundary_values(engine):
    low, high = rails(STAGE.smoothed_q8)
    lone = [x * np.eye(64, dtype=int)[n] for n in (0, 63) for x in (-3, -2, 1, 2)]
    steps = grid(
        ticks=[0, 1, QUICK_TICKS - 1, QUICK_TICKS],
        samples=[*rails(STAGE.samples), 0, lone[1] - lone[5], *lone],
        smoothed_q8=[low, high, (low, high) * 2, (high, low) * 2, *around(-16, 0, 16)],
    )
    assert OFFSET.mismatch(engine, steps) is None
