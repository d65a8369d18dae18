import numpy as np

from earsmith.fixedpoint.stages.channels import LEAST_Q8, MOST_Q8
from support.bench import around, bench, grid, rails

CHANNELS = bench("agc_channels")
LEVELS, REFERENCES_Q8 = CHANNELS.stage.levels_q8, CHANNELS.stage.references_q8.values


def test_a_channel_reads_the_greatest_excess_of_its_two_bands_and_their_neighbours():
    excess = (
        np.random.default_rng(0).integers(-6000, 2000, (200, 16)) + np.arange(200)[:, None] * 20
    )
    levels = (REFERENCES_Q8 + excess).clip(*rails(LEVELS))
    padded = np.pad(levels - REFERENCES_Q8, [(0, 0), (1, 1)], "edge")
    expected = np.column_stack([padded[:, 2 * k : 2 * k + 4].max(axis=1) for k in range(8)])
    result = CHANNELS.simulate(grid(levels_q8=levels))["excess_q8"]
    np.testing.assert_array_equal(result, expected.clip(LEAST_Q8, MOST_Q8))


def test_boundary_values(engine):
    """Each band alone is just under, at and over the rest, which are at a clamp or between them."""
    rows = [
        REFERENCES_Q8 + rest + offset * alone
        for rest in (LEAST_Q8, 0, MOST_Q8)
        for offset in around(0)
        for alone in np.eye(16, dtype=int)
    ]
    rows += [REFERENCES_Q8 + all_bands for all_bands in around(LEAST_Q8, MOST_Q8)]
    steps = grid(levels_q8=[*np.clip(rows, *rails(LEVELS)), *rails(LEVELS)])
    assert CHANNELS.mismatch(engine, steps) is None
