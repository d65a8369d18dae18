"""The engine for any core that runs the C: cross-compiled with its harness, and emulated."""

import re
from collections.abc import Iterator

import numpy as np

from earsmith.codegen.cores import open_machine
from earsmith.codegen.cores.program import cross_compile
from earsmith.codegen.cores.recording import Recording
from earsmith.codegen.engines.base import (
    GLUE,
    Memory,
    Target,
    command_number,
    readout_number,
    split_record,
    watch_list,
)
from earsmith.codegen.firmware import Firmware
from earsmith.fixedpoint.commands import Call
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Pipeline
from earsmith.fixedpoint.stage import Field, Readout

_BATCH_TICKS = 256


class CompiledEngine(Target):
    def __init__(self, core: str, firmware: Firmware) -> None:
        super().__init__(firmware.pipeline, firmware.lasting)
        self._core, self._prefix = core, firmware.prefix
        self._harness_run = f"{self._prefix}_harness_run"
        sources = firmware.c_test_bench
        public = _public_functions(sources, self._prefix)  # all are kept, so that all are counted
        self._program = cross_compile(core, sources, self._harness_run, firmware.toolchain, public)
        self._machine = machine = open_machine(core, self._program)
        self._state_bytes = machine.call(f"{self._prefix}_harness_state_size")
        self._state = machine.allocate(self._state_bytes)
        self._samples = machine.allocate(_BATCH_TICKS * 2 * self.pipeline.output.size)
        self._watch = machine.allocate(4 * (len(self.pipeline.traced) + 1))
        batch = _BATCH_TICKS * sum(field.size for field in self.pipeline.traced)
        lengths = [readout.length for readout in self.pipeline.readouts.values()]
        self._record = machine.allocate(4 * max([batch, *lengths]))
        self._stack_bytes = 0
        machine.call(f"{self._prefix}_harness_init", self._state)

    def _call(self, call: Call) -> int:
        assert call.image is not None
        self._machine.write(self._samples, call.image)
        given = command_number(self.pipeline, call), call.argument % 2**32, self._samples
        result = self._machine.call(
            f"{self._prefix}_harness_call", self._state, *given, len(call.image)
        )
        return (result + 2**31) % 2**32 - 2**31

    def _run_q31(self, frames: IntArray, channel: int, watch: list[Field]) -> dict[Field, IntArray]:
        size, channels = self.pipeline.clock.tick_samples, frames.shape[1]
        if not (batch_ticks := _BATCH_TICKS // (2 * channels)):
            raise EarsmithError(f"this engine takes at most {_BATCH_TICKS // 2} channels")
        self._machine.write(self._watch, watch_list(self.pipeline, watch))
        record = np.empty((len(frames) // size, sum(field.size for field in watch)), np.int32)
        for first in range(0, len(record), batch_ticks):
            rows = record[first : first + batch_ticks]
            samples = frames[first * size : (first + batch_ticks) * size]
            self._machine.write(self._samples, samples)
            given = self._samples + 4 * channel, len(rows), self._watch, self._record, channels
            self._machine.call(f"{self._prefix}_harness_q31", self._state, *given)
            self._machine.read_into(samples, self._samples)
            self._machine.read_into(rows, self._record)
        return split_record(record, watch)

    def _read(self, readout: Readout) -> IntArray:
        record, number = np.empty(readout.length, np.int32), readout_number(self.pipeline, readout)
        self._machine.call(f"{self._prefix}_harness_read", self._state, number, self._record)
        self._machine.read_into(record, self._record)
        return record

    def _run(self, ticks: IntArray, watch: list[Field]) -> dict[Field, IntArray]:
        self._machine.write(self._watch, watch_list(self.pipeline, watch))
        record = np.empty((len(ticks), sum(field.size for field in watch)), np.int32)
        for first in range(0, len(ticks), _BATCH_TICKS):
            batch = slice(first, first + _BATCH_TICKS)
            self._machine.write(self._samples, ticks[batch])
            arguments = self._state, self._samples, len(record[batch]), self._watch, self._record
            self._machine.call(self._harness_run, *arguments)
            self._machine.read_into(record[batch], self._record)
        return split_record(record, watch)

    def profile(self, ticks: IntArray) -> dict[str, IntArray]:
        return by_stage(self.pipeline, [self.count(each) for each in self.record(ticks)])

    def record(self, ticks: IntArray, accesses: bool = False) -> Iterator[Recording]:
        """Process rows of samples, and give what ran in each batch of them."""
        entry = f"{self._prefix}_process_block"
        for first in range(0, len(ticks), _BATCH_TICKS):
            with self._machine.recording(entry, self._harness_run, accesses) as recording:
                self._run(ticks[first : first + _BATCH_TICKS], [])
            self._stack_bytes = max(self._stack_bytes, recording.stack_bytes)
            yield recording

    def count(self, recording: Recording) -> IntArray:
        """The instructions in each tick: a column for each stage, and then one for the glue."""
        functions = [f"{self._prefix}_{stage.name}" for stage in self.pipeline.stages]
        glue = [f"{self._prefix}_{name}" for name in ("run_blocks", "take_up")]
        return recording.instructions(functions, glue)

    def memory(self) -> Memory:
        code, constants = self._program.sizes(without=f"{self._prefix}_harness_")
        state, stack = self._state_bytes, self._stack_bytes
        by_space = {"flash_bytes": code + constants, "ram_bytes": state, "stack_bytes": stack}
        return Memory(code, constants, state, stack, by_space)

    def tools(self) -> dict[str, str]:
        return {"emulator": self._machine.emulator, "compiler": self._program.compiler}


def by_stage(pipeline: Pipeline, counts: list[IntArray]) -> dict[str, IntArray]:
    names = [*(stage.name for stage in pipeline.stages), GLUE]
    return dict(zip(names, np.concatenate(counts).T, strict=True))


def _public_functions(sources: dict[str, str], prefix: str) -> list[str]:
    """Those that the firmware and its harness define without `static`."""
    text = sources[f"{prefix}.c"] + sources[f"{prefix}_harness.c"]
    return re.findall(
        rf"^(?:void|int|long|size_t|const \w+) \*?({prefix}_\w+)\(", text, re.MULTILINE
    )
