import tracemalloc

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.recordings import audio
from earsmith.recordings.audio import CHUNK_SAMPLES, AudioStream, audio_writer, read_audio

SECONDS = 9  # Longer than a chunk.
NOISE = np.random.default_rng(1).integers(-30000, 30000, SECONDS * 16000, dtype=np.int16)


def chord(rate_hz):
    time_s = np.arange(SECONDS * rate_hz) / rate_hz
    return sum(0.2 * np.sin(2 * np.pi * hz * time_s) for hz in (310, 1130, 2470))


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        ("WAV", "PCM_16"),
        ("WAV", "PCM_24"),
        ("WAV", "PCM_32"),
        ("WAV", "FLOAT"),
        ("WAV", "DOUBLE"),
        ("WAVEX", "PCM_24"),
        ("FLAC", "PCM_16"),
        ("AIFF", "PCM_16"),
    ],
)
@pytest.mark.parametrize("channels", [1, 2, 3])
def test_lossless_files_give_the_same_bits(tmp_path, container, subtype, channels):
    path = tmp_path / "é b.snd"
    frames = np.tile(NOISE[:, None] / 32768, channels)
    soundfile.write(path, frames, 16000, subtype, format=container)
    stream = AudioStream(path)
    chunks = list(stream)
    assert_array_equal(np.concatenate(chunks), NOISE)
    assert all(chunk.dtype == np.int16 and chunk.flags.c_contiguous for chunk in chunks)
    assert (stream.expected_samples, stream.samples, stream.clipped) == (len(NOISE), len(NOISE), 0)


@pytest.mark.parametrize(
    ("name", "subtype", "rate_hz", "tolerance"),
    [
        ("a.wav", "PCM_U8", 16000, 0.01),
        ("a.wav", "PCM_16", 8000, 0.0002),
        ("a.wav", "PCM_16", 44100, 0.0002),
        ("a.flac", "PCM_24", 96000, 0.0002),
        ("a.mp3", None, 16000, 0.05),
        ("a.mp3", None, 44100, 0.05),
        ("a.ogg", None, 22050, 0.05),
    ],
)
def test_other_rates_and_codecs_give_the_same_sound(tmp_path, name, subtype, rate_hz, tolerance):
    soundfile.write(tmp_path / name, chord(rate_hz), rate_hz, subtype)
    stream = AudioStream(tmp_path / name)
    error = np.concatenate(list(stream)) / 32768 - chord(16000)
    assert np.abs(error[2000:-2000]).max() < tolerance
    assert stream.samples == stream.expected_samples


@pytest.mark.parametrize(
    "array",
    [
        NOISE,
        NOISE[:, None],
        NOISE.astype(">i2"),
        NOISE.repeat(2)[::2],
        NOISE.astype(np.int32) << 16,
        (NOISE.astype(np.int32) + 32768).astype(np.uint16),
        NOISE.astype(np.float32) / 32768,
        np.stack([NOISE + 5, NOISE - 5], axis=1),
    ],
)
def test_arrays_give_the_same_bits(array):
    assert_array_equal(read_audio(array), NOISE)


def test_an_array_at_another_rate_is_converted():
    error = read_audio(chord(48000), source_rate_hz=48000) / 32768 - chord(16000)
    assert np.abs(error[2000:-2000]).max() < 0.0002


def test_native_samples_are_not_copied():
    assert all(np.shares_memory(chunk, NOISE) for chunk in AudioStream(NOISE))


@pytest.mark.parametrize(
    ("array", "clipped"),
    [
        (np.array([32767, -32768, 32766, -32767], np.int16), 2),
        (np.array([1e300, -1.0, 0.99]), 2),
        (np.array([[1.0, 0.0], [1.0, 1.0], [0.5, 0.5]]), 2),
        (np.array([255, 0, 254, 1], np.uint8), 2),
    ],
)
def test_clipping_is_counted_once(array, clipped):
    stream = AudioStream(array)
    for _ in range(2):
        list(stream)
        assert stream.clipped == clipped


def test_overshoot_from_resampling_is_clamped_and_counted():
    stream = AudioStream(np.repeat([0.99, -0.99], 4800), source_rate_hz=48000)
    samples = np.concatenate(list(stream))
    assert stream.clipped > 0
    assert samples[:1599].min() > 0


