import numpy as np
import pytest
import soundfile

import earsmith
from benchmarks import noise_reduction as protocol
from earsmith.blocks.noise_reduction.model import NoiseModel
from support import cli


@pytest.fixture(scope="module")
def data(clip, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    fan = np.random.default_rng(1).normal(0, 900, 11 * 16000).astype(np.int16)
    for name, samples in ("speech", clip[: 11 * 16000]), ("fan", fan):
        (folder / name).mkdir()
        soundfile.write(folder / name / "one.wav", samples, 16000)
    return folder


@pytest.mark.slow
def test_the_command_makes_a_model_that_cuts_the_users_noise(data, clip, tmp_path):
    model = tmp_path / "mine.json"
    cli.earsmith("train", "noise-reduction", data, "-o", model, "--examples", 48, "--steps", 300)
    unheard = np.resize(clip[11 * 16000 : 14 * 16000], protocol.LENGTH)
    trials = protocol.mixed([unheard] * 3, {"fan": [protocol.coloured(0)]})
    system = protocol.aid({"model": str(model)})
    scores = protocol.score(system, trials, protocol.aid(None), with_stoi=False)
    assert scores.si_sdr_gain_db.mean() > 3
    assert scores.pause_cut_db.mean() > 7


def test_the_seed_decides_the_model_and_a_file_keeps_it(data, tmp_path):
    first, same, other = (
        earsmith.train_noise_reduction(data, examples=2, steps=5, seed=seed) for seed in (0, 0, 1)
    )
    first.save(tmp_path / "mine.json")
    assert NoiseModel.load("mine.json", tmp_path) == same
    assert other.input != same.input


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": 0}, "cannot train with 0 steps"),
        ({"examples": 10**6}, "ask for 1 to 20,000"),
        ({"noises": ["speech"]}, "others that hold only noise"),
        ({"noises": []}, "others that hold only noise"),
        ({"noises": ["speech_in_traffic"]}, "would be learned as a noise"),
        ({"noises": ["fans"]}, "fan"),
    ],
)
def test_what_cannot_be_trained_is_refused(data, options, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.train_noise_reduction(data, **options)
