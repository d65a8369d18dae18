import numpy as np

from support.bench import around, bench, grid, rails

ENVELOPE = bench("agc_envelope", "multiband")
STAGE = ENVELOPE.stage


def test_it_follows_a_rise_at_one_rate_and_a_fall_at_the_other():
    levels = np.random.default_rng(0).integers(*rails(STAGE.levels_q8), (300, 8))
    result = ENVELOPE.simulate(grid(levels_q8=levels, rates_q15=[(16384, 1024)]))["value_q8"]
    value = np.zeros(8)
    for given, got in zip(levels, result, strict=True):
        value += np.where(given > value, 1 / 2, 1 / 32) * (given - value)
        assert np.abs(got - value).max() < 1 + 32 / 512  # its own floor, and those of the state


def test_boundary_values(engine):
    low, high = rails(STAGE.fine_q17)
    steps = grid(
        levels_q8=[*rails(STAGE.levels_q8), *around(0)],
        fine_q17=[[low, low + 1, *around(0), 2, high - 1, high], [*around(-512, 512), -2, 3]],
        rates_q15=[(1, 32767), (32767, 1), (16384, 8192)],
    )
    assert ENVELOPE.mismatch(engine, steps) is None
