import pytest

from earsmith.audiology.audiogram import Audiogram
from earsmith.blocks.agc.fit_plot import plot_fit
from earsmith.io.plotting import save_figure

HZ = (500, 1000, 2000)


@pytest.mark.parametrize(
    "audiogram", [None, Audiogram(r"$\x{$", HZ, (20, 40, 120), (90, 95, None), (2000,))]
)
def test_the_plot_shows_target_achieved_and_their_difference(tmp_path, audiogram):
    figure = plot_fit("A fit", HZ, {65: [10, 20, 30]}, {65: [11, 20, 22]}, audiogram)
    *rest, gains, errors = figure.axes
    assert [list(line.get_ydata()) for line in gains.lines] == [[10, 20, 30], [11, 20, 22]]
    assert list(errors.lines[0].get_ydata()) == [1, 0, -8]
    assert [len(axes.lines) for axes in rest] == ([3] if audiogram else [])
    save_figure(figure, tmp_path / "fit.svg")
