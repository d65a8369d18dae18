"""The commands, each in a process of its own, as a user runs them."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr

from support.cli import assert_refused, earsmith, started
from support.keywords import model, say
from support.recordings import endless_wav


@pytest.fixture
def speech(clip):
    return clip[:32_000]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, speech):
    monkeypatch.chdir(tmp_path)
    soundfile.write("my café.wav", speech, 16000)
    return tmp_path


def test_run_prints_one_line_of_json_per_file_at_any_rate_and_channel_count(speech):
    soundfile.write("cd.flac", soxr.resample(speech, 16000, 44100)[:, None].repeat(2, 1), 44100)
    first, second = map(
        json.loads, earsmith("run", "my café.wav", "cd.flac", "--json").splitlines()
    )
    assert (first["file"], first["seconds"], second["seconds"]) == ("my café.wav", 2, 2)
    assert first["events"][0].keys() == {"time_s", "block", "label"}
    assert first["events"][0] == second["events"][0]


def test_run_reports_an_event_before_standard_input_ends(speech):
    with started("run", "-") as process:
        process.stdin.write(speech[:16000].tobytes())
        process.stdin.flush()
        assert process.stdout.readline().split()[2:] == [b"scene", b"clean_speech"]
        process.stdin.close()
    assert process.returncode == 0


def test_clipping_is_reported():
    soundfile.write("loud.wav", np.tile([2.0, 0.0], 4000), 16000, "FLOAT")
    assert "loud.wav is clipped: 4,000 samples" in earsmith("run", "loud.wav", stream="stderr")


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "No such file"), (b"", "is empty"), (b"RIFF junk", "cannot decode"), ("nan", "NaN")],
)
def test_bad_audio_is_refused_and_nothing_is_written(folder, content, message):
    if content == "nan":
        soundfile.write("bad.wav", np.full(100, np.nan), 16000, "FLOAT")
    elif content is not None:
        (folder / "bad.wav").write_bytes(content)
    before = set(folder.iterdir())
    assert_refused(message, "run", "bad.wav", "-o", "out.wav", "--labels", "out.txt")
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "my café.wav", "--engine", "m4"], "choose from: sim, host"),
        (["run", "my café.wav", "my café.wav", "-o", "x.wav"], "one recording at a time"),
        (["verify", "--target", "sim"], "the simulator is the reference"),
        (["budget", "--target", "host"], "no costs to measure"),
        *(
            ([*command.split(), "my café.wav", "--channel", "2"], "has no channel 2")
            for command in (
                "run",
                "run --plot a.png",
                "verify",
                "budget",
                "report",
                "enroll --name word -o word.json",
                "ear plot -o a.png",
            )
        ),
        (["generate", "-o", "my café.wav"], "cannot write"),
        (["generate", "-o", "x", "-d", "none.toml"], "none.toml: No such file"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    assert_refused(message, *arguments)


def test_run_and_generate_need_no_compiler_and_check_sees_an_edit(folder):
    bare = os.environ | {"PATH": ""}
    assert "clean_speech" in earsmith("run", "my café.wav", env=bare)
    generate = ["generate", "--target", "dsp56k", "-o", "fw é"]
    earsmith(*generate, env=bare)
    earsmith(*generate, "--check")
    (folder / "fw é" / "ha.asm").write_text("")
    assert "ha.asm" in earsmith(*generate, "--check", status=1)


def test_a_design_over_its_budget_fails_and_says_why(dsp56k_tools, folder):
    (folder / "earsmith.toml").write_text("[scene]\n[budget.dsp56k.scene]\nwords = 100")
    budget = ["budget", "my café.wav", "--target", "dsp56k"]
    message = earsmith(*budget, status=1, stream="stderr")
    assert "scene is over budget: words is" in message
    assert "the limit is 100. Most expensive stages: scene_" in message


def test_budget_json_has_the_documented_shape():
    result = json.loads(earsmith("budget", "my café.wav", "--target", "cortex-m4", "--json"))
    assert (result["target"], list(result["blocks"])) == ("cortex-m4", ["frontend", "scene"])
    for cost in (*result["blocks"].values(), result["total"]):
        assert min(cost[key] for key in ("mips", "mips_worst_frame", "words", "data_words")) > 0


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "earsmith", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "typer" in imports
    assert not {"numpy", "numba", "pydantic", "jinja2", "av"} & set(imports)


@pytest.mark.parametrize(
    "command", [["run", "my café.wav"], ["generate", "-o", "fw"], ["fit", "N3"]]
)
def test_a_command_says_once_that_it_uses_the_shipped_design(folder, command):
    assert earsmith(*command, stream="stderr").count("the shipped design is used") == 1


def test_generate_inside_the_firmware_folder_is_refused_and_names_the_design_above(
    folder, monkeypatch
):
    (folder / "earsmith.toml").write_text('[agc]\naudiogram = "N3"')
    assert earsmith("generate", "-o", "firmware", stream="stderr") == ""
    monkeypatch.chdir("firmware")
    assert_refused("not ../earsmith.toml; name that with -d", "generate", "-o", ".")
    earsmith("generate", "-o", ".", "-d", "..", "--check")


def test_the_demo_leaves_firmware_alone_that_is_not_its_own(folder):
    (folder / "firmware").mkdir()
    assert_refused("firmware is not the demo's", "demo", ".")


def test_a_file_that_is_cut_short_gets_a_note():
    os.truncate("my café.wav", 32_044)
    assert "holds 1.00 s, but its header says 2.00" in earsmith(
        "run", "my café.wav", stream="stderr"
    )


@pytest.mark.parametrize("sent_as", [np.ndarray.tobytes, endless_wav])
def test_ctrl_c_on_a_live_stream_writes_both_files(folder, clip, sent_as):
    speech = clip[:48_000]
    with started("run", "-", "-o", "live.wav", "--labels", "live.txt") as process:
        process.stdin.write(sent_as(speech))
        process.stdin.flush()
        assert b"clean_speech" in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130
    np.testing.assert_array_equal(soundfile.read("live.wav", dtype="int16")[0], speech)
    assert "3.000000\tclean_speech" in (folder / "live.txt").read_text()


@pytest.mark.parametrize("command", [["run", "my café.wav", "-o"], ["fit", "N3", "--plot"]])
def test_files_are_written_although_the_reader_of_the_output_has_left(folder, command):
    written = "out.wav" if command[0] == "run" else "out.svg"
    with started(*command, written) as process:
        process.stdout.close()
        assert process.wait(timeout=60) == 0
    assert (folder / written).stat().st_size > 10_000


def test_a_live_run_with_no_files_to_write_ends_with_its_reader(speech):
    with started("run", "-") as process:
        process.stdout.close()
        process.stdin.write(speech.tobytes())
        process.stdin.flush()
        assert process.wait(timeout=60) == 0


def test_a_word_that_the_output_cannot_encode_is_escaped(folder):
    model("one").model_copy(update={"name": "да"}).save("word.json")
    (folder / "earsmith.toml").write_text('[keyword]\nmodels = ["word.json"]')
    soundfile.write("word.wav", say("one"), 16000)
    western = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert r"\u0434\u0430" in earsmith("run", "word.wav", "--labels", "out.txt", env=western)
    assert "да" in (folder / "out.txt").read_text(encoding="utf-8")
