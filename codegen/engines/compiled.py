"""The engine for any core that runs the C: cross-compiled with its harness, and emulated."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from earsmith.codegen.cores import open_machine
from earsmith.codegen.cores.program import cross_compile
from earsmith.codegen.cores.recording import Recording
from earsmith.codegen.engines.base import GLUE, Memory, Target
from earsmith.codegen.engines.harness import HarnessEngine
from earsmith.codegen.firmware import Firmware
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Pipeline


class CompiledEngine(HarnessEngine, Target):
    batch_ticks = 256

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
        self._buffers: dict[int, range] = {}  # the memory for each argument, by its place
        self._stack_bytes = 0
        self._harness("init")

    def _harness(
        self, name: str, *arguments: int | IntArray, changed: Sequence[IntArray] = ()
    ) -> int:
        words = [
            self._copied(place, each) if isinstance(each, np.ndarray) else each % 2**32
            for place, each in enumerate(arguments)
        ]
        result = self._machine.call(f"{self._prefix}_harness_{name}", self._state, *words)
        for argument, address in zip(arguments, words, strict=True):
            for values in changed:
                if values is argument:
                    self._machine.read_into(values, address)
        return (result + 2**31) % 2**32 - 2**31

    def _copied(self, place: int, values: IntArray) -> int:
        """The address of a copy in the core's memory. A buffer that is too small is outgrown."""
        if place not in self._buffers or len(self._buffers[place]) < values.nbytes:
            start = self._machine.allocate(2 * values.nbytes)
            self._buffers[place] = range(start, start + 2 * values.nbytes)
        self._machine.write(self._buffers[place].start, values)
        return self._buffers[place].start

    def profile(self, ticks: IntArray) -> dict[str, IntArray]:
        return by_stage(self.pipeline, [self.count(each) for each in self.record(ticks)])

    def record(self, ticks: IntArray, accesses: bool = False) -> Iterator[Recording]:
        """Process rows of samples, and give what ran in each batch of them."""
        entry = f"{self._prefix}_process_block"
        for batch in self._batches(len(ticks)):
            with self._machine.recording(entry, self._harness_run, accesses) as recording:
                self._run(ticks[batch], [])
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
