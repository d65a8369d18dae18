"""One image in builds that differ, on two ears, and loaded while the wearer listens."""

import numpy as np
import pytest

import earsmith
from benchmarks.agc import at_level
from earsmith import EarsmithError
from earsmith.fixedpoint import image
from earsmith.fixedpoint.framing import Verdict
from support.aids import ALGORITHMS, aid, pcm, third_octaves_db_spl, tone, true_peak

BANDS_HZ = [500, 1000, 2000, 4000]


def built(algorithm="two-source", audiogram="N3", in_db=110, out_db=120, **agc):
    audio = {"input_full_scale_db_spl": in_db, "output_full_scale_db_spl": out_db}
    agc = {"audiogram": audiogram, "algorithm": algorithm, "programs": {"clean_speech": -5}} | agc
    return earsmith.Design.load({"audio": audio, "scene": {}, "agc": agc})


def played(engine, sound):
    output = engine.pipeline.output
    return engine.process(pcm(sound), [output]).trace[output].ravel()


def loaded(design, words):
    engine = earsmith.open_engine("sim", design.firmware())
    assert engine.load_fitting(words) is Verdict.LOADED
    return engine


def pressures_db(design, words, sound):
    """`sound` is as the default calibration has it."""
    device = design.transducers
    output = played(
        loaded(design, words), sound * 10 ** ((110 - device.input_full_scale_db_spl) / 20)
    )
    return third_octaves_db_spl(output[-48000:], BANDS_HZ, device.output_full_scale_db_spl)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "other",
    [
        {"in_db": 119.5},
        {"in_db": 104, "out_db": 131},
        {"out_db": 112},
        {"max_output_db_spl": 118},
        {"audiogram": "N6"},
        {"programs": {"clean_speech": 4, "speech_in_babble": 9}, "manual_programs": {"bus": 3}},
    ],
    ids=str,
)
def test_another_build_gives_the_same_sound_pressure(algorithm, other, clip):
    first = built(algorithm, "S1")
    words = image.encode(first.pipeline)
    for db_spl in (55, 80):
        sound = at_level(clip[: 8 * 16000] * 1.0, db_spl, 8)
        expected, actual = (
            pressures_db(x, words, sound) for x in (first, built(algorithm, **other))
        )
        np.testing.assert_allclose(actual, expected, atol=0.5)


def test_a_fitting_that_is_loaded_at_power_on_gives_the_bits_of_one_that_is_built_in(speech):
    expected = played(earsmith.open_engine("sim", aid("N5").firmware()), speech)
    np.testing.assert_array_equal(played(loaded(aid(), earsmith.fit("N5").image), speech), expected)


@pytest.mark.parametrize(("wearers", "builds"), [(92, 115), (115, 92)])
@pytest.mark.parametrize("out_db", [108.3, 120, 133.7])
def test_the_lower_ceiling_holds(wearers, builds, out_db):
    words = earsmith.fit("N3", built(max_output_db_spl=wearers)).image
    engine = loaded(built(out_db=out_db, max_output_db_spl=builds), words)
    engine.set_volume(12)
    output = played(engine, np.r_[tone(2000, 95, 0.5), np.zeros(512)])
    assert 90 < out_db + 20 * np.log10(true_peak(output) / 32768 / 2**0.5) <= 92


def test_a_new_program_is_flat_if_a_scene_selects_it_and_otherwise_as_it_was_built():
    design = built(programs={"clean_speech": 0, "speech_in_babble": 6}, manual_programs={"bus": 6})
    for program, expected_q8 in {"clean_speech": -213, "speech_in_babble": 0, "bus": 255}.items():
        engine, offsets = loaded(design, earsmith.fit("N2", built()).image), "agc_gains.offsets_q8"
        engine.set_program(program)
        assert (
            engine.process(np.zeros(64, np.int16), [offsets]).trace[offsets] == expected_q8
        ).all()


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ({"audiogram": "N1", "in_db": 125, "out_db": 110}, Verdict.OUT_OF_RANGE),
        ({"out_db": 150, "in_db": 120, "max_output_db_spl": 120}, Verdict.OUT_OF_RANGE),
        ({"programs": {"speech_in_babble": 1}}, Verdict.OTHER_DESIGN),
        ({"algorithm": "multiband"}, Verdict.OTHER_DESIGN),
        ({"ear": "right"}, Verdict.OTHER_EAR),
    ],
    ids=["too much gain", "too low a ceiling", "a program less", "algorithm", "ear"],
)
def test_what_cannot_be_honoured_is_refused_and_the_old_fitting_stays(other, verdict, speech):
    words = earsmith.fit("N6", built(max_output_db_spl=75), ear="left").image
    engine, untouched = (earsmith.open_engine("sim", built(**other).firmware()) for _ in range(2))
    assert engine.load_fitting(words) is verdict
    np.testing.assert_array_equal(played(engine, speech), played(untouched, speech))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("engine", ["sim", "host"])
