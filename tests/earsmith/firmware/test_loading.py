"""`run` with `load`."""

from pathlib import Path

import numpy as np
import pytest

import earsmith
from earsmith.fixedpoint import image
from earsmith.fixedpoint.pipeline import Side
from support import cli, ears, keywords

RELEASED = Path(__file__).parents[2] / "released" / "fittings"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With another listener's fittings, as images and as records."""
    folder = tmp_path_factory.mktemp("loading")
    (folder / "other.csv").write_text(ears.OTHER_AUDIOGRAM)
    pair = earsmith.fit(folder / "other.csv", ears.design(folder))
    pair.save(folder / "other.bin")
    pair.save(folder / "other.json")
    return folder


@pytest.fixture(scope="module")
def both(folder):
    return ears.design(folder)


@pytest.fixture(scope="module")
def converted(folder):
    keywords.model("one").save(folder / "word.json")
    cli.earsmith("convert", "word.json", "-o", "word.bin", cwd=folder)
    return folder / "word.bin"


@pytest.fixture(scope="module")
def played(clip):
    def played(design, **options):
        return earsmith.run(clip[16000:19000], design, keep_audio=True, **options).audio

    return played


def test_a_fitting_goes_to_the_ear_that_it_names(folder, both, played, caplog):
    own, image_file = played(both), folder / "other-right.bin"
    left, right = played(both, load=[image_file]).T
    np.testing.assert_array_equal(left, own[:, 0])
    np.testing.assert_array_equal(right, played(both.ears["right"], fitting=image_file))
    assert not np.array_equal(right, own[:, 1])
    assert caplog.messages == ["no fitting was given for the left ear: it has the design's"]


def test_one_that_names_no_ear_goes_to_both_and_a_later_one_replaces_it(folder, both, played):
    either = image.encode(both.pipeline.right, ear=Side.EITHER)
    right = played(both)[:, 1]
    np.testing.assert_array_equal(played(both, load=either).T, [right, right])
    later = folder / "other-left.json"
    np.testing.assert_array_equal(played(both, load=[either, later])[:, 1], right)
    assert not np.array_equal(played(both, load=[either, later])[:, 0], right)


@pytest.mark.slow
def test_every_target_loads_a_pair_alike(folder, both, played, target):
    load = [folder / "other-right.json", folder / "other-left.bin"]
    np.testing.assert_array_equal(played(both, load=load, engine=target), played(both, load=load))


@pytest.mark.parametrize(("real", "alias"), [("bin", "json"), ("json", "dat")])
def test_a_file_is_known_by_its_content(folder, both, played, tmp_path, real, alias):
    source, renamed = folder / f"other-left.{real}", tmp_path / f"fitting.{alias}"
    renamed.write_bytes(source.read_bytes())
    np.testing.assert_array_equal(played(both, load=renamed), played(both, fitting=source))


@pytest.mark.parametrize("name", ["two_source_s1.bin", "two_source_n5.json"])
def test_a_fitting_of_an_earlier_release_goes_to_both_ears(played, name):
    one = earsmith.Design.load(RELEASED / "two_source.toml")
    two = one.with_tables(agc=one.settings.agc.model_copy(update={"ear": "both"}))
    alone = played(one, fitting=RELEASED / name)
    np.testing.assert_array_equal(played(two, load=[RELEASED / name]).T, [alone, alone])


def test_a_design_for_one_ear_takes_only_one_ears_fitting(folder, both, played):
    left, right = folder / "other-left.bin", folder / "other-right.bin"
    with pytest.raises(earsmith.EarsmithError, match=r"other-right\.bin is for the other ear"):
        played(both.ears["left"], load=[right])
    with pytest.raises(earsmith.EarsmithError, match="but this design has one ear"):
        played({"agc": {"audiogram": "N3"}}, load=[left, right])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "neither a fitting nor a keyword"),
        (lambda data: b'{"format": "earsmith-scene-model"}', "neither a fitting nor a keyword"),
        (lambda data: data[:-2], "is truncated"),
        (lambda data: data[:20] + b"\xff\x7f" + data[22:], "fails its checksum"),
    ],
)
def test_a_damaged_file_is_refused_and_nothing_is_written(
    folder, both, played, tmp_path, spoil, message
):
    (bad := tmp_path / "bad").write_bytes(spoil((folder / "other-left.bin").read_bytes()))
    with pytest.raises(earsmith.EarsmithError, match=message):
        played(both, load=[bad], output=tmp_path / "out.wav")
    assert list(tmp_path.iterdir()) == [bad]


@pytest.mark.parametrize("engine", ["sim", pytest.param("host", marks=pytest.mark.slow)])
def test_a_loaded_word_is_heard_by_both_ears_as_a_built_in_one_is(folder, engine):
    model, said = keywords.model("one"), keywords.say("one")
    model.save(stored := folder / "one.json")
    built_in = earsmith.run(said, ears.design(folder, more='[keyword]\nmodels = ["one.json"]'))
    assert [(event.ear, event.label) for event in built_in.events] == [
        (x, "one") for x in ears.EARS
    ]
    design = ears.design(folder, more="[keyword]\nslots = 1")
    assert not earsmith.run(said, design, engine=engine).events
    for word in (model, stored, model.image()):
        load = [folder / "other-left.bin", word, folder / "other-right.bin"]
        assert earsmith.run(said, design, engine=engine, load=load).events == built_in.events


@pytest.mark.slow
def test_a_model_is_converted_to_an_image_that_every_target_loads(converted, target):
    said, design = keywords.say("one", pad=1600), {"keyword": {"slots": 1}}
    (event,) = earsmith.run(said, keywords.design(keywords.model("one"))).events
    assert earsmith.run(said, design, engine=target, load=[converted]).events == [event]


@pytest.mark.parametrize(
    ("design", "load", "message"),
    [
        ({"scene": {}}, lambda: [keywords.model("one")], "slots"),
        (
            {"keyword": {"slots": 1}},
            lambda: [*map(keywords.model, ("one", "two"))],
            "no slot is free",
        ),
        ({"keyword": {"slots": 1}}, lambda: ["absent.json"], "cannot read absent.json"),
        ({"keyword": {"slots": 1}}, lambda: [None], "cannot load a NoneType"),
    ],
)
def test_a_word_that_cannot_be_loaded_is_refused(played, design, load, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        played(design, load=load())


def test_no_output_replaces_what_is_loaded(folder, both, played):
    with pytest.raises(earsmith.EarsmithError, match="would overwrite the input"):
        played(both, load=[folder / "other-left.json"], labels=folder / "other-left.json")
