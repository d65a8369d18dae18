import json
import re

import numpy as np
import pytest
import soundfile

import earsmith
from earsmith.blocks.agc.image_file import read_image
from earsmith.blocks.agc.spec import fitting_of
from earsmith.io.plotting import save_figure
from support import cli
from support.aids import ALGORITHMS, aid, amplified, level_db_spl, tone

TABLE = "Hz,50,65,80\n250,10,8,2\n1000,22,18,12\n4000,35,28,20\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def errors_db(result):
    return np.array([result.achieved_db[level] - x for level, x in result.target_db.items()])


def test_the_achieved_gain_is_what_a_tone_gets_from_a_linear_fitting():
    result = earsmith.fit("N3", rule="nal-rp")
    for hz, achieved in zip(result.frequencies_hz, result.achieved_db[65], strict=True):
        output = amplified(aid(rule="nal-rp"), tone(hz, 65, 1))[8000:]
        assert level_db_spl(output) - 65 == pytest.approx(achieved, abs=0.1)
    assert result.misses == []


@pytest.mark.parametrize("audiogram", ["N1", "N2", "N3", "N4", "N5", "S1", "S2", "S3"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_standard_audiograms_are_at_most_3_db_over_and_5_db_under(algorithm, audiogram):
    result = earsmith.fit(design=aid(audiogram, algorithm=algorithm))
    assert -5 <= errors_db(result).min() <= errors_db(result).max() <= 3
    assert result.misses == []


@pytest.mark.parametrize(
    ("losses", "within_db"),
    [
        ((70, 65, 40, 10, 5, 5), 5),
        ((60, 55, 45, 30, 15, 10), 5),
        ((80, 75, 60, 45, 30, 25), 5),
        ((90, 80, 60, 40, 20, 20), 5),
        ((70, 60, 45, 25, 15, 10), 7),  # 11 dB from 250 to 375 Hz is too steep for 32 taps
    ],
)
def test_a_reverse_slope(losses, within_db):
    audiogram = dict(zip((250, 500, 1000, 2000, 4000, 6000), losses, strict=True))
    assert np.abs(errors_db(earsmith.fit(audiogram))).max() <= within_db


def test_a_notch_that_the_filter_cannot_follow_is_named(folder):
    rows = [(250, 30), (375, 0), (500, 30), (4000, 30)]
    (folder / "notch.csv").write_text(
        "Hz,50,65,80\n" + "".join(f"{f},{g},{g},{g}\n" for f, g in rows)
    )
    assert any("Hz, 65 dB SPL" in miss for miss in earsmith.fit(gain_table="notch.csv").misses)


@pytest.mark.parametrize(("attack_ms", "release_ms"), [(1, 20), (5, 50), (50, 50), (500, 5000)])
def test_multiband_meets_the_target_whatever_its_time_constants(attack_ms, release_ms):
    result = earsmith.fit(
        design=aid(algorithm="multiband", attack_ms=attack_ms, release_ms=release_ms)
    )
    assert abs(np.mean(result.achieved_db[65] - result.target_db[65])) < 3


def test_discomfort_lowers_the_ceiling_and_nothing_raises_it(folder):
    (folder / "tender.csv").write_text("Hz,HL,UCL\n500,40,90\n1000,45,90\n2000,50,90\n")
    loud = tone(1000, 100, 2)
    for built, listener in [("N3", "tender.csv"), ("tender.csv", "N5")]:
        result = earsmith.fit(listener, aid(built))
        output = earsmith.run(loud, aid(built), fitting=result.image, keep_audio=True).audio
        assert result.fitting.max_output_db_spl == pytest.approx(88.7)
        assert 88.7 - 2 < level_db_spl(output[16000:]) < 88.7


@pytest.mark.parametrize("name", ["fitting.json", "fitting.bin"])
def test_an_image_from_the_command_line_refits_a_run(folder, name):
    (folder / "earsmith.toml").write_text('[agc]\naudiogram = "N1"\nrule = "nal-rp"')
    (folder / "gains.csv").write_text(TABLE)
    soundfile.write("in.wav", tone(1000, 65, 2), 16000)
    printed = cli.earsmith("fit", "--gain-table", "gains.csv", "-o", name, "--plot", "fit.svg")
    assert re.search(r"65 dB SPL target +8\.0", printed)
    assert "Delay: 7.47 ms" in printed
    assert "Insertion gain" in (folder / "fit.svg").read_text()

    cli.earsmith("run", "in.wav", "--fitting", name, "-o", "out.wav")
    expected = amplified(aid(None, gain_table="gains.csv"), tone(1000, 65, 2))
    actual = soundfile.read("out.wav", dtype="int16")[0]
    assert level_db_spl(actual[-4000:]) == pytest.approx(level_db_spl(expected[-4000:]), abs=0.1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:101], "truncated"),
        (lambda data: data[:50] + bytes([data[50] ^ 4]) + data[51:], "fails its checksum"),
        (lambda data: b"hello, world", "neither a fitting nor a keyword"),
    ],
)
def test_a_damaged_image_file_is_refused(folder, damage, message):
    earsmith.fit("N2", aid()).save("image.bin")
    (folder / "image.bin").write_bytes(damage((folder / "image.bin").read_bytes()))
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.run(np.zeros(64, np.int16), aid(), fitting="image.bin")


