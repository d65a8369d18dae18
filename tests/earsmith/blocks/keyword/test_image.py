import numpy as np
import pytest

import earsmith
from earsmith.blocks.keyword.image import convert_word, holds_word, word_image
from support.words import RECIPES, RELEASED, released, renamed, resealed, slotted

STORED = RELEASED / "keyword_default.json"


def with_tables(**tables):
    return renamed("one", detector=released().detector.model_copy(update=tables))


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_model_its_file_and_its_image_s_file_give_one_image(recipe, tmp_path):
    model, stored = released(recipe), RELEASED / f"keyword_{recipe}.json"
    model.save(tmp_path / "saved.bin")
    convert_word(stored, tmp_path / "converted.bin")
    assert (tmp_path / "saved.bin").read_bytes() == model.image().astype("<i2").tobytes()
    audio = {"input_full_scale_db_spl": 100}
    other = {"keyword": {"slots": 3, "recipe": recipe}, "agc": {"audiogram": "N3"}, "audio": audio}
    for source in (
        model,
        stored,
        tmp_path / "saved.bin",
        tmp_path / "converted.bin",
        model.image(),
    ):
        assert holds_word(source)
        np.testing.assert_array_equal(word_image(source, slotted(recipe)), model.image())
    np.testing.assert_array_equal(word_image(model, other), model.image())


def test_other_files_hold_no_word(tmp_path):
    fittings = list((RELEASED / "fittings").iterdir())
    assert fittings
    assert not any(
        map(holds_word, [*fittings, tmp_path, tmp_path / "absent", np.zeros(0, np.int16)])
    )


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda: released("thesis"), 'of the thesis recipe.*recipe = "thesis"'),
        (lambda: released().trained_at(15625), "trained at 15625 Hz, and cannot run at 16000"),
        (lambda: released().image()[:-1], "is truncated"),
        (lambda: released().image() ^ (np.arange(641) == 9), "fails its checksum"),
        (lambda: released().image().astype(int), "one row of int16"),
        (lambda: resealed(released().image(), 2, 7), "a recipe that this release lacks"),
        (lambda: resealed(released().image(), 4, -1), "boosts_q8 must be from 0 to 4096"),
        (lambda: RELEASED / "fittings" / "two_source_s1.bin", "is no word's image"),
        (lambda: renamed("one", threshold=-5000), "threshold must be from -4096"),
        (lambda: with_tables(states=[[0] * 33] * 22), "22 states, and a slot holds up to 20"),
        (lambda: with_tables(penalties=[1]), "1 penalties, and a slot holds 4"),
        (lambda: with_tables(states=[[0] * 32 + [256]] * 2), "a weight beyond 127"),
        (lambda: with_tables(states=[[127] * 33] * 2), "could overflow"),
    ],
)
def test_a_word_that_the_slots_cannot_take_is_refused_by_its_cause(source, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        word_image(source(), slotted())


def test_a_design_without_slots_says_so():
    with pytest.raises(earsmith.EarsmithError, match="no slot for a word"):
        word_image(STORED, {"keyword": {"models": [released()]}})


def test_an_image_is_no_model(tmp_path):
    released().save(tmp_path / "one.bin")
    with pytest.raises(earsmith.EarsmithError, match=r"one\.bin is an image for a slot"):
        earsmith.Design.load({"keyword": {"models": [str(tmp_path / "one.bin")]}}).firmware()
    with pytest.raises(earsmith.EarsmithError, match=r"goes in a \.bin file"):
        convert_word(STORED, tmp_path / "one.json")
