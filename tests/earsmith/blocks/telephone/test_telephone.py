import json

import numpy as np
import pytest
from typer.testing import CliRunner

from earsmith import Design, EarsmithError, evaluate_telephone, train_telephone
from earsmith.cli import app
from earsmith.stimuli.conversation import through_handset
from earsmith.stimuli.mixing import Sound
from support.scenes import write_classes


@pytest.fixture
def data(tmp_path):
    return write_classes(tmp_path / "data", {"speech": 3, "traffic": 0})


def test_the_handset_passes_the_lines_band_only():
    noise = Sound(np.random.default_rng(0).normal(0, 1000, 8 * 16000))
    frames = through_handset(noise).samples.reshape(-1, 512) * np.hanning(512)
    db = 10 * np.log10(np.mean(np.abs(np.fft.rfft(frames)) ** 2, axis=0))
    low, edge, passed, high = db[[3, 10, 80, 160]] - db[32]  # 94, 312, 2500 and 5000 Hz
    assert max(low, high) < -30
    assert (edge, passed) == pytest.approx((-2.5, 0), abs=1.5)


def test_a_trained_detector_is_scored_by_the_command(data, tmp_path):
    reports, path = [], tmp_path / "model.json"
    train_telephone(data, examples=48, progress=lambda *report: reports.append(report)).save(path)
    assert reports[-1] == (len(reports), len(reports))
    words = ["eval", "telephone", str(data), "-m", str(path), "--trials=4"]
    report = json.loads(CliRunner().invoke(app, [*words, "--json"]).stdout)
    assert report["hit_rates"]["telephone_in_quiet"] == 1
    assert report["hit_rates"]["face_to_face_in_quiet"] == 1
    assert "handset is simulated" in CliRunner().invoke(app, words).stdout


def test_a_detector_that_hears_no_call_is_refused(data, monkeypatch):
    monkeypatch.setattr("earsmith.blocks.telephone.training.CAUTION_BITS", 1000)
    with pytest.raises(EarsmithError, match="cannot tell 'telephone' from 'face_to_face'"):
        train_telephone(data, examples=4)


def test_the_papers_configuration_is_a_scene_model_with_four_clusters(data, tmp_path, caplog):
    model = train_telephone(data, "thesis", examples=2)
    assert "nearly always says telephone" in caplog.text
    assert (len(model.cepstra), len(model.codebook) + 1) == (12, 32)
    assert [len(scene.sources) for scene in model.scenes] == [1, 2, 2, 3]
    model.save(tmp_path / "model.json")
    assert Design.load({"scene": {"model": str(tmp_path / "model.json")}}).firmware().c_sources
    assert len(evaluate_telephone(data, model, trials=1).hit_rates) == 4


@pytest.mark.parametrize("recipe", ["default", "thesis"])
def test_missing_and_tiny_classes_are_refused(tmp_path, recipe):
    write_classes(tmp_path, {"speech": 3})
    with pytest.raises(EarsmithError, match="traffic"):
        train_telephone(tmp_path, recipe)
    write_classes(tmp_path, {"traffic": 0}, seconds=2)
    with pytest.raises(EarsmithError, match=r"only 2\.0 s"):
        train_telephone(tmp_path, recipe)


@pytest.mark.parametrize("use", [train_telephone, evaluate_telephone])
def test_a_folder_of_calls_is_not_taken_for_sounds_without_one(data, use):
    with pytest.raises(EarsmithError, match="'telephone_calls' would count as a sound that holds"):
        use(write_classes(data, {"Telephone calls": 3}))


def test_a_scene_model_is_not_scored_as_a_detector(data):
    with pytest.raises(EarsmithError, match="no telephone label"):
        evaluate_telephone(data, "hmm")


@pytest.mark.slow
def test_the_shipped_detector_on_unseen_talkers(corpus):
    report = evaluate_telephone(corpus)
    assert min(report.hit_rates.values()) >= 0.85
    assert max(report.false_alarm_rates.values()) <= 0.05
    assert report.median_on_s <= 6
    assert report.median_off_s <= 13