def test_a_fitting_file_of_an_unknown_version_is_refused(folder):
    (folder / "f.json").write_text(json.dumps({"format": "earsmith-fitting", "version": 2}))
    with pytest.raises(earsmith.EarsmithError, match="unknown fitting version 2"):
        read_image("f.json")


@pytest.mark.parametrize("keys", [("1", "2", "4"), ("1k", "2 kHz", "4000 Hz"), (1.0, 2, 4)])
def test_a_program_may_give_its_frequencies_in_khz(keys):
    design = aid(scene=True, programs={"clean_speech": dict(zip(keys, (-12, 0, 6), strict=True))})
    assert design.settings.agc.programs["clean_speech"] == {1000: -12, 2000: 0, 4000: 6}


def test_losses_from_python_fit_as_a_file_of_them_does(folder):
    (folder / "ear.csv").write_text("Hz,HL\n500,40\n1000,45\n2000,50\n")
    expected = earsmith.fit("ear.csv", aid()).image
    made = earsmith.Audiogram("mine", (500, 1000, 2000), (40, 45, 50))
    for given in (made, {2000: 50, 500: 40, 1000: 45}, {0.5: 40, 1: 45, 2: 50}):
        np.testing.assert_array_equal(earsmith.fit(given, aid()).image, expected)


def test_the_audiogram_is_never_overwritten(folder):
    (folder / "ear.csv").write_text("Hz,HL\n500,40\n1000,45\n2000,50\n")
    with pytest.raises(earsmith.EarsmithError, match="would overwrite"):
        earsmith.fit("ear.csv").save("ear.csv")


def test_gains_beyond_the_headroom_are_refused_with_a_remedy_that_works(folder):
    (folder / "huge.csv").write_text("Hz,50,65,80\n250,40,40,40\n1000,60,60,60\n4000,90,85,80\n")
    with pytest.raises(earsmith.EarsmithError, match=r"needs 90 dB.*db_spl = 134 or more"):
        earsmith.fit(gain_table="huge.csv")
    assert earsmith.fit(design=aid(None, output_full_scale=134, gain_table="huge.csv")).image.any()


