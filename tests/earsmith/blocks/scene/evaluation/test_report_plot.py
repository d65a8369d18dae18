import math

from earsmith.blocks.scene.evaluation.report import Change, SceneReport, Trial
from earsmith.io.plotting import save_figure


def test_the_figure_shows_the_counts(tmp_path):
    trials = [Trial("a", "x.wav", "a")] * 3 + [Trial("a", "x.wav", "b"), Trial("b", "$_{$", "b")]
    changes = [Change("a", "b", 2), Change("a", "b", math.inf)]
    figure = SceneReport("as_recorded", ["a", "b"], [], trials, changes, []).figure()
    save_figure(figure, tmp_path / "a.png")
    confusion, switching, weakest = figure.axes
    assert [text.get_text() for text in confusion.texts] == ["75", "25", "0", "100"]
    assert switching.lines[0].get_xydata().tolist() == [[0, 0], [2, 50]]
    assert [bar.get_width() for bar in weakest.patches] == [75, 100]
