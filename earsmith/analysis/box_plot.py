"""The sheet from the test box."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earsmith.analysis import box
from earsmith.io.plotting import PALETTE, at_least, frequency_axis, new_figure


def plot(result: box.Measurement) -> Figure:
    program = f", in the program {result.program}" if result.program else ""
    ear = f", {result.ear} ear" if result.ear else ""
    title = f"Simulated test box{ear}, with tones{program}. Delay: {result.delay_ms:.2f} ms. "
    title += f"Equivalent input noise: {result.equivalent_input_noise_db_spl:.1f} dB SPL"
    figure, panels = new_figure(title, 2, 3, size_inches=(13, 7.5))
    loudest, gains, curve, attack, release, distortion = panels

    def draw(axes: Axes, points: dict[int, float], style: str = "o-", label: str = "") -> None:
        axes.plot(list(points), list(points.values()), style, markersize=4, label=label)

    draw(loudest, result.ospl90_db_spl, label="steady level")
    peak = f"true peak, {result.peak_db_spl:.1f}"
    loudest.axhline(result.peak_db_spl, color=PALETTE[1], ls=":", label=peak)
    if result.ceiling_db_spl is not None:
        loudest.axhline(result.ceiling_db_spl, color="black", ls="--", lw=0.8, label="ceiling")
    loudest.legend()
    loudest.set(
        title=f"OSPL90 (HFA {result.hfa_ospl90_db_spl:.1f} dB SPL)", ylabel="Output (dB SPL)"
    )
    draw(gains, result.full_on_gain_db, label=f"full-on gain, {box.FULL_ON_DB_SPL} dB SPL in")
    draw(gains, result.response_db, "s--", f"response, {box.RESPONSE_DB_SPL} dB SPL in")
    gains.set(title=f"Gain (full-on HFA {result.hfa_full_on_gain_db:.1f} dB)", ylabel="Gain (dB)")
    gains.legend()
    for axes in (loudest, gains):
        frequency_axis(axes)
        at_least(axes, 20)
    draw(curve, result.input_output_db_spl)
    curve.set(
        title=f"Input-output curve at {box.CURVE_HZ} Hz",
        xlabel="Input (dB SPL)",
        ylabel="Output (dB SPL)",
    )
    at_least(curve, 44)
    soft, loud = box.STEP_DB_SPL
    _draw_step(attack, result.attack, f"Attack, {soft} to {loud} dB SPL", box.ATTACK_WITHIN_DB)
    _draw_step(release, result.release, f"Release, {loud} to {soft} dB SPL", box.RELEASE_WITHIN_DB)
    tones = [f"{hz} Hz\n{db_spl} dB SPL" for hz, db_spl in box.DISTORTION_DB_SPL.items()]
    bars = distortion.bar(tones, list(result.distortion_percent.values()), width=0.5)
    distortion.bar_label(bars, fmt="%.2f%%")
    distortion.set(title="Total harmonic distortion", xlabel="Input tone", ylabel="Distortion (%)")
    distortion.set_ylim(0, max(1, 1.1 * distortion.get_ylim()[1]))
    return figure


def _draw_step(axes: Axes, step: box.Step, title: str, within_db: float) -> None:
    span_ms = max(2 * step.settling_ms, 4 * (step.time_constant_ms or 0), 20)
    shown = np.flatnonzero((-span_ms / 10 <= step.times_ms) & (step.times_ms <= span_ms))
    final_db = step.output_db_spl[-1]
    axes.plot(step.times_ms[shown], step.output_db_spl[shown], rasterized=True)
    near = f"within {within_db} dB of the end"
    axes.axhspan(final_db - within_db, final_db + within_db, color="0.9", zorder=0, label=near)
    axes.axvline(step.settling_ms, color=PALETTE[1], ls="--", label=f"{step.settling_ms:,.1f} ms")
    axes.set(title=title, xlabel="Time after the step (ms)", ylabel="Output (dB SPL)")
    axes.legend()
