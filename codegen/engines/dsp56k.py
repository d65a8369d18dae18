"""The `dsp56k` engine: the generated assembly, on Hatari's DSP56001."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from earsmith.codegen.costs import Bound, Profile, Timed
from earsmith.codegen.dsp56k.assembler import Image, assemble
from earsmith.codegen.dsp56k.bound import prove
from earsmith.codegen.dsp56k.hatari import Job, Results
from earsmith.codegen.dsp56k.layout import Layout
from earsmith.codegen.dsp56k.memory_map import AUDIO_BUFFER, FIRMWARE_RANGES, IMAGE_BUFFER
from earsmith.codegen.dsp56k.rules import check
from earsmith.codegen.dsp56k.source import commands_of
from earsmith.codegen.dsp56k.timing import CLOCKS_PER_CYCLE
from earsmith.codegen.dsp56k.tools import tool_versions
from earsmith.codegen.engines.base import GLUE, Memory, Target
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.templates import environment
from earsmith.fixedpoint.commands import Call
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.stage import Field

_BATCH_TICKS = 4096


@lru_cache(maxsize=8)
def _assemble_checked(source: str, end_symbol: str) -> Image:
    image, room = assemble(source), FIRMWARE_RANGES["P"][0]
    if (end := image.symbols[end_symbol]) > room.stop:
        raise EarsmithError(
            f"the design does not fit the 56k: its program needs {end - room.start:,} words of "
            f"P memory, and there are {len(room):,}; make it smaller"
        )
    if violations := check(image):
        raise EarsmithError(f"the assembly would fail on silicon: {violations[0]}")
    return image


class Dsp56kEngine(Target, Timed):
    """Each batch of ticks is a new run of Hatari, which is handed the state of the last."""

    has_readouts = False

    def __init__(self, firmware: Firmware) -> None:
        super().__init__(firmware.pipeline)
        if firmware.toolchain.command or firmware.toolchain.flags:
            raise EarsmithError("dsp56k runs assembly, so it takes no compiler and no flags")
        self._prefix = prefix = firmware.prefix
        self._layout = Layout(self.pipeline)
        caller = environment(prefix).get_template("dsp56k/harness/caller.asm.j2")
        source = firmware.assembly_sources[f"{prefix}.asm"] + caller.render(
            audio=AUDIO_BUFFER, image_buffer=IMAGE_BUFFER, commands=self.pipeline.commands
        )
        self._image = _assemble_checked(source, f"{prefix}_caller_end")
        self._spans = [(space, span) for space in "XY" for span in self._layout.spans(space)]
        self._state: list[IntArray] | None = None
        self._stack_levels = 0

    def _run(self, ticks: IntArray, watch: list[Field]) -> dict[Field, IntArray]:
        places = [self._places(field) for field in watch]
        reads = [place for each in places for place in each]
        batches = [self._batch(batch, reads, None)[1] for batch in self._split(ticks)]
        words = iter([np.concatenate(column) for column in zip(*batches, strict=True)])
        return {
            field: self._layout.decode([next(words) for _ in each])
            for field, each in zip(watch, places, strict=True)
        }

    def _call(self, call: Call) -> int:
        assert call.image is not None
        if self.pipeline.commands[call.name] not in commands_of(self.pipeline):
            raise EarsmithError(f"the 56k assembly has no {call.name}: it is on the design's ear")
        job, address = self._resume(), self._image.symbols[f"{self._prefix}_{call.name}"]
        if len(call.image):
            job.write("X", IMAGE_BUFFER.start, call.image)
        argument = max(-(2**23), min(call.argument, 2**23 - 1))  # an int has 24 bits here
        job.write("X", AUDIO_BUFFER.start, [address, argument, len(call.image)])
        job.call(f"{self._prefix}_commander")
        result = job.read("X", AUDIO_BUFFER.start, 1)
        return int(self._finish(job, None).reads[result][0])

    def profile(self, ticks: IntArray) -> dict[str, IntArray]:
        regions = {
            stage.name: self._code(stage.name, f"{stage.name}_end")
            for stage in self.pipeline.stages
        }
        regions[GLUE] = self._code("process_block", "program_end")
        batches = [self._batch(batch, [], regions)[0] for batch in self._split(ticks)]
        cycles = {
            name: np.concatenate([results.cycles[name] for results in batches]) for name in regions
        }
        cycles[GLUE] -= sum(cycles[stage.name] for stage in self.pipeline.stages)
        return dict(cycles)

    @property
    def cycle_model(self) -> str:
        return "those of the clock, two for each instruction cycle, with no wait states"

    def timed_profile(self, ticks: IntArray) -> Profile:
        work = self.profile(ticks)
        return Profile(work, CLOCKS_PER_CYCLE * np.sum(list(work.values()), axis=0))

    def bound(self) -> Bound:
        work, levels = zip(
            *prove(self._image, self.pipeline, self._layout, self._prefix), strict=True
        )
        clocks = tuple(CLOCKS_PER_CYCLE * cycles for cycles in work)
        return Bound(work, clocks, self._stack_words(max(levels)))

    def memory(self) -> Memory:
        words, program = self._layout.words, len(self._code("process_block", "program_end"))
        by_space = {"p_words": program} | {
            f"{space.lower()}_words": sum(
                words(role, space) for role in ("table", "state", "scratch")
            )
            for space in "XY"
        }
        stack = self._stack_words(self._stack_levels)
        return Memory(program, words("table"), words("state"), stack, by_space)

    def tools(self) -> dict[str, str]:
        versions = tool_versions()
        return {"emulator": versions["hatari"], "compiler": versions["a56"]}

    def _stack_words(self, levels: int) -> int:
        """Scratch memory counts as stack, and so do the two words of each hardware stack level."""
        return self._layout.words("scratch") + 2 * levels

    def _code(self, first: str, stop: str) -> range:
        return range(*(self._image.symbols[f"{self._prefix}_{name}"] for name in (first, stop)))

    def _places(self, field: Field) -> list[tuple[str, int, int]]:
        if field == self.pipeline.output:
            return [("X", AUDIO_BUFFER.start, field.size)]
        region = self._layout.fields[field]
        return [(space, self._layout.addresses[region], field.size) for space in region.spaces]

    @staticmethod
    def _split(ticks: IntArray) -> list[IntArray]:
        return [ticks[first : first + _BATCH_TICKS] for first in range(0, len(ticks), _BATCH_TICKS)]

    def _batch(
        self,
        ticks: IntArray,
        reads: list[tuple[str, int, int]],
        regions: Mapping[str, range] | None,
    ) -> tuple[Results, list[IntArray]]:
        """Run `ticks`. For each of `reads`, also give its words after each tick."""
        job = self._resume()
        for samples in ticks:
            job.write("X", AUDIO_BUFFER.start, samples)
            job.call(f"{self._prefix}_caller")
            for read in reads:
                job.read(*read)
        results = self._finish(job, regions)
        self._stack_levels = max(self._stack_levels, int(results.stack_depths[-len(ticks) :].max()))
        results.cycles.update({name: n[-len(ticks) :] for name, n in results.cycles.items()})
        words = results.reads[: len(ticks) * len(reads)]
        return results, [np.stack(words[n :: len(reads)]) for n in range(len(reads))]

    def _resume(self) -> Job:
        """Each run is a new power-up, so the firmware sets the chip up before its state returns."""
        job = Job(self._image)
        job.call(f"{self._prefix}_init")
        if self._state is not None:
            for (space, span), words in zip(self._spans, self._state, strict=True):
                job.write(space, span.start, words)
        return job

    def _finish(self, job: Job, regions: Mapping[str, range] | None) -> Results:
        kept = [job.read(space, span.start, len(span)) for space, span in self._spans]
        results = job.run(regions)
        self._state = [results.reads[number] for number in kept]
        return results
