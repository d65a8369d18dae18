"""Loading plugins, and what their faults look like."""

import pickle
import shutil

import numpy as np
import pytest

import earsmith
from support.aids import amplified, tone
from support.plugins import BLOCKS, plugged

SOUND = tone(1000, 60, 0.1)


@pytest.fixture
def edited(tmp_path):
    """A design whose copy of the plugin has one piece of one file changed."""

    def edit(good, bad, file="blocks.py", table="halve"):
        shutil.copytree(BLOCKS.parent, tmp_path, dirs_exist_ok=True)
        text = (tmp_path / file).read_text()
        assert good in text
        (tmp_path / file).write_text(text.replace(good, bad, 1))
        (tmp_path / "earsmith.toml").write_text(f'plugins = ["blocks.py"]\n[{table}]\n')
        return tmp_path

    return edit


def test_a_plugin_may_be_an_importable_module():
    design = {"plugins": ["support.plugin.blocks"], "halve": {}}
    assert np.array_equal(amplified(design, SOUND), SOUND // 2)


def test_a_design_with_a_plugin_can_be_pickled():
    design = plugged(echo={"gain": 0.25})
    copy = pickle.loads(pickle.dumps(design))
    assert np.array_equal(amplified(copy, SOUND), amplified(design, SOUND))


def test_an_edited_plugin_is_run_again(edited):
    assert np.array_equal(amplified(edited("-0.5", "-0.5"), SOUND), SOUND // 2)
    assert not amplified(edited("-0.5", "-1.0"), SOUND).any()


def test_a_plugin_is_never_overwritten(edited):
    folder = edited("-0.5", "-0.5")
    with pytest.raises(earsmith.EarsmithError, match=r"blocks\.py"):
        earsmith.run(SOUND, folder, labels=folder / "blocks.py")
    assert (folder / "blocks.py").read_text() == BLOCKS.read_text()


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"plugins": ["nowhere.py"]}, r"nowhere\.py"),
        ({"plugins": ["no_such_module"]}, "no module that Python can import"),
        ({"plugins": ["json"]}, "has no block"),
        ({"plugins": [str(BLOCKS)], "echo": {"gian": 1}}, "gian"),
        ({"echo": {}}, "echo"),
    ],
)
def test_a_bad_design_is_refused(tables, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.Design.load(tables)


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("import numpy as np", "import numpy as", r"blocks\.py.*SyntaxError"),
        ("import numpy as np", "import nothing_here", r"blocks\.py, line 3: ModuleNotFound"),
        ("context.audio, -0.5", "context.sound, -0.5", r"\[halve\] failed.*line \d+.*sound"),
        ('"cut"\n', '"agc"\n', "agc"),
        ("Place.BEFORE_FILTER", "Place.LISTEN", "give it a `place`"),
        ("Block(self.block_name", 'Block("other"', "must return a Block that is called 'halve'"),
        ("Mix(self.block_name", 'Mix("a b"', "'a b' cannot be the name of a stage"),
        ("return [Q15.add", "return [] and [Q15.add", "must return a list of integer arrays"),
        ("inputs[1]", "inputs[2]", r"halve failed at .*blocks\.py, line \d+: IndexError"),
        ('kind = "mix"', "", "a `kind`"),
        ("Mix(self.block_name", 'Mix("process"', "has taken the name 'process'"),
        ("Mix(self.block_name", 'Mix("clamp"', "has taken the name 'clamp'"),
        ('like("value"', 'like("short"', "'short'; give that field of halve another"),
        ("self.gain_q15 =", 'self.table("t", [0.5], (1,), "t"); _ =', "must hold integers"),
        ("self.gain_q15 =", 'self.state("s", 1, (0, 9), "s", 10); _ =', r"halve\.s starts at 10"),
        ("inputs[1], self", "inputs[1] << 20, self", r"halve failed at .*line \d+: .*Q15"),
        ("place = Place.BEFORE_FILTER", 'needs = "agc"', r"add \[agc\]"),
        ('kind = "mix"', 'kind = "blend"', r"halve has no C.*blend\.c\.j2"),
    ],
)
def test_a_fault_in_the_python_is_named(edited, good, bad, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.verify([SOUND], edited(good, bad))


def test_a_classifier_may_not_share_its_name_with_its_stage(edited):
    with pytest.raises(earsmith.EarsmithError, match="such as loud_decision"):
        earsmith.run(SOUND, edited('"loud_decision"', '"loud"', table="loud"))


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("ha_q15_add", "ha_q15_plus", "implicit.*ha_q15_plus|ha_q15_plus.*implicit"),
        ("stage.gain_q15", "stage.gain", r"mix\.c\.j2, line 5.*gain"),
        ("int n;", "int m;", "undeclared"),
    ],
)
def test_a_fault_in_the_template_is_named(edited, good, bad, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.verify([SOUND], edited(good, bad, "mix.c.j2"))


def test_a_label_must_be_among_the_labels(edited):
    with pytest.raises(
        earsmith.EarsmithError, match=r"label loud_decision\.label must stay within"
    ):
        earsmith.run(SOUND, edited('("soft", "loud")', '["soft"]', table="loud"))


def test_state_that_leaves_its_range_ends_a_run():
    with pytest.raises(earsmith.EarsmithError, match=r"count\[0\] to 21 at tick 20"):
        earsmith.run(SOUND, plugged(counter={}))


def test_c_that_differs_from_the_python_fails_verify(edited):
    result = earsmith.verify([SOUND], edited("ha_q15_add", "ha_q15_sub", "mix.c.j2"))
    assert (result.mismatch.stage, result.mismatch.field) == ("halve", "value")


def test_an_overflow_fails_with_its_stage_field_and_tick():
    sound = np.zeros(640, np.int16)
    sound[5 * 64 + 7] = 20000
    result = earsmith.verify([sound], plugged(doubler={}))
    assert not result
    assert (result.mismatch.stage, result.mismatch.field) == ("doubler", "value")
    assert result.mismatch.tick == 5
    with pytest.raises(earsmith.EarsmithError, match=r"doubler.*40000"):
        earsmith.run(sound, plugged(doubler={}))
