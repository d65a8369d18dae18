import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

import earsmith
from earsmith import EarsmithError, read_audio
from earsmith.cli import app
from support.keywords import model


def hiss(size, channels, level=1):
    return np.rint(np.random.default_rng(0).normal(0, level, (size, channels))).astype(np.int16)


@pytest.mark.parametrize(("live", "channels"), [(0, 2), (1, 2), (5, 8)])
@pytest.mark.parametrize("floor", ["zeros", "hiss", "offset"])
def test_one_live_channel_is_heard_alone(tmp_path, caplog, speech, live, channels, floor):
    frames = hiss(len(speech), channels, 3 * (floor == "hiss")) + np.int16(
        900 * (floor == "offset")
    )
    frames[:, live] = speech
    soundfile.write(tmp_path / "a.flac", frames, 16000)
    assert_array_equal(read_audio(tmp_path / "a.flac"), speech)
    (note,) = caplog.messages
    assert f"using channel {live + 1} of {channels}" in note


@pytest.mark.parametrize("gains", [(1, -1), (1, -0.7), (1, 1, -1, -1), (1, -0.5, -0.5)])
def test_channels_that_cancel_give_the_mono_result(caplog, speech, gains):
    assert_array_equal(read_audio(np.outer(speech / 32768, gains)), speech)
    assert "--channel N" in caplog.text


def test_one_loud_channel_is_not_lost_among_noisy_ones(speech):
    frames = hiss(len(speech), 8, speech.std() / 4)
    frames[:, 3] = speech
    assert_array_equal(read_audio(frames), speech)


def test_ordinary_stereo_is_averaged_without_a_word(caplog, clip):
    left, other = clip[:320_000] / 32768, clip[-320_000:] / 32768
    brief = np.where(np.arange(len(left)) > 316_000, other, 0)
    for right in (left, 0.3 * left, np.roll(left, 8), other, brief):
        assert_array_equal(
            read_audio(np.column_stack([left, right])), read_audio((left + right) / 2)
        )
    assert not read_audio(np.zeros((100, 2))).any()
    assert caplog.messages == []


def test_a_channel_is_chosen_from_one(caplog, speech):
    frames = np.column_stack([speech[::-1], speech])
    assert_array_equal(earsmith.run(frames, {}, channel=2, keep_audio=True).audio, speech)
    assert_array_equal(earsmith.timeline(frames, {}, channel=2).excerpt[0], speech)
    assert caplog.messages == []


@pytest.mark.parametrize("channel", [0, -1, 3, 1.5, "left"])
def test_a_channel_that_is_not_there_is_refused(channel):
    with pytest.raises(EarsmithError, match="choose from 1 to 2"):
        read_audio(np.zeros((100, 2)), channel=channel)


@pytest.mark.parametrize(
    "command",
    [
        "train scene -o model.json",
        "train scene --recipe mlp -o model.json",
        "train telephone -o model.json",
        "eval scene",
        "eval telephone",
        "eval features",
        "eval keyword -m one.json",
    ],
)
def test_each_command_on_a_data_set_takes_a_channel(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    model("one").save("one.json")
    for split in "train", "test":
        for name in "speech", "traffic", "babble", "one":
            (folder := tmp_path / "data" / split / name).mkdir(parents=True)
            for take in "ab":
                soundfile.write(folder / f"{take}.wav", hiss(16000, 2, 1000), 16000)
    result = CliRunner().invoke(app, f"{command} data --channel 3")
    assert "has no channel 3; choose from 1 to 2" in str(result.exception)
