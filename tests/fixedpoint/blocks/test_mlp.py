"""The MLP block against floating point, on every engine, and within its budget."""

import json
from dataclasses import replace

import numpy as np
import pytest

import earsmith
from earsmith.blocks.scene.training.mlp import FeatureExtractor
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.verify import verify
from earsmith.fixedpoint.blocks import mlp
from earsmith.fixedpoint.blocks.frontend import frontend
from earsmith.fixedpoint.stage import Schedule
from support.designs import shipped, with_edges

DESIGN = {"scene": {"model": "mlp"}}


def assert_exact(firmware, target, samples):
    result = verify(firmware, target, [("the test's input", [with_edges(firmware, samples)])])
    assert result, str(result)


@pytest.mark.parametrize("full_scale_db_spl", [100, 115])
@pytest.mark.parametrize("db_spl", [60, 75, 90])
def test_the_features_of_a_tone(db_spl, full_scale_db_spl):
    """Bin 11 is in the band of bins 10 and 11, and leaks into the next."""
    amplitude = 32768 * 2**0.5 * 10 ** ((db_spl - full_scale_db_spl) / 20)
    tone = np.rint(amplitude * np.sin(2 * np.pi * 11 / 128 * np.arange(16000))).astype(np.int16)
    centroid, wobble, loudness, flutter = FeatureExtractor(full_scale_db_spl)(tone)
    assert centroid == pytest.approx(11, abs=0.7)
    assert loudness == pytest.approx(10 ** (0.023 * (db_spl - 110)), rel=0.035)
    assert max(wobble, flutter) < 0.001


def test_the_networks_against_floating_point(clip):
    """Interpolating logsig errs by 0.003, times the output's weights, where the answers are ±1."""
    firmware, model = shipped("mlp"), earsmith.SceneModel.load("mlp")
    stages = {stage.name: stage for stage in firmware.pipeline.stages}
    for name, unit in ("speech", mlp.CENTROID_UNIT), ("noisy", mlp.LOUDNESS_UNIT):
        first, last = stages[f"scene_{name}_sums"], stages[f"scene_{name}"]
        trace = (
            earsmith.open_engine("sim", firmware).process(clip, [first.source, last.value]).trace
        )
        answers = trace[last.value][last.schedule.phase :: last.schedule.period, 0] / 256
        inputs = trace[first.source][first.schedule.phase :: first.schedule.period] / unit
        expected = getattr(model, name).network()(inputs[: len(answers)])
        assert np.ptp(expected) > 1.5
        np.testing.assert_allclose(answers, expected, atol=0.06)


def test_the_labels_of_speech_noise_and_silence(clip):
    noise = np.random.default_rng(0).normal(0, 300, 80_000).astype(np.int16)

    def labels(samples):
        return [event.label for event in earsmith.run(samples, DESIGN).events]

    assert labels(clip[: 25 * 16000])[:2] == ["speech_in_quiet", "speech_in_noise"]
    assert labels(noise) == labels(0 * noise) == ["noise"]


def test_every_engine_agrees_with_the_simulator(target, speech):
    assert_exact(shipped("mlp"), target, speech)


@pytest.mark.slow
@pytest.mark.parametrize(("neurons", "full_scale_db_spl"), [(1, 60), (7, 110), (64, 150)])
def test_random_networks_on_every_engine(neurons, full_scale_db_spl, target, speech):
    rng, front = np.random.default_rng(neurons), frontend(Schedule())
    networks = (
        mlp.Network(rng.normal(size=(neurons, 3)) * gains, rng.normal(size=neurons + 1))
        for gains in ([0.3, 3, 3], [30, 3000, 3])
    )
    block = mlp.mlp_block(front, mlp.MlpParameters(*networks, 0.1, 0.1, 1, 0), full_scale_db_spl)
    assert_exact(Firmware(replace(front, blocks=(block,))), target, speech)


def test_the_budget_on_the_56k(dsp56k_tools, speech):
    scene = earsmith.budget(speech[:8000], DESIGN, target="dsp56k").blocks["scene"]
    assert scene.mips <= scene.mips_worst_frame <= 0.1
    assert scene.words < 700


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"speech": {"hidden": [[1, 2]], "output": [1, 0]}}, "speech: hidden must be 1 rows of 3"),
        ({"noisy": {"hidden": [[1, 2, 3]], "output": [1]}}, "noisy: output must be a weight for"),
        ({"noisy": {"hidden": [[1e9, 2, 3]], "output": [1, 0]}}, "scene_noisy_sums.* not fit"),
        ({"noisy": {"hidden": [[1, 2, 3]], "output": [500, 0]}}, "scene_noisy.* not fit"),
        ({"margin_bits": 99}, "no scene could take over"),
    ],
)
def test_a_faulty_model_file_is_refused_by_name(tmp_path, change, message):
    path = tmp_path / "model.json"
    path.write_text(json.dumps(earsmith.SceneModel.load("mlp").model_dump() | change))
    with pytest.raises(earsmith.EarsmithError, match=message):
        shipped(str(path))
