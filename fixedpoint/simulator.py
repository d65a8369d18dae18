"""Runs a pipeline one stage at a time over many ticks, with the result of running tick by tick."""

from collections.abc import Collection, Sequence
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from earsmith.fixedpoint import image
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import SAMPLES, Pipeline
from earsmith.fixedpoint.stage import Field, Schedule, Setting, Stage


class _History(NamedTuple):
    """A field's values over one run."""

    before: IntArray
    ticks: range  # when it was written, counted from the start of the run
    rows: IntArray

    def at(self, ticks: range, lag: int = 0) -> IntArray:
        """The latest value written up to `lag` ticks before each of `ticks`."""
        written = self.ticks
        if ticks.step == written.step and 0 <= ticks.start - lag - written.start < written.step:
            return self.rows[: len(ticks)]
        if not written:
            return np.tile(self.before, (len(ticks), 1))
        steps = np.arange(ticks.start, ticks.stop, ticks.step) - (lag + written.start)
        steps >>= written.step.bit_length() - 1  # periods are powers of two
        values = self.rows.take(steps, axis=0, mode="clip")
        values[: np.searchsorted(steps, 0)] = self.before
        return values


def _at_rails(field: Field, rows: IntArray) -> int:
    """A magnitude of 0 is at the end of its range without having been clamped."""
    reached = {rows.min(), rows.max()} & {field.low, field.high} - {0}
    return sum(int(np.count_nonzero(rows == rail)) for rail in reached)


class Simulator:
    """The state of one instance of the firmware. Each run continues from the last."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.state: dict[Field | Setting, IntArray] = {
            field: np.full(field.size, field.initial, field.dtype)
            for field in (SAMPLES, *pipeline.writers)
        }
        self.state |= {setting: setting.values.copy() for setting in pipeline.settings}
        self.saturations = {field.path: 0 for field in pipeline.fields if field.saturates}
        self._tick = 0
        self._place = {stage: place for place, stage in enumerate(pipeline.stages)}
        # A stage may run before its input's writer within a tick; here the writer must go first.
        writers = pipeline.writers
        needs = {
            s: [writers[f] for f in s.inputs.values() if f in writers] for s in pipeline.stages
        }
        self._order = list(TopologicalSorter(needs).static_order())

    def run(self, ticks: IntArray, watch: Collection[Field]) -> dict[Field, IntArray]:
        """Process rows of 64 samples. Returns each watched field's value after every tick."""
        rows = np.require(ticks, np.int16, ["C", "W"])
        given = _History(self.state[SAMPLES], range(len(rows)), rows)
        return self._advance(len(rows), {SAMPLES: given}, self._order, watch)

    def run_levels(self, levels_q8: IntArray, watch: Collection[Field]) -> dict[Field, IntArray]:
        """Like `run`, with one row of band levels per spectrum in place of the front end."""
        field = self.pipeline.levels
        schedule = self.pipeline.writers[field].schedule
        count = len(levels_q8) * schedule.period
        rows = np.clip(levels_q8, field.low, field.high).astype(field.dtype, order="C")
        given = _History(self.state[field], self._due(schedule, count), rows)
        behind = [stage for stage in self._order if stage in self.pipeline.control]
        return self._advance(count, {field: given}, behind, watch)

    def load_fitting(self, words: IntArray) -> image.Verdict:
        """Take the settings in a parameter image from the next tick on, or else change nothing."""
        verdict = image.check(self.pipeline, words)
        if verdict is image.Verdict.LOADED:
            self.state.update(image.decode(self.pipeline, words).items())
            for field in self.pipeline.fields:
                if field.on_refit is not None:
                    self.state[field] = np.full(field.size, field.on_refit, field.dtype)
        return verdict

    def _due(self, schedule: Schedule, count: int) -> range:
        return range((schedule.phase - self._tick) % schedule.period, count, schedule.period)

    def _advance(
        self,
        count: int,
        histories: dict[Field, _History],
        stages: Sequence[Stage],
        watch: Collection[Field],
    ) -> dict[Field, IntArray]:
        for stage in stages:
            ticks = self._due(stage.schedule, count)
            inputs = [histories[f].at(ticks, self._lag(stage, f)) for f in stage.inputs.values()]
            before = {field: self.state[field].copy() for field in stage.fields}
            tracing = any(field in watch for field in stage.memory)
            results = self._step_by_step(stage, inputs) if tracing else self._at_once(stage, inputs)
            histories |= {f: _History(before[f], ticks, rows) for f, rows in results.items()}
        watched = {field: histories[field].at(range(count)) for field in watch}
        for field, history in histories.items():
            if history.ticks:
                self.state[field] = history.rows[-1].copy()
            if field.saturates and history.ticks:
                self.saturations[field.path] += _at_rails(field, history.rows)
        self._tick = (self._tick + count) % self.pipeline.cycle_ticks
        return watched

    def _lag(self, reader: Stage, field: Field) -> int:
        writer = self.pipeline.writers.get(field, reader)
        return int(self._place[writer] > self._place[reader])

    def _at_once(self, stage: Stage, inputs: list[IntArray]) -> dict[Field, IntArray]:
        return dict(zip(stage.outputs, stage.run(self.state, inputs), strict=True))

    def _step_by_step(self, stage: Stage, inputs: list[IntArray]) -> dict[Field, IntArray]:
        """Slower than `_at_once`, but it sees the kept fields between steps."""
        results = {field: field.rows(len(inputs[0])) for field in stage.fields}
        for step in range(len(inputs[0])):
            outputs = self._at_once(stage, [rows[step : step + 1] for rows in inputs])
            for field, row in outputs.items():
                self.state[field] = row[0]
            for field, rows in results.items():
                rows[step] = self.state[field]
        return results
