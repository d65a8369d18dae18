import json
import math

from earsmith.blocks.scene.evaluation.report import Change, SceneReport, Stay, Trial

REPORT = SceneReport(
    method="protocol",
    labels=["z", "a", "unplayed"],
    left_out=[],
    trials=[Trial("a", "one", "a"), *(Trial("z", "two", decided) for decided in "zaaa")],
    changes=[Change("a", "z", 2), Change("a", "z", 4), Change("z", "a", math.inf)],
    stays=[Stay("a", 1, 0), Stay("z", 3, 6)],
)


def test_rates_follow_from_the_counts():
    assert REPORT.confusion == {
        "z": {"z": 1, "a": 3, "unplayed": 0},
        "a": {"z": 0, "a": 1, "unplayed": 0},
    }
    assert REPORT.hit_rates == {"z": 0.25, "a": 1}
    assert REPORT.mean_hit_rate == 0.625
    assert REPORT.false_alarm_rates == {"z": 0, "a": 0.75, "unplayed": 0}
    assert REPORT.hit_rates_by_recording == {"one": 1, "two": 0.25}
    assert (REPORT.switches_per_minute(), REPORT.switches_per_minute("z")) == (1.5, 2)
    assert REPORT.switches_per_minute("unplayed") is None


def test_a_switch_that_never_comes_is_infinitely_slow():
    assert (REPORT.switch_s(), REPORT.switch_s("z"), REPORT.switch_s("a")) == (4, 3, math.inf)
    written = json.loads(json.dumps(REPORT.to_json(), allow_nan=False))
    assert written["median_switch_s_from_to"] == {"z": {"a": "never"}, "a": {"z": 3}}
