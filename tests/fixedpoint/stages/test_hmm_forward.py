import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

import earsmith
from earsmith.fixedpoint.blocks.scene import TOP_EMISSION_Q12
from earsmith.fixedpoint.errors import HeadroomError
from earsmith.fixedpoint.simulator import Simulator
from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.hmm_forward import HmmForward
from support.designs import run_stage, signal


@pytest.mark.parametrize("name", ["thesis", "hmm"])
def test_source_likelihoods_match_hmmlearn(name, clip):
    design = earsmith.Design.load({"scene": {"model": name}})
    stages = {stage.name: stage for stage in design.pipeline.stages}
    index, sources = stages["scene_codeword"].index, stages["scene_sources"]
    trace = Simulator(design.pipeline).run(clip.reshape(-1, 64), [index, sources.likelihood_q15])
    steps = slice(sources.schedule.phase, None, sources.schedule.period)
    codewords, likelihoods = trace[index][steps], trace[sources.likelihood_q15][steps] / 32768

    model = design.settings.scene.open(design.folder).parameters()
    scales = model.emissions.max(axis=(0, 1)) * 4096 / TOP_EMISSION_Q12
    for source, likelihood in enumerate(likelihoods.T):
        reference = CategoricalHMM(sources.states)
        reference.transmat_, reference.emissionprob_ = (
            table[source] / table[source].sum(axis=1, keepdims=True)
            for table in (model.transitions, model.emissions)
        )
        reference.startprob_ = reference.transmat_.mean(axis=0)
        ours = np.log(likelihood * scales[codewords[:, 0]]).mean()
        # The least emission is rounded by up to 3%, and each product by up to one LSB in 129.
        assert ours == pytest.approx(reference.score(codewords) / len(codewords), abs=0.01)


@pytest.mark.parametrize("states", [1, 2, 32])
@pytest.mark.parametrize("emission", [17, 4064])
def test_extreme_emissions_keep_the_proven_range(states, emission):
    transitions = np.random.default_rng(0).random((1, states, states))
    stage = HmmForward("hmm", Schedule(), signal(states, emission, emission), 12, transitions)
    (likelihood,) = run_stage(stage, np.full((500, states), emission))
    assert stage.likelihood_q15.low <= likelihood.min() <= likelihood.max()
    assert likelihood.max() <= stage.likelihood_q15.high


def test_emissions_too_small_to_divide_by_are_refused():
    with pytest.raises(HeadroomError, match=r"test\.signal can be too small"):
        HmmForward("hmm", Schedule(), signal(1, 16, 4064), 12, np.ones((1, 1, 1)))
