"""A pipeline together with the source files rendered from it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from earsmith.codegen.scratch import Scratch
from earsmith.codegen.targets import written_in
from earsmith.codegen.toolchain import Toolchain
from earsmith.fixedpoint.pipeline import Pipeline
from earsmith.fixedpoint.stage import Field


@dataclass(frozen=True)
class Firmware:
    """`replaced` files stand in for generated ones of the same name, such as the word types."""

    pipeline: Pipeline
    prefix: str = "ha"
    toolchain: Toolchain = field(default_factory=Toolchain)
    replaced: dict[str, str] = field(default_factory=dict)
    keeps_scratch: bool = False  # the test bench is built with HA_KEEP_SCRATCH

    @cached_property
    def traceable(self) -> "Firmware":
        """The same firmware, built so that every field outlasts its tick."""
        return self if self.lasting == self.pipeline.traced else replace(self, keeps_scratch=True)

    @cached_property
    def lasting(self) -> list[Field]:
        """The fields that can be watched in the C."""
        return self.pipeline.traced if self.keeps_scratch else Scratch(self.pipeline).lasting

    @cached_property
    def c_sources(self) -> dict[str, str]:
        from earsmith.codegen.c_source import render_c

        return self._replacing(render_c(self.pipeline, self.prefix))

    @cached_property
    def c_test_bench(self) -> dict[str, str]:
        """The C, and the harness through which an engine drives it."""
        from earsmith.codegen.c_source import render_harness

        sources = self.c_sources | render_harness(self.pipeline, self.prefix)
        if self.keeps_scratch:
            header = f"{self.prefix}_state.h"
            sources[header] = f"#define {self.prefix.upper()}_KEEP_SCRATCH\n{sources[header]}"
        return sources

    @cached_property
    def assembly_sources(self) -> dict[str, str]:
        from earsmith.codegen.dsp56k.source import render_assembly

        return self._replacing(render_assembly(self.pipeline, self.prefix))

    def sources(self, target: str) -> dict[str, str]:
        """The files for `target`. The C picks its side headers itself, so all get the same C."""
        return self.c_sources | (self.assembly_sources if target in written_in("assembly") else {})

    def _replacing(self, sources: dict[str, str]) -> dict[str, str]:
        return {name: self.replaced.get(name, text) for name, text in sources.items()}
