from importlib.resources import files

import numpy as np

from earsmith.recordings.audio import AudioStream, read_audio

CLIP = files("earsmith") / "data" / "synthetic_scenes.flac"
TRACK = files("earsmith") / "data" / "synthetic_scenes.txt"


def scenes():
    rows = (line.split("\t") for line in TRACK.read_text().splitlines())
    return {label: (int(float(a) * 16000), int(float(b) * 16000)) for a, b, label in rows}


def test_the_synthetic_clip_is_small_unclipped_and_labelled_throughout():
    stream = AudioStream(CLIP)
    list(stream)
    starts, ends = zip(*scenes().values(), strict=True)
    assert len(CLIP.read_bytes()) < 1_000_000
    assert (stream.source_rate_hz, stream.clipped) == (16000, 0)
    assert list(scenes()) == ["clean_speech", "speech_in_traffic", "speech_in_babble"]
    assert (*starts, stream.samples) == (0, *ends)


def test_only_the_clean_scene_has_quiet_pauses():
    samples = read_audio(CLIP) / 32768
    for label, (start, end) in scenes().items():
        power = (samples[start:end].reshape(-1, 800) ** 2).mean(axis=1)
        mean_db_spl, floor_db_spl = 110 + 10 * np.log10([power.mean(), power.min()])
        assert 67 < mean_db_spl < 74
        assert (floor_db_spl < 35) if label == "clean_speech" else (floor_db_spl > 55)
