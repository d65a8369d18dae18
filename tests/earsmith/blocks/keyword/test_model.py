import json
from pathlib import Path

import pytest

import earsmith
from support.keywords import design, model


@pytest.mark.parametrize("recipe", ["default", "thesis"])
def test_a_model_survives_its_file(recipe, tmp_path):
    model("one", recipe).save(tmp_path / "one.json")
    assert earsmith.KeywordModel.read(tmp_path / "one.json") == model("one", recipe)


@pytest.mark.parametrize(("recipe", "time_s"), [("default", 10.208), ("thesis", 10.112)])
def test_a_model_from_the_first_release_hears_what_it_heard_then(recipe, time_s, clip):
    stored = Path(__file__).parents[3] / "released" / f"keyword_{recipe}.json"
    events = earsmith.run(clip, design(str(stored), model("two", recipe))).events
    assert [event.time_s for event in events if event.label == "one"] == [time_s]


@pytest.mark.parametrize(
    ("recipe", "changes", "tables", "message"),
    [
        ("default", {"format": "earsmith-scene-model"}, {}, "not a keyword model"),
        ("default", {"version": 2}, {}, "model version 2"),
        ("default", {"sample_rate_hz": 8000}, {}, "trained at 8000 Hz"),
        ("default", {"threshold": -32768}, {}, "a lead in keyword_trigger"),
        ("default", {}, {"states": [[0] * 33] * 3}, "even number of rows"),
        ("default", {}, {"states": [[0] * 5] * 2}, "2 rows of 33 numbers"),
        ("default", {}, {"states": [[128] * 33] * 2}, "a weight in keyword_states"),
        ("thesis", {}, {"links": [[1, 1]]}, "emissions must be 64 rows of 9"),
        ("thesis", {}, {"emissions": [[16] * 38] * 64}, "less than or equal to 15"),
    ],
)
def test_a_damaged_model_is_refused_by_name(recipe, changes, tables, message, tmp_path):
    data = model("one", recipe).model_dump() | changes
    data["detector"] |= tables
    (tmp_path / "bad.json").write_text(json.dumps(data))
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.Design.load(design(str(tmp_path / "bad.json"))).firmware()


@pytest.mark.parametrize(("count", "message"), [(0, "at least 1"), (2, "two keywords are called")])
def test_a_design_needs_keywords_with_distinct_names(count, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.Design.load(design(*[model("one")] * count)).firmware()
