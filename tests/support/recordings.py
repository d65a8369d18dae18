"""Recordings as phones and recorders make them."""

import io

import av
import numpy as np
import soundfile


def encode(path, sound, rate_hz, codec, bit_rate=None, **options):
    """`sound` is floats, as frames or frames x channels. Returns the file's bytes."""
    planes = np.ascontiguousarray(np.atleast_2d(sound.T), np.float32)
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(planes)]
    with av.open(path, "w", container_options=options) as file:
        stream = file.add_stream(codec, rate_hz, layout=layout)
        stream.codec_context.bit_rate = bit_rate or 96_000
        frame = av.AudioFrame.from_ndarray(planes, "fltp", layout)
        frame.rate, frame.pts = rate_hz, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path.read_bytes()


def endless_wav(samples, rate_hz=16000):
    """The bytes of a WAV as a recorder pipes it out, before it knows the length."""
    file = io.BytesIO()
    soundfile.write(file, samples, rate_hz, "PCM_16", format="WAV")
    wav, unknown = file.getvalue(), b"\xff" * 4
    return wav[:4] + unknown + wav[8:40] + unknown + wav[44:]
