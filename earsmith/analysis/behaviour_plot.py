"""Paper A's three views: gain against time, output against input, gain against frequency."""

from pathlib import PurePath

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from earsmith.analysis.behaviour import Analysis
from earsmith.analysis.labels import REST
from earsmith.io.plotting import PALETTE, at_least, frequency_axis, shortened, styled

_MARKERS = "os^DvP<X"  # so that the sources differ in more than colour


def plot(analysis: Analysis) -> Figure:
    figure = Figure(figsize=(11, 9), layout="constrained")
    names = (shortened(PurePath(name).name) for name in analysis.names)
    figure.suptitle(f"{' to '.join(names)}, with a delay of {analysis.delay_ms:.2f} ms removed")
    mosaic = figure.subplot_mosaic("LL;GG;IF", height_ratios=[1, 1, 2])
    level, gain, in_out, response = (styled(mosaic[key]) for key in "LGIF")
    gain.sharex(level)

    keys, sources = [], analysis.sources or {"": analysis.overall}
    for (name, source), colour, marker in zip(sources.items(), PALETTE, _MARKERS, strict=False):
        colour, frames = "0.6" if name == REST else colour, analysis.source == name
        times_s, input_db = analysis.times_s[frames], analysis.input_db[frames]
        for axes, x, y in (
            (level, times_s, input_db),
            (gain, times_s, analysis.gain_db[frames]),
            (in_out, input_db, analysis.output_db[frames]),
        ):
            axes.plot(x, y, marker, color=colour, ms=2.5, mew=0, alpha=0.7, rasterized=True)
        hz = analysis.frequencies_hz
        response.plot(hz, source.response_db, color=colour, marker=marker, ms=4, markevery=3)
        keys.append(Line2D([], [], color=colour, marker=marker))

    band, unit = f"third octave at {analysis.band_hz:g} Hz, 32 ms frames", analysis.unit
    gain_name = "Insertion gain (dB)" if analysis.eardrum else "Gain (dB)"
    level.set(title=f"Input and gain against time\n{band}", ylabel=f"Input ({unit})")
    level.tick_params(labelbottom=False)
    gain.set(xlabel="Time (s)", ylabel=gain_name)
    in_out.set(
        title=f"Output against input\n{band}", xlabel=f"Input ({unit})", ylabel=f"Output ({unit})"
    )
    in_out.set_aspect("equal", "datalim")
    ear = f"less the open ear ({analysis.eardrum})" if analysis.eardrum else "no ear correction"
    response.set(title=f"Gain against frequency\n256 ms frames, {ear}", ylabel=gain_name)
    frequency_axis(response)
    for axes in (level, gain, response):
        at_least(axes, 10)
    if analysis.sources:
        texts = [shortened(name, 26) for name in sources]
        figure.legend(keys, texts, loc="outside lower center", ncols=4, frameon=False)
    return figure
