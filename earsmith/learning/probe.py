"""Runs one block behind the front end, in the simulator, and reads its fields."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import TICK_SAMPLES, Block, Pipeline
from earsmith.fixedpoint.simulator import Simulator
from earsmith.fixedpoint.stage import Field, Schedule
from earsmith.stimuli.mixing import Pcm, sampled_at

_CHUNK_FRAMES = 2**13  # whole cycles of any schedule


class Probe:
    """Each run starts from a reset."""

    def __init__(self, front: Pipeline, block: Block) -> None:
        self._pipeline = replace(front, blocks=(block,))

    def on_audio(self, audio: Pcm, fields: Sequence[Field]) -> list[IntArray]:
        """Each field after every tick. The audio is at 16 kHz, whatever the front end's rate."""
        ticks = sampled_at(audio, self._pipeline.sample_rate_hz).reshape(-1, TICK_SAMPLES)
        trace = Simulator(self._pipeline).run(ticks, fields)
        return [trace[field] for field in fields]

    def on_levels(
        self, levels_q8: IntArray, field: Field, schedule: Schedule | None = None
    ) -> IntArray:
        """The field at each step of `schedule`, or else at each step of its own stage."""
        schedule = schedule or self._pipeline.writers[field].schedule
        simulator, steps = Simulator(self._pipeline), slice(schedule.phase, None, schedule.period)
        chunks = np.split(levels_q8, range(_CHUNK_FRAMES, len(levels_q8), _CHUNK_FRAMES))
        # The copy lets go of a chunk's other ticks.
        return np.concatenate(
            [simulator.run_levels(chunk, [field])[field][steps].copy() for chunk in chunks]
        )
