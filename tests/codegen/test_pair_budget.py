import json

import pytest

import earsmith
from earsmith.cli.firmware import print_budget
from support import ears

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pair")


@pytest.fixture(scope="module")
def one(folder, speech):
    return earsmith.budget(speech[:1024], ears.design(folder), ear="left")


@pytest.fixture(scope="module")
def pair(folder, speech, one):
    """With limits that one ear meets, and two together do not."""
    limits = [
        f"[budget.cortex-m4.{name}]\nmips = {1.5 * cost.mips}"
        for name, cost in {"agc": one.blocks["agc"], "total": one.total}.items()
    ]
    return earsmith.budget(speech[:1024], ears.design(folder, more="\n".join(limits)))


def test_a_pair_has_twice_the_work_and_the_state_and_shares_the_rest(one, pair):
    for rate in ("mips", "mips_worst_frame", "mhz", "mips_bound", "mhz_bound"):
        assert getattr(pair.total, rate) == pytest.approx(2 * getattr(one.total, rate), rel=0.01)
    alone, both = one.total.by_space, pair.total.by_space
    assert both["ram_bytes"] == 2 * alone["ram_bytes"]
    assert both["stack_bytes"] == alone["stack_bytes"]
    assert alone["flash_bytes"] < both["flash_bytes"] < 1.15 * alone["flash_bytes"]  # a 2nd fitting
    assert pair.total.words == pytest.approx(sum(both.values()) / 2, abs=1)
    assert pair.total.data_words - pair.one_ear.data_words == alone["ram_bytes"] // 2


def test_the_totals_limits_hold_the_pair_and_a_blocks_hold_one_ear(pair, capsys):
    assert [excess.block for excess in pair.excesses] == ["total"]
    print_budget(pair, stages=False)
    assert "total, both ears" in capsys.readouterr().out
    saved = json.loads(json.dumps(pair.to_json()))
    assert (saved["ears"], saved["total"]["mips"]) == (2, 2 * saved["one_ear"]["mips"])


def test_a_56k_holds_one_ear(folder):
    with pytest.raises(earsmith.EarsmithError, match="serves one ear; choose left or right"):
        earsmith.budget(design=ears.design(folder), target="dsp56k")


def test_a_report_is_of_the_ear_that_is_named_and_budgets_the_pair(folder, clip):
    design = ears.design(folder)
    report = earsmith.report(ears.stereo(clip, 2048), design, ear="right", targets=["cortex-m4"])
    assert report.fit.fitting.ear == "right"
    page = report.html()
    assert "report: the right ear" in page
    assert "The total is for both" in page
