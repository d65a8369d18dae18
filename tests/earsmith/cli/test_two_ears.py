import re

import numpy as np
import pytest
import soundfile

import earsmith as api
from support import ears
from support.cli import assert_refused, earsmith

pytestmark = pytest.mark.slow


def test_a_pair_is_fitted_and_then_loaded_for_piped_stereo(tmp_path, clip):
    design = ears.write_design(tmp_path, more="[scene]")
    (tmp_path / "ann.csv").write_text(ears.OTHER_AUDIOGRAM)
    printed = earsmith("fit", "ann.csv", "-d", design, "-o", "ann.bin", cwd=tmp_path)
    assert re.findall(r"(?m)^(\w+) ear, camfit", printed) == ["left", "right"]

    soundfile.write(recording := tmp_path / "in.wav", ears.stereo(clip, 96_000), 16000)
    images = [tmp_path / f"ann-{ear}.bin" for ear in ears.EARS]
    with recording.open("rb") as piped:
        loads = (f"--load={path}" for path in images)
        printed = earsmith(
            "run", "-", "-d", design, *loads, "--output=o.wav", cwd=tmp_path, stdin=piped
        )
    expected = api.run(recording, design, load=images, keep_audio=True)
    assert {event.ear for event in expected.events} == set(ears.EARS)
    rows = [line.split()[2:] for line in printed.splitlines()]
    assert rows == [[event.ear, event.block, event.label] for event in expected.events]
    written = soundfile.read(tmp_path / "o.wav", dtype="int16")[0]
    np.testing.assert_array_equal(written, expected.audio)


def test_a_run_is_drawn_for_both_ears(tmp_path, clip):
    soundfile.write(tmp_path / "in.wav", ears.stereo(clip, 4000), 16000)
    earsmith("run", "in.wav", "-d", ears.write_design(tmp_path), "--plot=run.svg", cwd=tmp_path)
    assert re.findall(r"(\w+) ear", (tmp_path / "run.svg").read_text()) == ["Left", "Right"]


def test_the_virtual_listener_takes_the_designs_ear(tmp_path):
    command = "ear", "plot", api.SYNTHETIC_CLIP, "-d", ears.write_design(tmp_path), "--seconds=0.5"
    assert_refused("with --ear", *command, "-o", tmp_path / "ear.svg")
    earsmith(*command, "-o", tmp_path / "ear.svg", "--ear=right")
    assert "Impaired: right ear" in (tmp_path / "ear.svg").read_text()
