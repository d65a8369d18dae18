import numpy as np

from earsmith.learning import softmax


def test_regression_finds_the_log_odds_of_two_gaussians():
    rng, classes = np.random.default_rng(0), np.arange(2).repeat(4000)
    x = rng.normal(100, 10, (8000, 2)) + np.outer(classes, [10, 0])
    ((weights, biases),) = softmax.fit(x, classes, x.std(axis=0), [], 1e-6, rng)
    np.testing.assert_allclose(weights[1] - weights[0], [0.1, 0], atol=0.008)
    assert abs((weights[1] - weights[0]) @ [105, 100] + biases[1] - biases[0]) < 0.05


def test_a_hidden_layer_learns_exclusive_or():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 2))
    classes = (x.prod(axis=1) > 0).astype(int)
    first, last = softmax.fit(x, classes, np.ones(2), [8], 1e-4, rng)
    scores = np.maximum(x @ first.weights.T + first.biases, 0) @ last.weights.T + last.biases
    assert np.mean(scores.argmax(axis=1) == classes) > 0.97
