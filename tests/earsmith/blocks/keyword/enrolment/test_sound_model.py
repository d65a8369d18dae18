import numpy as np
import pytest
from scipy.signal import lfilter

import earsmith
from earsmith.blocks.keyword.enrolment.background import shipped_sounds
from earsmith.blocks.keyword.enrolment.sound_model import CLIP_FRAMES, SoundModel
from earsmith.fixedpoint.blocks.frontend import band_levels


def spread(clips):
    """Of each band's level within a clip."""
    return np.mean([np.std(clip, axis=0) for clip in clips], axis=0)


def change(clips, frames):
    """The usual change of a level over some frames."""
    return np.mean([np.abs(clip[frames:] * 1.0 - clip[:-frames]).mean() for clip in clips])


def test_what_is_drawn_has_the_colours_spread_and_pace_of_what_was_fitted():
    rng = np.random.default_rng(0)
    swells = lfilter([1], [1, -0.97], rng.normal(0, 150, (40, 2000, 1)), axis=1)
    colours = 9000 - 100 * np.arange(16) + rng.normal(0, 200, (40, 1, 16))
    fitted = (swells + colours + rng.normal(0, 150, (40, 2000, 16))).astype(np.int16)
    drawn = SoundModel.fit(fitted, 32, rng).draw(200, rng)
    assert drawn.shape == (200, CLIP_FRAMES, 16)
    assert drawn.mean(axis=(0, 1)) == pytest.approx(fitted.mean(axis=(0, 1)), abs=50)
    assert drawn.mean(axis=1).std(axis=0) == pytest.approx(fitted.mean(axis=1).std(axis=0), rel=0.3)
    assert spread(drawn) == pytest.approx(spread(fitted), rel=0.1)
    for frames in (1, 8, 100):
        assert change(drawn, frames) == pytest.approx(change(fitted, frames), rel=0.15)


def test_sounds_follow_each_other_in_the_order_that_they_were_heard():
    rng = np.random.default_rng(0)
    rising = np.tile(8000 + 2000 * np.eye(4).repeat(4, axis=1).repeat(16, axis=0), (20, 1))
    fitted = rising + rng.normal(0, 20, (2, *rising.shape))
    (drawn,) = SoundModel.fit(fitted.astype(np.int16), 64, rng).draw(1, rng)
    loudest = drawn.reshape(-1, 4, 16).mean(axis=1).argmax(axis=1) // 4
    assert set(np.diff(loudest) % 4) == {0, 1}


@pytest.mark.slow
def test_the_shipped_speech_moves_like_that_of_readers_whom_it_never_heard(corpus):
    readers = earsmith.Dataset.open(corpus).only(["speech"], "test").recordings
    real = [band_levels(earsmith.read_audio(each.path)) for each in readers]
    drawn = shipped_sounds().speech_q8.reshape(-1, CLIP_FRAMES, 16)
    assert spread(drawn) == pytest.approx(spread(real), rel=0.15)
    for frames in (1, 4, 16, 64):
        assert change(drawn, frames) == pytest.approx(change(real, frames), rel=0.15)
