"""When the limiter lowered the output, and by how much. It never clips, so it saturates nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from earsmith.codegen.engines import open_engine
from earsmith.codegen.firmware import Firmware
from earsmith.fixedpoint.formats import FloatArray, IntArray
from earsmith.fixedpoint.pipeline import TICK_SAMPLES
from earsmith.fixedpoint.stages.limiter import Limiter
from earsmith.plotting import new_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Limiting:
    times_s: FloatArray  # of the ends of a picture's columns
    reduction_db: FloatArray  # the most that the peak of a tick lost, in each column
    seconds: float  # the ticks in which it changed a sample

    @property
    def most_db(self) -> float:
        return float(self.reduction_db.max())

    def figure(self) -> "Figure":
        figure, (axes,) = new_figure(size_inches=(11, 1.8))
        axes.stairs(self.reduction_db, [0, *self.times_s], fill=True)
        axes.set(xlabel="Time (s)", xlim=(0, self.times_s[-1]), ylabel="Limiting\n(dB)")
        return figure


def limiting(firmware: Firmware, chunks: Iterable[IntArray], times_s: FloatArray) -> Limiting:
    """Compare what enters the firmware's limiter with what leaves it, tick by tick."""
    pipeline, engine = firmware.pipeline, open_engine("sim", firmware)
    (limiter,) = (stage for stage in pipeline.stages if isinstance(stage, Limiter))
    delayed = np.zeros(limiter.held.size, np.int32)
    reduction_db, limited_ticks = np.zeros(len(times_s)), 0
    for chunk in chunks:
        first = engine.ticks
        trace = engine.process(chunk, [limiter.source, pipeline.output]).trace
        after = trace[pipeline.output].astype(np.int32)
        line, delayed = np.split(np.append(delayed, trace[limiter.source]), [after.size])
        before = line.reshape(-1, TICK_SAMPLES)
        ticks = np.flatnonzero((before != after).any(axis=1))
        peak_in, peak_out = (np.abs(rows[ticks]).max(axis=1, initial=1) for rows in (before, after))
        columns = np.searchsorted(times_s[:-1], (first + ticks + 0.5) * pipeline.tick_s)
        np.maximum.at(reduction_db, columns, 20 * np.log10(peak_in / peak_out))
        limited_ticks += len(ticks)
    return Limiting(times_s, reduction_db, limited_ticks * pipeline.tick_s)
