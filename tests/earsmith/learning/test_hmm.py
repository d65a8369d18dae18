import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from earsmith.learning.hmm import baum_welch_pass, forward_backward


@pytest.fixture
def case():
    rng = np.random.default_rng(0)
    reference = CategoricalHMM(3, n_features=5, n_iter=1, params="te", init_params="")
    reference.transmat_ = rng.dirichlet(np.ones(3), 3)
    reference.emissionprob_ = rng.dirichlet(np.ones(5), 3)
    reference.startprob_ = reference.transmat_.mean(axis=0)
    return reference, rng.integers(5, size=(2, 3000))


def test_likelihood_and_occupancy_match_hmmlearn(case):
    reference, codewords = case
    observed = reference.emissionprob_.T[codewords][:, :, None]
    found = forward_backward(observed, reference.transmat_[None])
    for example, sequence in enumerate(codewords):
        log_likelihood, occupancy = reference.score_samples(sequence[:, None])
        assert found.log_likelihood[example, 0] == pytest.approx(log_likelihood, rel=1e-6)
        np.testing.assert_allclose(found.occupancy[example, :, 0], occupancy, atol=1e-5)


def test_a_baum_welch_pass_matches_hmmlearn(case):
    reference, codewords = case
    moves, emissions = baum_welch_pass(codewords, reference.transmat_, reference.emissionprob_)
    reference.fit(codewords.reshape(-1, 1), [3000, 3000])
    np.testing.assert_allclose(emissions, reference.emissionprob_, atol=1e-5)
    # hmmlearn leaves out the transition into the first step: one in 3000.
    np.testing.assert_allclose(moves, reference.transmat_, atol=2e-3)
