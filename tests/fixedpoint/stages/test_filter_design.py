from itertools import product

import numpy as np

from earsmith.fixedpoint.stages.filter_design import MAX_TOTAL_Q15, MAX_WEIGHT_Q15
from support.bench import around, bench, grid, rails

DESIGN = bench("agc_taps")
STAGE = DESIGN.stage
LOW_Q8, HIGH_Q8 = rails(STAGE.gains_q8)


def test_the_taps_are_the_matrix_times_the_amplitudes():
    gains_q8 = np.random.default_rng(0).integers(-500, 500, (200, 8)) + np.arange(200)[:, None] * 9
    result = DESIGN.simulate(grid(gains_q8=gains_q8))
    amplitudes, matrix = 2 ** (gains_q8 / 256), STAGE.matrix_q15.values / 32768
    step = 2.0 ** -result["shift"]
    allowed = 0.005 * amplitudes @ np.abs(matrix).T + step  # the exponential, and the rounding
    assert (np.abs(result["taps"] * step - amplitudes @ matrix.T) <= allowed).all()


def matrices():
    """All the weight that a fitting may have, spread and bunched, in each pattern of signs."""
    spread, bunched = np.full((16, 8), MAX_TOTAL_Q15 // 128), np.zeros((16, 8), int)
    bunched.flat[: MAX_TOTAL_Q15 // MAX_WEIGHT_Q15] = MAX_WEIGHT_Q15
    signs = [1, -1, (-1) ** np.arange(16)[:, None], (-1) ** np.arange(8)]
    return [0 * spread, STAGE.matrix_q15.values, *(m * s for m in (spread, bunched) for s in signs)]


def extremes():
    octaves_q8 = np.clip(around(*range(LOW_Q8, HIGH_Q8 + 2, 256)), LOW_Q8, HIGH_Q8)
    return grid(matrix_q15=matrices(), gains_q8=octaves_q8)


def test_no_matrix_makes_taps_that_could_overflow_the_filter():
    assert np.abs(DESIGN.simulate(extremes())["taps"]).sum(axis=1).max() < 2**15


def test_boundary_values(engine):
    steps = extremes()
    # Each knot is in turn the greatest, and the others have just some amplitude, or just none.
    others_q8 = around(HIGH_Q8 - 256, HIGH_Q8 + 1 - 14 * 256, HIGH_Q8 + 1 - 15 * 256, LOW_Q8 + 1)
    gains_q8 = [np.where(knot, HIGH_Q8, x) for knot in np.eye(8) for x in others_q8]
    steps += grid(gains_q8=gains_q8, matrix_q15=[matrices()[2]])
    steps += grid(gains_q8=255 + np.eye(8, dtype=int))
    # The first knot's weights are the taps, and the second's are 1024ths of them.
    for tap, fraction in product(range(-2, 3), (-1, 0, 1023, 1024)):
        matrix = np.pad([[16382, 0], [tap, 0], [0, fraction]], [(0, 13), (0, 6)])
        steps.append({"gains_q8": [7 * 256, -3 * 256, *[10 * 256] * 6], "matrix_q15": matrix})
    # At this gain a weight of 1 adds 8 to the summed magnitude, which so passes each power of two.
    for bits in range(15, 22):
        for total in around((2**bits - 2**14) // 8):
            weights = np.diff(np.linspace(0, total, 129).round().astype(int))
            steps.append({"gains_q8": 8 * 256, "matrix_q15": weights.reshape(16, 8)})
    assert DESIGN.mismatch(engine, steps) is None
