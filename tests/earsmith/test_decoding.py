import os
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal

from earsmith import EarsmithError, read_audio
from earsmith.audio import AudioStream
from support.recordings import encode, endless_wav

NOISE = np.random.default_rng(2).integers(-9000, 9000, 64_000, dtype=np.int16)


def sweep(rate_hz, seconds=2):
    return 0.3 * np.sin(2 * np.pi * 400 * (np.arange(seconds * rate_hz) / rate_hz + 0.5) ** 2)


@pytest.mark.parametrize(
    ("name", "codec", "rate_hz"),
    [
        ("memo.m4a", "aac", 44100),
        ("lossless.m4a", "alac", 48000),
        ("memo.caf", "alac", 44100),
        ("memo.3gp", "aac", 16000),
        ("video.mov", "aac", 48000),
        ("browser.webm", "libopus", 48000),
        ("message.opus", "libopus", 16000),
    ],
)
def test_what_phones_record_is_read_to_the_sample(tmp_path, caplog, name, codec, rate_hz):
    encode(tmp_path / name, sweep(rate_hz), rate_hz, codec)
    stream = AudioStream(tmp_path / name)
    error = np.concatenate(list(stream)) / 32768 - sweep(16000)
    assert error.std() < 0.03
    assert (stream.source_rate_hz, stream.length(), caplog.messages) == (rate_hz, 32_000, [])


@pytest.mark.parametrize("quiet_first", [False, True])
def test_an_mp3_that_states_no_length_is_read_to_its_end(tmp_path, caplog, quiet_first):
    parts = [(sweep(44100, 1), 320_000), (np.zeros(3 * 44100), 32_000)]
    options = {"write_xing": "0", "id3v2_version": "0"}
    path = tmp_path / "a.mp3"
    encoded = [encode(path, sound, 44100, "libmp3lame", rate, **options) for sound, rate in parts]
    path.write_bytes(b"".join(encoded[:: -1 if quiet_first else 1]))
    assert len(read_audio(path)) / 16000 == pytest.approx(4.1, abs=0.05)
    assert caplog.messages == []


@pytest.mark.parametrize(
    ("name", "codec", "second"),
    [
        ("a.mp3", "libmp3lame", sweep(48000, 3)),
        ("a.mp3", "libmp3lame", np.column_stack([sweep(32000, 3)] * 2)),
        ("a.opus", "libopus", sweep(48000, 3)),
        ("a.aac", "aac", sweep(48000, 3)),
    ],
)
def test_joined_files_are_read_through(tmp_path, caplog, name, codec, second):
    path = tmp_path / name
    first = encode(path, sweep(48000, 1), 48000, codec)
    path.write_bytes(first + encode(path, second, len(second) // 3, codec))
    samples = read_audio(path)
    assert len(samples) / 16000 == pytest.approx(4.05, abs=0.1)
    assert samples[-16000:-2000].std() / 32768 == pytest.approx(0.3 / 2**0.5, rel=0.1)
    assert caplog.messages == []


@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
@pytest.mark.parametrize("rate_hz", [16000, 48000])
def test_joined_files_that_cannot_be_read_through_are_refused(tmp_path, name, rate_hz):
    path = tmp_path / name
    soundfile.write(path, NOISE, 16000)
    first = path.read_bytes()
    soundfile.write(path, NOISE, rate_hz)
    path.write_bytes(first + path.read_bytes())
    with pytest.raises(EarsmithError, match="several files end to end"):
        read_audio(path)


@pytest.mark.parametrize("size", [0, 20_000, 0x7FFF_F000, 0xFFFF_FFFF])
def test_a_wav_that_was_never_closed_is_read_to_its_end(tmp_path, caplog, size):
    wav = endless_wav(NOISE)
    (tmp_path / "a.wav").write_bytes(wav[:40] + struct.pack("<I", size) + wav[44:])
    assert_array_equal(read_audio(tmp_path / "a.wav"), NOISE)
    assert caplog.messages == []


@pytest.mark.parametrize("tail", [b"LIST\x88\x13\0\0" + bytes(5000), b"ID3" + bytes(5000), b"\0\0"])
def test_what_follows_a_wavs_samples_is_not_heard(tmp_path, tail):
    soundfile.write(tmp_path / "a.wav", NOISE, 16000)
    with (tmp_path / "a.wav").open("ab") as file:
        file.write(tail)
    assert_array_equal(read_audio(tmp_path / "a.wav"), NOISE)


@pytest.mark.parametrize("kind", ["wav", "rf64", "w64", "aiff", "caf", "flac", "mp3"])
def test_a_file_that_is_cut_short_is_read_with_one_note(tmp_path, caplog, kind):
    path = tmp_path / f"a.{kind}"
    soundfile.write(path, np.column_stack([NOISE / 32768] * 2), 16000)
    whole = read_audio(path)
    assert caplog.messages == []
    os.truncate(path, path.stat().st_size // 2)
    part = read_audio(path)
    assert 1.7 < len(part) / 16000 < 2.1
    assert_array_equal(part[:27_000], whole[:27_000])
    (note,) = caplog.messages
    assert "its header says" in note


def test_damage_in_the_middle_is_refused(tmp_path):
    data = encode(tmp_path / "a.mka", NOISE / 32768, 16000, "flac")
    (tmp_path / "a.mka").write_bytes(data[:60_000] + bytes(100) + data[60_100:])
    with pytest.raises(EarsmithError, match="damaged at"):
        read_audio(tmp_path / "a.mka")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.wav", "ffconcat version 1.0\nfile a.wav\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\na.wav\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(tmp_path, name, text):
    soundfile.write(tmp_path / "a.wav", NOISE, 16000)
    (tmp_path / name).write_text(text)
    with pytest.raises(EarsmithError, match="cannot decode"):
        read_audio(tmp_path / name)


def test_a_name_with_a_colon_is_a_file_and_no_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("take:1 %d.wav", NOISE, 16000)
    assert_array_equal(read_audio("take:1 %d.wav"), NOISE)


def test_the_decoder_is_imported_only_for_a_file():
    code = "import sys, numpy, earsmith; earsmith.generate, earsmith.read_audio(numpy.ones(9))"
    check = "; sys.exit('av' in sys.modules or 'soundfile' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code + check]).returncode == 0
