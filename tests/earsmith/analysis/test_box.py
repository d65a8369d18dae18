import json
from functools import partial

import numpy as np
import pytest

import earsmith
from earsmith.analysis.box import FREQUENCIES_HZ
from earsmith.fixedpoint.blocks.agc import DELAY_SAMPLES
from support import cli, keywords
from support.known_aids import compressor, filter_gain_db, fixed_filter

EQUAL = {"audio": {"output_full_scale_db_spl": 110}}


def test_a_fixed_filter_is_recovered():
    result, gains_db = earsmith.measure(EQUAL, aid=fixed_filter), filter_gain_db(FREQUENCIES_HZ)
    assert list(result.response_db.values()) == pytest.approx(gains_db, abs=0.01)
    assert list(result.ospl90_db_spl.values()) == pytest.approx(gains_db + 90, abs=0.01)
    assert result.hfa_full_on_gain_db == pytest.approx(
        filter_gain_db([1000, 1600, 2500]).mean(), abs=0.01
    )
    assert result.delay_samples == pytest.approx(69, abs=0.1)
    assert result.compression_ratio == pytest.approx(1)
    assert result.attack.time_constant_ms is result.release.time_constant_ms is None
    assert max(result.distortion_percent.values()) < 0.05


@pytest.mark.parametrize(("attack_ms", "release_ms"), [(5, 50), (40, 300)])
def test_a_compressor_is_recovered(attack_ms, release_ms):
    aid = partial(compressor, attack_ms=attack_ms, release_ms=release_ms)
    result = earsmith.measure(EQUAL, aid=aid)
    assert result.input_output_db_spl[70] == pytest.approx(80, abs=0.01)
    assert result.compression_ratio == pytest.approx(2, rel=0.001)
    assert result.delay_samples == pytest.approx(48, abs=0.1)
    # The step of 35 dB leaves the output 17.5 dB from where it ends.
    for step, ms, within_db in ((result.attack, attack_ms, 3), (result.release, release_ms, 4)):
        assert step.time_constant_ms == pytest.approx(ms, rel=0.1)
        assert step.settling_ms == pytest.approx(ms * np.log(17.5 / within_db), rel=0.1)


def test_known_distortion():
    peak = np.sqrt(2) * 10 ** ((70 - 110) / 20)
    result = earsmith.measure(EQUAL, aid=lambda x: x + 0.1 * x**2 / peak)
    assert result.distortion_percent[500] == pytest.approx(5, rel=0.01)


def test_the_command_on_a_design(tmp_path):
    (tmp_path / "earsmith.toml").write_text('[agc]\naudiogram = "N3"\nrule = "half-gain"')
    numbers = json.loads(cli.earsmith("measure", "--json", "-o", "box.png", cwd=tmp_path))
    assert numbers["delay_ms"] == pytest.approx(sum(DELAY_SAMPLES.values()) / 16, abs=1 / 16)
    assert numbers["response_db"]["2000"] == pytest.approx(50 / 2, abs=1)
    assert numbers["ospl90_db_spl"]["2500"] == pytest.approx(104, abs=1)
    assert (tmp_path / "box.png").read_bytes().startswith(b"\x89PNG")


AGC = {"audiogram": "N3", "algorithm": "multiband"}
OFFSETS_DB = {"clean_speech": -3, "speech_in_traffic": -9, "speech_in_babble": -6}


@pytest.fixture(scope="module")
def alone():
    return earsmith.measure({"agc": AGC}).to_json()


def test_no_classifier_changes_the_program_during_a_test(alone):
    design = {"scene": {}, "spectra": {}, "agc": AGC | {"programs": OFFSETS_DB}}
    assert earsmith.measure(design).to_json() == alone


@pytest.mark.parametrize(("program", "offset_db"), [("Speech_In_Babble", -6), ("one", -12)])
def test_a_named_program_is_held(alone, program, offset_db):
    agc = AGC | {"programs": OFFSETS_DB | {"one": -12}, "volume": {"one": 6}}
    design = keywords.design(keywords.model("one")) | {"scene": {}, "agc": agc}
    result = earsmith.measure(design, program=program)
    expected_db = [gain_db + offset_db for gain_db in alone["response_db"].values()]
    assert list(result.response_db.values()) == pytest.approx(expected_db, abs=0.2)
    assert result.to_json()["program"] == program.lower()


@pytest.mark.parametrize(
    ("programs", "message"), [(OFFSETS_DB, "did you mean 'clean_speech'"), ({}, "has no programs")]
)
def test_a_program_that_the_design_lacks_is_refused(programs, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.measure({"scene": {}, "agc": AGC | {"programs": programs}}, program="clean speech")


@pytest.mark.parametrize(
    ("design", "aid", "message"),
    [
        ({"scene": {}}, None, r"add \[agc\]"),
        ({"audio": {"input_full_scale_db_spl": 90}}, fixed_filter, "would clip"),
        ({}, lambda sound: sound[1:], "one finite sample for each"),
    ],
)
def test_what_cannot_be_measured(design, aid, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.measure(design, aid=aid)
