import json

import numpy as np
import pytest

import earsmith
from earsmith.blocks.agc.image_file import read_image
from earsmith.fixedpoint import image
from earsmith.fixedpoint.pipeline import Side
from support import ears
from support.ears import EARS


@pytest.fixture(scope="module")
def design(tmp_path_factory):
    return ears.design(tmp_path_factory.mktemp("pair"))


@pytest.fixture(scope="module")
def pair(design):
    return earsmith.fit(design=design)


def test_each_ear_is_fitted_as_it_is_alone(design, pair):
    for ear in EARS:
        alone = earsmith.fit(design=design, ear=ear)
        expected = alone.to_json()
        expected["audiogram"]["passed_over"] = []  # alone, that names the other ear
        assert pair.to_json()[ear] == expected
        np.testing.assert_array_equal(alone.image, image.encode(design.ears[ear].pipeline))
    assert pair.ears["right"].target_db[65].min() > pair.ears["left"].target_db[65].min() + 5


def test_any_design_can_be_fitted_to_both_ears(design, pair):
    assert earsmith.fit(design.folder / "ears.csv", {}, ear="Both").to_json() == pair.to_json()


def test_one_gain_table_fits_both_ears(saved):
    rows = [
        f"{ear},{hz},{db},{db},{db}" for ear, db in (("L", 9), ("R", 20)) for hz in (1e3, 2e3, 4e3)
    ]
    table = saved("|".join(["Ear,Hz,50,65,80", *rows]), "gains.csv")
    pair = earsmith.fit(design={}, gain_table=table, ear="both")
    assert [set(each.target_db[65]) for each in pair.ears.values()] == [{9}, {20}]
    assert pair.to_json()["left"]["gain_table"]["passed_over"] == []


def test_each_image_and_record_names_its_ear(pair, tmp_path):
    pair.save(tmp_path / "ann.json")
    assert {path.name for path in tmp_path.iterdir()} == {"ann-left.json", "ann-right.json"}
    for ear in EARS:
        path = tmp_path / f"ann-{ear}.json"
        assert json.loads(path.read_text())["ear"] == ear
        assert read_image(path)[image.EAR_PLACE] == Side[ear.upper()]


def test_neither_image_is_written_unless_both_can_be(pair, tmp_path):
    (tmp_path / "ann-left.bin").write_text("earlier")
    (tmp_path / "ann-right.bin").mkdir()
    with pytest.raises(earsmith.EarsmithError, match=r"cannot write .*ann-right\.bin"):
        pair.save(tmp_path / "ann.bin")
    assert (tmp_path / "ann-left.bin").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2
    with pytest.raises(earsmith.EarsmithError, match="name a file"):
        pair.save(tmp_path)


@pytest.mark.parametrize(
    ("heading", "message"),
    [("Left", ".* for the right ear"), ("dB HL", "holds one ear's thresholds")],
)
def test_a_file_of_one_ear_is_refused_for_both(design, saved, heading, message):
    with pytest.raises(earsmith.EarsmithError, match=rf"ears\.csv {message}"):
        earsmith.fit(saved(f"Hz,{heading}|500,20|1000,30|2000,50"), design)


def test_both_ears_are_drawn_on_the_same_scales(pair):
    panels = {axes.get_title(): axes for axes in pair.figure().axes}
    for kind in ("Audiogram", "Gain", "Error"):
        left, right = (panels[f"{kind}, {ear} ear"] for ear in EARS)
        assert left.get_ylim() == right.get_ylim()
    assert panels["Audiogram, left ear"].yaxis_inverted()


def test_the_ceiling_that_a_fit_states_holds_in_this_build_and_in_a_louder_one(saved):
    def peak_db_spl(design):
        loud = 0.5 * np.sin(2 * np.pi * np.arange(16000) / 16)
        output = earsmith.run(loud, design, fitting=result.image, keep_audio=True).audio
        full_scale = earsmith.Design.load(design).settings.audio.output_full_scale_db_spl
        return full_scale + 20 * np.log10(np.abs(output).max() / 32768 / 2**0.5)

    sensitive = saved("Hz,Left,Left UCL|500,20,85|1000,30,85|2000,50,85")
    design = {"agc": {"audiogram": str(sensitive), "max_output_db_spl": 97}}
    result = earsmith.fit("N4", design)
    stated = result.fitting.max_output_db_spl
    assert stated < 90
    for build in (design, {"agc": {"audiogram": "N3"}}):
        assert stated - 2 < peak_db_spl(build) <= stated
