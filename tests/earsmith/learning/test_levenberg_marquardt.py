import numpy as np

from earsmith.fixedpoint.blocks.mlp import Network
from earsmith.learning.levenberg_marquardt import Task, choose, fit, output_jacobian


def ring(count, seed):
    """No line separates these, and the two inputs are in very different units."""
    points = np.random.default_rng(seed).normal(size=(count, 2))
    return Task(points * [1000, 0.001] + [5000, 0], np.hypot(*points.T) < 1.2)


def test_the_jacobian_matches_finite_differences():
    rng = np.random.default_rng(0)
    weights, inputs = rng.normal(size=13), rng.normal(size=(5, 2))

    def network(weights):
        return Network(weights[:9].reshape(3, 3), weights[9:])

    steps = [
        network(weights + 1e-6 * axis)(inputs) - network(weights)(inputs) for axis in np.eye(13)
    ]
    np.testing.assert_allclose(
        output_jacobian(network(weights), inputs), np.array(steps).T / 1e-6, atol=1e-5
    )


def test_validation_chooses_enough_neurons_for_a_ring():
    network = choose(ring(400, 0), ring(400, 1), [1, 2, 5, 5], np.random.default_rng(0))
    assert len(network.hidden) == 5
    assert ring(2000, 2).accuracy(network) > 0.93


def test_regularisation_keeps_a_large_network_from_learning_noise():
    """With 121 weights for 100 examples, plain least squares would leave no error."""
    rng = np.random.default_rng(0)
    task = Task(rng.normal(size=(100, 10)), rng.random(100) < 0.5)
    assert task.squared_error(fit(task, 10, rng)) > 0.7


def test_a_rare_answer_counts_as_much_as_a_common_one():
    always_no = Network(np.zeros((1, 2)), np.array([0, -1.0]))
    assert np.isclose(Task(np.zeros((10, 1)), np.arange(10) == 0).accuracy(always_no), 0.5)
