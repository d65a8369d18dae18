"""Words in slots: that they are heard as built-in ones are, by name, and at what cost."""

from dataclasses import replace

import numpy as np
import pytest

import earsmith
from earsmith.codegen.engines import open_target
from earsmith.codegen.engines.sim import SimEngine
from earsmith.fixedpoint.framing import Verdict
from support.words import RECIPES, released, renamed, slotted


def started(design, *models):
    engine = SimEngine(design.pipeline)
    for model in models:
        assert engine.load_word(model.image()) is Verdict.LOADED
    return engine


def built_in(*models, **settings):
    return started(earsmith.Design.load({"keyword": {"models": list(models), **settings}}))


def shortened(states):
    """With fewer patterns of both kinds, other boosts, and a threshold that is often crossed."""
    tables = released().detector
    changes = {"states": tables.states[:states], "background": tables.background[:10]}
    changes["boosts_q8"] = [3 * boost for boost in tables.boosts_q8]
    return renamed("short", detector=tables.model_copy(update=changes), threshold=-10 * states)


@pytest.mark.parametrize("settings", [{}, {"twice": True}, {"min_level_db_spl": 70}])
@pytest.mark.parametrize("recipe", RECIPES)
def test_loaded_words_give_the_events_of_built_in_ones(recipe, settings, clip):
    eager = renamed("eager", recipe, threshold=released(recipe).threshold - 250)
    words, samples = (shortened(6), eager), np.concatenate([clip[144_000:168_000]] * 2 + [clip])
    expected = built_in(*words, **settings).process(samples).events
    assert "eager" in {event.label for event in expected}
    beside = started(slotted(recipe, 1, models=[words[0]], **settings), eager)
    assert beside.process(samples).events == expected
    if recipe == "default":
        assert started(slotted(**settings), *words).process(samples).events == expected


@pytest.mark.parametrize(
    "word", [released(), released("thesis"), shortened(2), shortened(18)], ids=range(4)
)
def test_a_load_starts_a_word_as_power_on_does_with_every_score_the_same(word, clip):
    stage = "viterbi" if word.detector.recipe == "thesis" else "chain"
    own, loaded = f"keyword_{stage}.score", f"keyword_slot_1_{stage}.score"
    expected = built_in(word).process(clip, [own]).trace[own]
    engine = started(slotted(word.detector.recipe, 1), word)
    np.testing.assert_array_equal(engine.process(clip, [loaded]).trace[loaded], expected)


def test_a_load_leaves_nothing_of_the_last_word(clip):
    design, traces = slotted(slots=1), []
    for before in ([], [shortened(6)]):
        engine = started(design, *before)
        engine.process(clip[:20_000])
        engine.load_word(released().image(), 1)
        fields = [field for field in design.pipeline.fields if "slot" in field.stage]
        traces.append(np.hstack(list(engine.process(clip[:20_000], fields).trace.values())))
    np.testing.assert_array_equal(*traces)


def test_a_word_takes_its_namesake_s_slot_or_else_the_first_empty_one():
    engine = started(slotted(slots=3, models=[renamed("fixed")]), *map(renamed, ["a", "żółw", "a"]))
    assert engine.labels["keyword"] == ["fixed", "a", "żółw", "slot_3"]
    engine.empty_slot(1)
    assert [engine.slot_is_full(slot) for slot in (1, 2, 3)] == [False, True, False]
    for name in ("żółw", "b", "c"):
        engine.load_word(renamed(name).image())
    assert engine.labels["keyword"] == ["fixed", "b", "żółw", "c"]
    with pytest.raises(earsmith.EarsmithError, match="no slot is free for 'd': they hold 'b', "):
        engine.load_word(renamed("d").image())
    assert engine.load_word(renamed("d").image()[:-1]) is Verdict.WRONG_LENGTH
    with pytest.raises(earsmith.EarsmithError, match="no slot 0; they go from 1 to 3"):
        engine.empty_slot(0)


def test_a_name_from_a_stranger_loses_its_control_characters():
    engine = started(slotted())
    for name in ("a\x1b[2J\n", "\0"):
        engine.load_word(replace(released().keyword(), name=name).image(16000))
    assert engine.labels["keyword"] == ["a[2J", "slot_2"]


def test_a_personal_word_works_the_volume_and_the_program(clip):
    agc = {"audiogram": "N3", "volume": {"slot_1": 3}, "programs": {"slot_1": -2}}
    engine = started(earsmith.Design.load({"keyword": {"slots": 1}, "agc": agc}), released())
    assert [event.label for event in engine.process(clip[138_000:168_000]).events] == ["one"]
    assert (engine.volume(), engine.program()) == (3, "slot_1")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"slots": 0}, "at least 1 word"),
        ({"slots": 17}, "16"),
        ({"slots": 16, "models": [released()]}, "together may be at most 16"),
        ({"models": [released()], "recipe": "thesis"}, "that of the slots"),
        ({"slots": 1, "models": [renamed("Slot_1")]}, "is a slot's label"),
    ],
)
def test_a_table_that_makes_no_sense_is_refused(table, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.Design.load({"keyword": table}).firmware()


@pytest.mark.slow
@pytest.mark.parametrize("chip", ["cortex-m4", "dsp56k"], indirect=True)
@pytest.mark.parametrize("recipe", RECIPES)
def test_a_full_slot_costs_little_more_than_a_built_in_word(recipe, chip, clip):
    designs = slotted(recipe, 1), earsmith.Design.load({"keyword": {"models": [released(recipe)]}})
    slot, fixed = (open_target(chip, design.firmware()) for design in designs)
    slot.load_word(released(recipe).image())

    def work(target):
        counts = target.profile(clip[:2048].reshape(-1, 64))
        return sum(each.sum() for name, each in counts.items() if name.startswith("keyword"))

    assert work(fixed) < work(slot) < 1.12 * work(fixed)
    stages = [stage for stage in designs[0].pipeline.stages if stage.name.startswith("keyword")]
    values = sum(field.size for stage in stages for field in stage.fields)
    values += sum(each.values.size for stage in stages for each in [*stage.tables, *stage.buffers])
    assert values <= (910 if recipe == "default" else 1820)
