"""`run`, `verify` and `generate` on a design for both ears."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import earsmith
from earsmith.codegen.engines.base import Event
from support import ears, keywords
from support.ears import EARS


def assert_each_side_is_the_one_ear_design(design, samples, engine):
    result = earsmith.run(samples, design, engine=engine, keep_audio=True)
    assert result.audio.shape == samples.shape
    for column, (ear, own) in enumerate(design.ears.items()):
        alone = earsmith.run(samples, own, channel=column + 1, keep_audio=True)
        np.testing.assert_array_equal(result.audio[:, column], alone.audio)
        events = [Event(e.time_s, e.block, e.label) for e in result.events if e.ear == ear]
        assert events == alone.events
        assert result.ears[ear].spectra == alone.spectra
    return result


@pytest.mark.slow
def test_each_side_is_the_one_ear_design_on_every_target(tmp_path, clip, target):
    assert_each_side_is_the_one_ear_design(ears.design(tmp_path), ears.stereo(clip, 3001), target)


def test_each_ear_decides_for_itself(tmp_path, clip):
    design = ears.design(tmp_path, more="programs = {clean_speech = -6}\n[scene]\n[spectra]")
    result = assert_each_side_is_the_one_ear_design(design, ears.stereo(clip, 160_001), "sim")
    last = {event.ear: event.label for event in result.events}
    assert last == {"left": "clean_speech", "right": "speech_in_babble"}
    assert result.events == sorted(result.events, key=lambda event: (event.time_s, event.ear))
    as_json = result.to_json()
    assert {event["ear"] for event in as_json["events"]} == set(EARS)
    assert as_json["ears"]["left"]["spectra"] != as_json["ears"]["right"]["spectra"]
    rows = [line.split("\t") for line in result.label_track().splitlines()]
    lasting = {text for _, end, text in rows if float(end) > 10}
    assert lasting == {"left: clean_speech", "right: speech_in_babble"}


def test_a_word_at_the_very_end_is_heard_by_its_ear_alone():
    word = keywords.say("one")[: -keywords.RATE // 2]
    design = keywords.design(keywords.model("one")) | {"agc": {"audiogram": "N3", "ear": "both"}}
    (event,) = earsmith.run(np.column_stack([0 * word, word]), design, keep_audio=True).events
    assert (event.ear, event.label, event.time_s) == ("right", "one", len(word) / 16000)


def test_one_channel_is_played_to_both_ears_and_written_as_stereo(tmp_path, clip):
    design, samples = ears.design(tmp_path), ears.stereo(clip, 8000)
    earsmith.run(samples, design, channel=2, output=tmp_path / "out.flac")
    written = soundfile.read(tmp_path / "out.flac", dtype="int16")[0]
    mono = samples[:, 1]
    alone = [earsmith.run(mono, own, keep_audio=True).audio for own in design.ears.values()]
    np.testing.assert_array_equal(written.T, alone)
    np.testing.assert_array_equal(written, earsmith.run(mono, design, keep_audio=True).audio)
    assert not np.array_equal(*alone)


@pytest.mark.slow
def test_long_stereo_takes_no_more_memory_than_short(tmp_path):
    def peak_bytes(seconds):
        samples = np.broadcast_to(np.int16(0), (seconds * 16000, 2))
        tracemalloc.start()
        try:
            earsmith.run(samples, design, output=tmp_path / "out.flac")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    design = ears.design(tmp_path)
    peak_bytes(1)  # compiles
    assert peak_bytes(400) < 1.1 * peak_bytes(100)


@pytest.mark.slow
def test_verify_plays_the_recording_to_each_ear(tmp_path, clip):
    design = ears.design(tmp_path)
    short, long = (earsmith.verify(ears.stereo(clip, n), design) for n in (1600, 9600))
    assert "on both ears" in str(long)
    assert long.seconds - short.seconds == pytest.approx(2 * 0.5)


@pytest.mark.slow
def test_verify_finds_a_fault_of_the_right_ear_in_the_recording(tmp_path, clip):
    design = ears.design(tmp_path)
    firmware = design.firmware()
    source = firmware.c_sources["ha.c"].replace("HA_EAR_RIGHT ? ha_right", "3 ? ha_right")
    vars(design)["_firmware"] = replace(firmware, replaced={"ha.c": source})
    result = earsmith.verify(ears.stereo(clip, 1600), design)
    assert result.mismatch.input == "the audio array (right ear)"


@pytest.mark.slow
@pytest.mark.usefixtures("dsp56k_tools")
def test_verify_builds_the_assembly_for_each_ear(tmp_path, clip):
    result = earsmith.verify(ears.stereo(clip, 640), ears.design(tmp_path), target="dsp56k")
    assert "on both ears" in str(result)


def test_the_assembly_is_generated_for_the_ear_that_is_named(tmp_path):
    design, folder = ears.design(tmp_path), tmp_path / "firmware"
    with pytest.raises(earsmith.EarsmithError, match="choose left or right with --ear"):
        earsmith.generate(folder, design, target="dsp56k")
    assert not folder.exists()
    earsmith.generate(folder, design, target="dsp56k", ear="right")
    right = ears.design(tmp_path, "right").firmware().assembly_sources["ha.asm"]
    assert (folder / "ha.asm").read_text() == right
