"""`--feedback-path` in `run`, `fit` and `report`."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import earsmith
from earsmith.analysis.review import Checks
from earsmith.blocks.feedback.drawn import drawn_pair

PATH = drawn_pair("tuning", 0)[0].scaled(8)
N3 = {"agc": {"audiogram": "N3"}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, speech):
    monkeypatch.chdir(tmp_path)
    np.savetxt("path.csv", PATH.taps)
    soundfile.write("in.wav", speech, 16000)
    (tmp_path / "earsmith.toml").write_text('[agc]\naudiogram = "N3"')


def command(*arguments):
    words = [sys.executable, "-m", "earsmith", *arguments, "--feedback-path", "path.csv"]
    return subprocess.run(words, capture_output=True, text=True)


def test_run_closes_the_loop_and_never_overwrites_the_path(speech):
    assert command("run", "in.wav", "-o", "out.wav", "--engine", "host").returncode == 0
    closed, opened = (
        earsmith.run(speech, N3, feedback_path=path, keep_audio=True).audio
        for path in (PATH.taps, None)
    )
    assert (earsmith.read_audio("out.wav") == closed).all()
    assert closed.std() > 4 * opened.std()
    with pytest.raises(earsmith.EarsmithError, match=r"path\.csv"):
        earsmith.run(speech, N3, feedback_path="path.csv", labels="path.csv")


def test_each_of_two_ears_has_its_own_loop(speech):
    both, sound = {"agc": {"audiogram": "N3", "ear": "both"}}, speech[:8000]
    pair, one = (earsmith.run(sound, x, feedback_path=PATH, keep_audio=True) for x in (both, N3))
    assert (pair.audio == one.audio[:, None]).all()


@pytest.mark.slow
def test_fit_gives_and_draws_the_stable_gain(tmp_path):
    stable = json.loads(command("fit", "--json", "--plot", "fit.svg").stdout)["stable_gain"]
    assert min(stable["without_canceller_db"]) == pytest.approx(17, abs=0.1)
    assert min(stable["with_canceller_db"]) > 30
    assert "stable without the canceller" in (tmp_path / "fit.svg").read_text()


@pytest.mark.slow
def test_the_report_words_it():
    page = earsmith.report("in.wav", feedback_path="path.csv", checks=Checks(0)).html()
    assert "OVER the stable gain without the canceller" in page
