"""What works on one ear at a time asks which, and then takes that one."""

import numpy as np
import pytest

import earsmith
from earsmith.auditory.listening import Listeners
from earsmith.design.ears import one_ear
from support import ears


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return ears.design(tmp_path_factory.mktemp("ears"))


@pytest.mark.parametrize(
    "work",
    [
        earsmith.measure,
        lambda design: earsmith.timeline(earsmith.SYNTHETIC_CLIP, design),
        lambda design: earsmith.report(design=design),
        lambda design: earsmith.cochleograms(earsmith.SYNTHETIC_CLIP, design=design),
        lambda design: earsmith.compare_listeners(earsmith.SYNTHETIC_CLIP, design),
    ],
)
def test_no_ear_is_assumed(both, work):
    with pytest.raises(earsmith.EarsmithError, match="choose left or right with --ear"):
        work(both)


@pytest.mark.parametrize(("ear", "message"), [("right", "not for the right"), ("both", "unknown")])
def test_an_ear_that_the_design_lacks_is_refused(both, ear, message):
    left = both.ears["left"]
    assert one_ear(left, "Left") is one_ear(left, None) is left
    with pytest.raises(earsmith.EarsmithError, match=message):
        one_ear(left, ear)


def test_a_timeline_is_of_what_run_plays_to_that_ear(both, clip):
    samples = ears.stereo(clip, 4096)
    heard, played = earsmith.timeline(samples, both, ear="right").excerpt
    np.testing.assert_array_equal(heard, samples[:, 1])
    np.testing.assert_array_equal(played, earsmith.run(samples, both, keep_audio=True).audio[:, 1])


@pytest.mark.parametrize("audiogram", [None, "ears.csv"])
def test_the_listener_and_the_aid_are_of_the_same_ear(both, audiogram):
    listeners = Listeners.open(audiogram and both.folder / audiogram, both, "right")
    assert listeners.impaired.name == "right ear"
    assert listeners.aid is both.ears["right"]


@pytest.mark.slow
def test_the_test_box_measures_the_ear_and_the_manual_program_that_are_named(tmp_path):
    design = ears.design(tmp_path, more="manual_programs = {soft = -9}")
    result = earsmith.measure(design, ear="right", program="Soft")
    plain = earsmith.measure(ears.design(tmp_path, "right"))
    assert result.hfa_full_on_gain_db == pytest.approx(plain.hfa_full_on_gain_db - 9, abs=0.2)
    assert result.to_json()["ear"] == "right"
    assert "ear" not in plain.to_json()
