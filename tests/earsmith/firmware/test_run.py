import tracemalloc

import numpy as np
import pytest
import soundfile

import earsmith
from earsmith.codegen.engines.base import Event
from support import keywords

DESIGN = {"scene": {}}


@pytest.mark.parametrize("engine", ["sim", "host"])
def test_the_default_model_follows_the_synthetic_clip(engine):
    events = earsmith.run(earsmith.SYNTHETIC_CLIP, DESIGN, engine=engine).events
    scenes = [(0, 14, "clean_speech"), (14, 29, "speech_in_traffic"), (29, 44, "speech_in_babble")]
    for event, (start_s, _, label) in zip(events, scenes, strict=True):
        assert event.label == label
        assert start_s < event.time_s < start_s + 10


def test_the_audio_is_as_long_as_the_input_and_labels_cover_the_rest_of_it(tmp_path, speech):
    samples, output, labels = speech[:20_001], tmp_path / "out.wav", tmp_path / "out.txt"
    result = earsmith.run(samples, DESIGN, output=output, labels=labels, keep_audio=True)
    np.testing.assert_array_equal(result.audio, samples)
    np.testing.assert_array_equal(soundfile.read(output, dtype="int16")[0], samples)
    rows = [line.split("\t") for line in labels.read_text().splitlines()]
    assert [(float(start), label) for start, _, label in rows] == [
        (event.time_s, event.label) for event in result.events
    ]
    assert float(rows[-1][1]) == pytest.approx(20_001 / 16000, abs=1e-6)


def test_a_fault_late_in_the_audio_leaves_earlier_files_as_they_were(tmp_path):
    samples = np.zeros(400_000)
    samples[-1] = np.nan
    (tmp_path / "out.wav").write_text("earlier")
    with pytest.raises(earsmith.EarsmithError, match="NaN"):
        earsmith.run(samples, DESIGN, output=tmp_path / "out.wav", labels=tmp_path / "out.txt")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out.wav": "earlier"}


@pytest.mark.parametrize("victim", ["in.wav", "earsmith.toml"])
def test_no_output_replaces_an_input(tmp_path, speech, victim):
    soundfile.write(tmp_path / "in.wav", speech, 16000)
    with pytest.raises(earsmith.EarsmithError, match="would overwrite the input"):
        earsmith.run(tmp_path / "in.wav", earsmith.init(tmp_path), labels=tmp_path / victim)


@pytest.mark.parametrize("engine", ["sim", "host"])
@pytest.mark.parametrize("minutes", [20, pytest.param(600, marks=pytest.mark.slow)])
def test_long_audio_takes_no_more_memory_than_one_minute(engine, minutes):
    def peak_bytes(length):
        samples = np.broadcast_to(np.int16(0), length * 60 * 16000)
        tracemalloc.start()
        try:
            assert earsmith.run(samples, design, engine=engine).seconds == length * 60
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    design = earsmith.Design.load(DESIGN)
    peak_bytes(1)  # compiles
    # Python keeps a few hundred kilobytes of freed objects, more or less by chance.
    assert peak_bytes(minutes) < peak_bytes(1) + 2**19


@pytest.mark.parametrize("engine", ["sim", "host"])
def test_a_keyword_at_the_very_end_is_heard_and_nothing_else_changes(engine):
    samples = keywords.say("one")[: -keywords.RATE // 2]
    others = {"scene": {}, "spectra": {}, "agc": {"audiogram": "N3"}}
    design = others | keywords.design(keywords.model("one"))
    plain, result = (
        earsmith.run(samples, each, engine=engine, keep_audio=True) for each in (others, design)
    )
    assert result.events == [*plain.events, Event(len(samples) / 16000, "keyword", "one")]
    assert (result.seconds, result.spectra) == (plain.seconds, plain.spectra)
    np.testing.assert_array_equal(result.audio, plain.audio)
    assert earsmith.timeline(samples, design).events == result.events


def test_a_keyword_is_heard_once_wherever_the_recording_ends():
    design, samples = (
        earsmith.Design.load(keywords.design(keywords.model("one"))),
        keywords.say("one"),
    )
    decided = round(earsmith.run(samples, design).events[0].time_s * 16000)
    for end in (decided - 65, decided - 1, decided, decided + 1):
        assert len(earsmith.run(samples[:end], design, keep_audio=True).events) == 1