@pytest.mark.parametrize(
    ("agc", "message"),
    [
        ({"audiogram": None}, "name an audiogram"),
        ({"gain_table": "x.csv", "rule": "fig6"}, "takes the place of a rule"),
        ({"release_ms": 100}, 'release_ms has no effect unless algorithm = "multiband"'),
        ({"programs": {"clean_speech": 3}}, "no block can report 'clean_speech'"),
        ({"scene": True, "programs": {"speech_in_trafic": 3}}, "did you mean 'speech_in_traffic'"),
        ({"scene": True, "programs": {"clean_speech": {"250": 40}}}, "less than or equal to 24"),
        ({"scene": True, "programs": {"clean_speech": True}}, "valid number"),
        ({"scene": True, "volume": {"Clean_Speech": 3}}, "would step the volume again"),
        ({"scene": True, "programs": {"clean_speech": {"250": 3, "1": 0}}}, "in Hz or in kHz"),
        ({"scene": True, "programs": {"clean_speech": {"0": {"5": 3}}}}, "a dot splits the key"),
        ({"scene": True, "programs": {"clean_speech": {"1k": 3, "1000": 0}}}, "given twice"),
        ({"scene": True, "programs": {"clean_speech": {"low": 3}}}, "not a frequency"),
        ({"scene": True, "programs": {"clean_speech": {"0": 3}}}, "not a frequency"),
        ({"max_output_db_spl": 65}, "too few bits"),
    ],
)
def test_a_bad_agc_table_is_refused(agc, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        aid(**agc).firmware()


CLINIC = (
    "Patient,Ottoline Quux|ID,X90210|Date,2021-03-04|Hz,Right,Left,Left UCL,Left BC|"
    "500,5,30,95,5|750,5,,90,5|1000,5,45*,,5|2000,5,>110,,5"
)


def test_fit_shows_what_it_read(saved, folder):
    arguments = "fit", str(saved(CLINIC)), "--ear", "left", "--rule", "half-gain"
    printed = cli.earsmith(*arguments, "--plot", "fit.svg")
    assert re.search(r"left ear.*\nHz +500 +750 +1000 +2000\nthreshold +30 +- +45\* +>110", printed)
    assert re.search(r"discomfort +95 +90 +- +-", printed)
    for shown in (printed, (folder / "fit.svg").read_text()):
        assert "Passed over: the right ear; bone conduction" in shown
    assert json.loads(cli.earsmith(*arguments, "--json"))["audiogram"] == {
        "frequencies_hz": [500, 750, 1000, 2000],
        "thresholds_db_hl": [30, None, 45, 110],
        "discomfort_db_hl": [95, 90, None, None],
        "no_response_hz": [2000],
        "masked_hz": [1000],
        "ear": "left",
        "ear_assumed": False,
        "person": None,
        "date": "2021-03-04",
        "passed_over": ["the right ear", "bone conduction", "other text on 3 lines"],
    }


def test_a_person_and_a_date_are_chosen_in_a_design_or_on_the_command_line(saved, folder):
    saved("ID,Date,500,1k,2k|7,2021-03-04,20,20,20|7,2023-05-06,30,30,30|8,2022-01-01,40,40,40")
    saved('[agc]|audiogram = "ears.csv"|person = 7|date = 2021-03-04', "earsmith.toml")
    assert fitting_of(earsmith.Design.load()).audiogram.loss_db_hl == (20,) * 3
    assert earsmith.fit(person=8).fitting.audiogram.loss_db_hl == (40,) * 3
    printed = cli.earsmith("fit", "ears.csv", "--person", "7", "--date", "latest")
    assert re.search(r"threshold +30 .*Person: 7\nDate: 2023-05-06", printed, re.S)


def test_nothing_that_is_saved_says_whose_it_is(saved, folder):
    saved(CLINIC, "Quux.csv")
    saved("Ottoline Quux|" + TABLE, "Quux gains.csv")
    design = aid("Quux.csv", ear="left", person="X90210", gain_table="Quux gains.csv")
    earsmith.generate(folder / "out", design)
    named = earsmith.Audiogram("Ottoline Quux", (500, 1000, 2000), (20, 30, 40))
    for n, result in enumerate([earsmith.fit(design=design), earsmith.fit(named)]):
        result.save(f"out/{n}.json")
        save_figure(result.figure(), f"out/{n}.svg")
    written = {path.name: path.read_text() for path in folder.glob("out/**/*.*")}
    assert {"ha.c", "0.json", "1.svg"} < written.keys()
    assert not [name for name, text in written.items() if re.search("Quux|X90210|2021-03", text)]
