"""Running parts of the keyword block on band levels, in the simulator."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earsmith.fixedpoint.blocks.frontend import frontend
from earsmith.fixedpoint.blocks.keyword import Wiring
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import FRAME_TICKS, SAMPLE_RATE_HZ, Block
from earsmith.fixedpoint.stage import Field, Schedule
from earsmith.fixedpoint.stages.spectrum import SIZE
from earsmith.learning.probe import Probe

FRAMES_PER_S = SAMPLE_RATE_HZ // SIZE  # 2.3% fewer in a design at 15,625 Hz

_FRONT = frontend()


def listen(
    levels_q8: IntArray, tap: Callable[[Wiring], Field], schedule: Schedule | None = None
) -> IntArray:
    """The field that `tap` wires up, from power-on: at each of its steps, or of `schedule`'s."""
    wiring = Wiring(_FRONT)
    field = tap(wiring)
    return Probe(_FRONT, Block("keyword", wiring.stages)).on_levels(levels_q8, field, schedule)


def frames_per_step(schedule: Schedule) -> int:
    return schedule.period // FRAME_TICKS


def peaks(scores: NDArray[np.number], count: int, apart: int) -> IntArray:
    """The places of the `count` highest scores that top all others within `apart`, best first."""
    windows = sliding_window_view(np.pad(scores, apart, "edge"), 2 * apart + 1)
    places = np.flatnonzero(windows.argmax(axis=1) == apart)
    return places[np.argsort(-scores[places], kind="stable")[:count]]
