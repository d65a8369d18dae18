import os
import signal
import sys

import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal

import earsmith
from earsmith import EarsmithError, read_audio
from earsmith.recordings.audio import AudioStream
from support.recordings import encode, endless_wav


@pytest.fixture
def pipe(monkeypatch):
    """The other end of standard input."""
    reader, writer = os.pipe()
    with os.fdopen(reader) as stdin, os.fdopen(writer, "wb", buffering=0) as other_end:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield other_end


def test_raw_pcm_is_yielded_as_it_arrives(pipe):
    chunks = iter(AudioStream("-"))
    pipe.write(b"\x01\x00\xfe")
    assert next(chunks).tolist() == [1]
    pipe.write(b"\xff\x00")
    assert next(chunks).tolist() == [-2]
    pipe.close()
    with pytest.raises(EarsmithError, match="middle of a sample"):
        next(chunks)


@pytest.mark.parametrize("start", [b"\0\0", b"RI", b"\xff\xff", b"\xff\xfb", b"\xff\xf1"])
def test_raw_pcm_that_starts_like_a_file_stays_raw(pipe, speech, start):
    data = start + speech[:20_000].tobytes()
    pipe.write(data)
    pipe.close()
    assert read_audio("-").tobytes() == data


@pytest.mark.parametrize("kind", ["wav", "flac", "aiff", "ogg", "mp3"])
def test_a_piped_file_is_read_as_that_file(pipe, tmp_path, speech, kind):
    path = tmp_path / f"a.{kind}"
    soundfile.write(path, np.column_stack([speech, speech // 2])[:12_000] / 32768, 48000)
    pipe.write(path.read_bytes())
    pipe.close()
    expected = read_audio(path)
    piped = read_audio("-")
    assert len(piped) == pytest.approx(len(expected), abs=400 * (kind == "mp3"))
    assert_array_equal(piped[:3900], expected[:3900])


def test_a_piped_mp4_is_never_taken_for_raw_pcm(pipe, tmp_path, speech):
    pipe.write(encode(tmp_path / "a.m4a", speech / 32768, 16000, "aac", movflags="faststart"))
    pipe.close()
    assert len(read_audio("-")) == pytest.approx(len(speech), abs=1024)


def test_a_piped_wav_keeps_its_live_channel(pipe, speech):
    pipe.write(endless_wav(np.column_stack([0 * speech, speech])[-4000:]))
    pipe.close()
    assert_array_equal(read_audio("-"), speech[-4000:])


def test_a_piped_wav_takes_no_other_rate(pipe, speech):
    pipe.write(endless_wav(speech[:4000]))
    pipe.close()
    with pytest.raises(EarsmithError, match="states its own rate"):
        read_audio("-", source_rate_hz=8000)


def test_the_two_ears_of_a_piped_wav_are_not_analysed_as_one(pipe, speech):
    pipe.write(endless_wav(np.column_stack([speech, speech[::-1]])[:4000]))
    pipe.close()
    with pytest.raises(EarsmithError, match="channels of standard input differ"):
        earsmith.analyze(speech, "-")


def test_ctrl_c_ends_the_input_and_keeps_all_that_had_arrived(pipe, speech):
    def interrupt(done, total):
        if done == 1000:
            pipe.write(speech[1000:3000].tobytes() + b"\1")
            signal.raise_signal(signal.SIGINT)

    pipe.write(speech[:1000].tobytes())
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        result = earsmith.run("-", {}, keep_audio=True, progress=interrupt)
    finally:
        assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert result.interrupted
    assert_array_equal(result.audio, speech[:3000])
    pipe.write(b"still open")
    assert os.read(sys.stdin.fileno(), 99) == b"still open"