def test_memory_does_not_grow_with_length(tmp_path):
    def peak_bytes(chunks):
        soundfile.write(tmp_path / "a.wav", np.zeros(chunks * CHUNK_SAMPLES, np.int16), 22050)
        tracemalloc.start()
        for _ in AudioStream(tmp_path / "a.wav"):
            pass
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(60) < 1.2 * peak_bytes(6)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing.wav", "No such file"),
        ("folder", "folder"),
        ("empty.wav", "empty"),
        ("header.wav", "no samples"),
        ("text.wav", "cannot decode"),
        ("samples.raw", "no header"),
        ("nan.wav", "NaN"),
        ("slow.wav", "sample rate"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, cause):
    (tmp_path / "folder").mkdir()
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio " * 20)
    (tmp_path / "samples.raw").write_bytes(NOISE.tobytes())
    soundfile.write(tmp_path / "header.wav", NOISE[:0], 16000)
    soundfile.write(tmp_path / "nan.wav", [0, np.nan], 16000, "FLOAT")
    soundfile.write(tmp_path / "slow.wav", NOISE, 1)
    with pytest.raises(EarsmithError) as refusal:
        read_audio(tmp_path / name)
    assert cause in str(refusal.value).replace(str(tmp_path / name), "", 1)
    assert name in str(refusal.value)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.array([1, 2], np.int64), "int64"),
        (np.zeros((2, 1000)), "frames x channels"),
        (np.array([np.inf]), "infinite"),
        (np.zeros(0), "no samples"),
        (NOISE.astype(np.int32), "only 16- or 24-bit values"),
        (NOISE.astype(np.int32) << 8, "only 16- or 24-bit values"),
        (NOISE.astype(np.int32) * 255, "only 16- or 24-bit values"),
        (NOISE.astype(np.uint16).astype(np.uint32), "only 16- or 24-bit values"),
        (NOISE.astype(np.float32), "1/32768"),
    ],
)
def test_a_bad_array_is_refused(array, cause):
    with pytest.raises(EarsmithError, match=cause):
        read_audio(array)


@pytest.mark.parametrize("name", ["a.wav", "a.FLAC", "a"])
def test_written_audio_appears_whole_and_reads_back(tmp_path, name):
    with audio_writer(tmp_path / name, 15625) as append:
        append(NOISE[:7])
        append(NOISE[7:])
        assert not (tmp_path / name).exists()
    assert_array_equal(read_audio(tmp_path / name, 15625), NOISE)


@pytest.mark.parametrize(("name", "cause"), [("a.mp3", "16-bit"), ("a.wav", "4 GB")])
def test_audio_that_the_format_cannot_hold_is_refused(tmp_path, monkeypatch, name, cause):
    monkeypatch.setattr(audio, "MAX_WAV_SAMPLES", 100)
    with pytest.raises(EarsmithError, match=cause), audio_writer(tmp_path / name, 16000) as append:
        append(NOISE)
    assert not list(tmp_path.iterdir())


def test_a_file_name_that_is_not_utf_8_is_read(tmp_path):
    soundfile.write(tmp_path / "plain.wav", np.arange(100, dtype=np.int16), 16000)
    latin = (tmp_path / "plain.wav").rename(tmp_path / "caf\udce9.wav")
    assert read_audio(latin).tolist() == list(range(100))


def test_32_bit_samples_may_be_faint_but_not_in_the_wrong_bits(tmp_path):
    faint = NOISE // 256
    assert_array_equal(read_audio(faint.astype(np.int32) << 16), faint)
    soundfile.write(tmp_path / "i2s.wav", NOISE.astype(np.int32), 16000, "PCM_32")
    with pytest.raises(EarsmithError, match="only 16- or 24-bit values"):
        read_audio(tmp_path / "i2s.wav")


@pytest.mark.parametrize("rate_hz", [16e3, np.float32(16000), np.int16(16000)])
def test_a_rate_may_be_any_kind_of_whole_number(rate_hz):
    assert_array_equal(read_audio(NOISE, rate_hz, source_rate_hz=rate_hz), NOISE)


@pytest.mark.parametrize("rate_hz", [16000.5, np.nan, "16000", 16, 0])
def test_any_other_rate_is_refused(rate_hz):
    with pytest.raises(EarsmithError, match="use a whole number"):
        read_audio(NOISE, source_rate_hz=rate_hz)
