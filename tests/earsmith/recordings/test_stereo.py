import numpy as np
import pytest
import soundfile

from earsmith import EarsmithError, read_audio
from earsmith.recordings import audio
from earsmith.recordings.stereo import StereoStream, channel_for

NOISE = np.random.default_rng(0).normal(0, 0.1, (30_000, 3))


def read(source, **options):
    return np.concatenate(list(StereoStream(source, **options)))


@pytest.mark.parametrize("rate_hz", [8000, 16000, 44100])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT", "ULAW"])
def test_each_side_is_its_channel_read_alone(tmp_path, monkeypatch, rate_hz, subtype):
    monkeypatch.setattr(audio, "CHUNK_SAMPLES", 4096)
    soundfile.write(path := tmp_path / "in.wav", NOISE[:, :2] * [1, 0.001], rate_hz, subtype)
    alone = [read_audio(path, channel=number) for number in (1, 2)]
    np.testing.assert_array_equal(read(path).T, alone)


@pytest.mark.parametrize(("source", "channel"), [(NOISE[:, 0], None), (NOISE, 3)])
def test_one_channel_goes_to_both_sides(source, channel):
    options = {"channel": channel, "source_rate_hz": 22050}
    np.testing.assert_array_equal(read(source, **options).T, [read_audio(source, **options)] * 2)
    assert [channel_for(ear, source, channel) for ear in ("left", "right")] == [channel] * 2


def test_more_than_two_channels_need_a_choice():
    with pytest.raises(EarsmithError, match=r"has 3 channels.*--channel"):
        StereoStream(NOISE)


def test_a_sample_that_is_clipped_on_both_sides_counts_once():
    stream = StereoStream(np.array([[32767, -32768], [0, 32767], [0, 0]], np.int16))
    list(stream)
    assert (stream.samples, stream.clipped) == (3, 2)


def test_the_limit_of_a_wav_counts_both_channels(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "MAX_WAV_SAMPLES", 100)
    with audio.audio_writer(tmp_path / "out.wav", 16000, 2) as append:
        append(np.zeros((50, 2), np.int16))
        with pytest.raises(EarsmithError, match="limit of 4 GB"):
            append(np.zeros((1, 2), np.int16))
