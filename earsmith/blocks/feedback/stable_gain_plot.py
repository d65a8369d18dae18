"""The picture of the stable gain, beside the gain that a fitting asks for."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from earsmith.blocks.feedback.stable_gain import StableGain
from earsmith.io.plotting import PALETTE, frequency_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROOM_DB = 35  # above the targets: where a path is weaker than that, it is of no concern


def draw_stable_gain(
    axes: "Axes", stable: StableGain, hz: ArrayLike, target_db: Mapping[int, ArrayLike]
) -> None:
    """`target_db` holds gains at `hz` by the level of speech, as a `Fit` has them."""
    for (level, target), colour in zip(target_db.items(), cycle(PALETTE)):
        axes.plot(hz, target, "--", color=colour, label=f"target, {level:g} dB SPL speech")
    cancelled = "with the canceller" if stable.has_canceller else "if [feedback] is added"
    limits_hz = stable.frequencies_hz
    axes.plot(limits_hz, stable.without_db, color="0.55", label="stable without the canceller")
    axes.plot(limits_hz, stable.with_db, color="black", label=f"stable {cancelled}")
    targets_db = np.array([*target_db.values()], float)
    least_db = min(targets_db.min(), stable.without_db.min(), stable.with_db.min())
    most_db = max(targets_db.max() + _ROOM_DB, stable.with_db.min() + 10)
    axes.set(title="Stable gain", ylabel="Insertion gain (dB)", ylim=(least_db - 25, most_db))
    frequency_axis(axes)
    axes.legend(frameon=False, fontsize="small", loc="lower right")
