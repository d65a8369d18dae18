import json

import pytest

import earsmith
from earsmith.firmware.baseline import tightened
from support import cli


@pytest.fixture(scope="module")
def saved():
    return earsmith.budget(design={}).to_json()


def test_the_same_costs_pass_and_one_more_word_fails(saved, tmp_path):
    baseline = tmp_path / "costs.json"
    baseline.write_text(json.dumps(saved))
    assert earsmith.budget(design={}, baseline=baseline)
    words = saved["total"]["words"]
    baseline.write_text(json.dumps(saved | {"total": saved["total"] | {"words": words - 1}}))
    (tmp_path / "earsmith.toml").write_text("")
    error = cli.earsmith("budget", "--baseline", baseline, status=1, stream="stderr", cwd=tmp_path)
    assert f"total is over budget: words is {words}, and the limit is {words - 1}" in error


def test_cycles_and_bounds_are_held_if_they_were_saved(saved, tmp_path):
    baseline, timed = tmp_path / "costs.json", {"mhz", "mips_bound", "mhz_bound"}
    baseline.write_text(json.dumps(saved))
    assert timed < tightened({}, baseline, "cortex-m4")["total"].keys()

    def untimed(cost):
        return {name: value for name, value in cost.items() if name not in timed}

    blocks = {name: untimed(cost) for name, cost in saved["blocks"].items()}
    baseline.write_text(json.dumps(saved | {"blocks": blocks, "total": untimed(saved["total"])}))
    result = earsmith.budget(design={}, baseline=baseline)
    assert result
    assert list(result.limits["total"]) == ["mips", "mips_worst_frame", "words", "data_words"]


def test_a_baseline_does_not_loosen_the_design(saved, tmp_path):
    (tmp_path / "costs.json").write_text(json.dumps(saved))
    design = {"budget": {"cortex-m4": {"total": {"mips": 0.1}}}}
    (excess,) = earsmith.budget(design=design, baseline=tmp_path / "costs.json").excesses
    assert (excess.measure, excess.limit) == ("mips", 0.1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: saved | {"target": "dsp56k"}, "holds costs on dsp56k"),
        (lambda saved: [saved], "not a baseline"),
        (lambda saved: saved | {"total": {}}, "not a baseline"),
        (lambda saved: saved | {"total": saved["total"] | {"mips": "nan"}}, "not a baseline"),
    ],
)
def test_another_file_is_refused(saved, tmp_path, change, message):
    (tmp_path / "costs.json").write_text(json.dumps(change(saved)))
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.budget(design={}, baseline=tmp_path / "costs.json")


def test_cycles_of_another_model_are_no_baseline(saved, tmp_path):
    (tmp_path / "costs.json").write_text(json.dumps(saved | {"cycle_model": "a small multiplier"}))
    with pytest.raises(earsmith.EarsmithError, match="counts cycles by another model"):
        earsmith.budget(design={}, baseline=tmp_path / "costs.json")