def test_the_same_fitting_again_changes_nothing(algorithm, engine, speech):
    design = built(algorithm)
    running, output = earsmith.open_engine(engine, design.firmware()), []
    words = image.encode(design.pipeline)
    for part in np.split(speech, 50):
        output.append(played(running, part))
        assert running.load_fitting(words) is Verdict.LOADED
    np.testing.assert_array_equal(
        np.concatenate(output), earsmith.run(speech, design, keep_audio=True).audio
    )


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_small_step_changes_the_gains_by_that_step_alone(algorithm, clip):
    losses = {250: 30, 1000: 45, 4000: 60}
    design = built(algorithm, rule="half-gain")
    before, after = (
        earsmith.fit({hz: db + more for hz, db in losses.items()}, design) for more in (0, 2)
    )
    gains, traces = "agc_gains.gains_q8", []
    for second in before, after:
        engine = loaded(design, before.image)
        engine.process(clip[:64000])
        engine.load_fitting(second.image)
        traces.append(engine.process(clip[64000:128000], [gains]).trace[gains])
    np.testing.assert_allclose((traces[1] - traces[0])[2:], 42.5, atol=1.5)


def test_a_load_never_lays_the_old_programs_offsets_on_the_new_fitting(speech):
    def gains_q8(first, second):
        engine, gains = loaded(aid(manual_programs={"music": 0}), first), "agc_gains.gains_q8"
        engine.set_program("music")
        engine.process(speech[:640])
        engine.load_fitting(second)
        return engine.process(speech, [gains]).trace[gains]

    old, new = (
        image.encode(aid(name, manual_programs={"music": db}).pipeline)
        for name, db in (("N2", 12), ("N4", -6))
    )
    louder_q8 = np.maximum(gains_q8(old, old), gains_q8(new, new))
    assert (gains_q8(old, new) <= louder_q8 + 24).all()


def test_a_product_that_requires_a_fitting_never_plays_the_one_that_it_was_built_with():
    sound, mild = tone(2000, 60, 1), earsmith.fit("N1").image
    engine = earsmith.open_engine("sim", aid("N6").firmware())
    engine.require_fitting()
    assert engine.load_fitting(mild[:-1]) is Verdict.WRONG_LENGTH
    engine.mute(False)
    assert not played(engine, sound).any()
    engine.load_fitting(mild)
    own = played(earsmith.open_engine("sim", aid("N1").firmware()), np.tile(sound, 2))[-16000:]
    assert 0.99 < abs(played(engine, sound)).max() / abs(own).max() < 1.01


def test_the_fitting_that_it_was_built_with_can_be_the_one_that_it_requires(target):
    engine = earsmith.open_engine(target, aid().firmware())
    engine.require_fitting()
    engine.load_fitting(earsmith.fit("N3").image)
    assert played(engine, tone(1000, 60, 0.02)).any()


@pytest.fixture
def pair(tmp_path):
    rows = (
        "Hz,Left,Right,Left UCL,Right UCL\n500,20,50,110,80\n1000,25,60,110,80\n4000,40,70,110,80"
    )
    (tmp_path / "ears.csv").write_text(rows)
    return aid(str(tmp_path / "ears.csv"), ear="both")


@pytest.mark.parametrize("engine", ["sim", "host", "cortex-m4"])
@pytest.mark.parametrize(("ear", "other"), [("left", "right"), ("right", "left")])
def test_each_ear_starts_with_its_own_fitting_and_refuses_the_others(
    pair, engine, ear, other, speech
):
    running, alone = earsmith.open_engine(engine, pair.firmware()), pair.ears[ear]
    running.init_ear(ear)
    assert running.load_fitting(earsmith.fit(design=pair.ears[other]).image) is Verdict.OTHER_EAR
    expected = earsmith.run(speech[:6400], alone, keep_audio=True).audio
    np.testing.assert_array_equal(played(running, speech[:6400]), expected)
    assert running.load_fitting(earsmith.fit("N5", alone).image) is Verdict.LOADED


def test_the_discomfort_level_of_the_builds_own_listener_is_no_limit_for_another(pair):
    engine, sound = earsmith.open_engine("host", pair.firmware()), tone(1000, 95, 0.2)
    words = earsmith.fit("N5").image
    engine.init_ear("right")
    engine.load_fitting(words)
    np.testing.assert_array_equal(played(engine, sound), played(loaded(aid(), words), sound))


def test_a_fitting_without_an_ear_takes_the_designs_and_the_other_ears_draws_a_warning(caplog):
    assert earsmith.fit("N4", aid(ear="left")).image[image.EAR_PLACE] == 1
    assert earsmith.fit("N4", aid(ear="left"), ear="right").image[image.EAR_PLACE] == 2
    assert "will refuse its image" in caplog.text


@pytest.mark.parametrize("engine", ["sim", "host"])
def test_a_state_on_neither_ear_or_on_the_wrong_one_is_silent(pair, engine, speech):
    for design, ear in (pair, 0), (pair, 7), (pair.ears["left"], 2):
        running = earsmith.open_engine(engine, design.firmware())
        running.call("init_ear", ear)
        assert not played(running, speech).any()


def test_both_ears_are_verified_and_the_56k_serves_one(pair, speech):
    assert earsmith.verify([speech[:640]], pair)
    with pytest.raises(EarsmithError, match="serves one ear"):
        pair.firmware().sources("dsp56k")


def test_one_curve_without_an_ear_is_not_given_to_both(tmp_path):
    (tmp_path / "one.csv").write_text("Hz,Threshold\n500,20\n1000,25\n4000,40")
    with pytest.raises(EarsmithError, match="does not say which"):
        aid(str(tmp_path / "one.csv"), ear="both").firmware()
