import numpy as np
import pytest
from typer.testing import CliRunner

from earsmith import EarsmithError, evaluate_scene
from earsmith.blocks.scene.evaluation.experiments import conditions
from earsmith.cli import app
from earsmith.stimuli.mixing import Sound, seeded
from support.scenes import write_classes


def tone(hz):
    return Sound(1000 * np.sin(2 * np.pi * hz * np.arange(16384) / 16000))


def test_each_condition_changes_only_what_it_names():
    played = conditions({"speech": [tone(1000)], "hum": [tone(4000)]}, {}, 110)

    def levels_db(name):
        (play,) = (condition.play for condition in played if condition.name == name)
        spectrum = np.abs(np.fft.rfft(play(0, seeded(0))))
        return 20 * np.log10(spectrum[[14 * 1000, 14 * 4000]] + 1e-9)

    usual = levels_db("hum, unchanged")
    assert levels_db("hum, -3 dB/octave") - usual == pytest.approx([0, -6], abs=0.05)
    assert levels_db("hum, +10 dB") - usual == pytest.approx([10, 10], abs=0.05)
    assert levels_db("hum, 15 dB") - usual[0] == pytest.approx([0, -15], abs=0.05)
    assert levels_db("hum, no speech")[0] < usual[0] - 60


def test_the_command_prints_each_experiment(tmp_path):
    data = write_classes(tmp_path, {"speech": 3, "traffic": 0, "drill": 9})
    words = ["eval", "scene", str(data), "--trials=1", "--unfamiliar=drill"]
    printed = CliRunner().invoke(app, words, catch_exceptions=False).stdout
    for row in ("traffic, -5 dB", "talkers", "2.4 s, distant", "drill/0", "+3 dB/octave"):
        assert row in printed


def test_experiments_need_speech_to_mix(tmp_path):
    data = write_classes(tmp_path, {"speech": 3, "traffic": 0})
    with pytest.raises(EarsmithError, match="mix speech with noise"):
        evaluate_scene(data, "default", as_recorded=True, experiments=True)
