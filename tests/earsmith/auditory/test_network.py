import numpy as np
import pytest

from earsmith.auditory.network import LAG_FRAMES, NO_TARGET, STATES, Network


def test_the_papers_network_has_46189_weights():
    assert Network.random(61, np.random.default_rng(0)).weights.size == 46_189


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    weights = Network.random(5, rng).weights.astype(float)
    inputs, targets = rng.normal(size=(7, 3, 48)), rng.integers(NO_TARGET, 5, (7, 3))
    state, mask = rng.uniform(-1, 1, (3, STATES)), rng.integers(2, size=(3, STATES)) * 2.0

    def evaluate(weights):
        return Network(weights).loss_and_gradient(inputs, targets, state.copy(), mask)

    for nudge in rng.normal(0, 1e-6, (4, *weights.shape)):
        change = (evaluate(weights + nudge)[0] - evaluate(weights - nudge)[0]) / 2
        assert np.sum(evaluate(weights)[1] * nudge) == pytest.approx(change, rel=1e-5)


def test_a_frame_is_named_after_hearing_the_lag_and_no_more():
    rng = np.random.default_rng(0)
    network, frames = Network.random(5, rng), rng.normal(size=(20, 48)).astype(np.float32)
    before = network.log_posteriors(frames)
    frames[12] += 1
    changed = np.flatnonzero((network.log_posteriors(frames) != before).any(axis=1))
    assert list(changed) == list(range(12 - LAG_FRAMES, 20))
    assert np.exp(before).sum(axis=1) == pytest.approx(1, abs=1e-5)
