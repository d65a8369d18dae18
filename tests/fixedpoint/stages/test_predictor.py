import numpy as np
import pytest
from scipy import linalg, signal

from earsmith.fixedpoint.formats import DB_PER_LOG2
from earsmith.fixedpoint.stages.predictor import FULL_TILT_Q7, MOST_MAGNITUDE_Q9, ORDER
from support.bench import grid
from support.feedback import bench, hard_rows, in_c, ticks

PREDICTOR = bench("feedback_predictor")
NOISE = np.random.default_rng(0).normal(size=64 * 40)


def fitted(sound, **more):
    return PREDICTOR.simulate([{"audio": row} | more for row in ticks(sound)])


@pytest.mark.parametrize("level", [30, 3000])
def test_the_filter_is_that_of_floating_point_linear_prediction(level):
    (audio,) = ticks(level * signal.lfilter([1], [1, -1.2, 0.7], NOISE[:64]))
    x = np.diff(audio) * PREDICTOR.stage.window_q8.values.astype(float)
    lags = np.correlate(x, x, "full")[len(x) - 1 :][: ORDER + 1]
    lags[0] *= 1 + 1 / 128
    predictor = np.append(1, -linalg.solve_toeplitz(lags[:-1], lags[1:]))
    expected = np.convolve(predictor, np.convolve([1, -1], [1, 0, -1]))
    found = fitted(audio, tilt_q7=FULL_TILT_Q7)["filter_q9"][0, ::-1] / 512
    np.testing.assert_allclose(found[:-1], expected[:-1], atol=0.02)  # lags have 13 bits


@pytest.mark.parametrize(("hz", "is_bass"), [(300, 1), (700, 1), (1100, 0), (5000, 0)])
def test_a_tone_is_tonal_and_a_dc_offset_changes_nothing(hz, is_bass):
    tone = 3000 * np.sin(2 * np.pi * hz / 16000 * np.arange(len(NOISE))) + NOISE
    result = fitted(tone)
    assert result["tonality_q8"][-1, 0] / 256 * DB_PER_LOG2 > 14
    assert result["is_bass"][-1, 0] == is_bass
    assert (fitted(tone + 9000)["filter_q9"] == result["filter_q9"]).all()


def test_the_tilt_falls_only_for_a_reference_that_is_mostly_treble():
    def tilt(hz):
        n = np.arange(PREDICTOR.stage.inputs["reference"].size)
        reference = np.rint(999 * np.sin(2 * np.pi * hz / 16000 * n + 0.3))
        return fitted(np.tile(NOISE, 4), reference=reference)["tilt_q7"][-1, 0]

    assert (tilt(3900), tilt(4900)) == (PREDICTOR.stage.tilt_q7.high, 0)


@in_c
def test_boundary_values(engine):
    top, size = PREDICTOR.stage.lags.high - 1, PREDICTOR.stage.inputs["reference"].size
    rng = np.random.default_rng(1)
    steps = grid(reference=hard_rows(size)[:3], audio=hard_rows(64))
    # Lags that no signal has make the recursion unstable, and its coefficients saturate.
    lags = [[top, *rng.integers(-top, top, ORDER)] for _ in range(150)]
    steps += grid(audio=[0], lags=[*lags, top], tilt_q7=[FULL_TILT_Q7])
    assert np.abs(PREDICTOR.simulate(steps)["filter_q9"]).sum(axis=1).max() <= MOST_MAGNITUDE_Q9
    assert PREDICTOR.mismatch(engine, steps) is None
