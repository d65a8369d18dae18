"""A design's firmware as a test box wants it: in one program, with adaptive features off."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from earsmith.codegen.engines.base import Engine
from earsmith.codegen.engines.sim import SimEngine
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Block, Pipeline
from earsmith.fixedpoint.stage import Field, Stage, State
from earsmith.fixedpoint.stages.by_program import ByProgram
from earsmith.io.documents import unknown


class _Held(Stage):
    """Stands in for the writer of a field, and holds one value. It runs in the simulator only."""

    kind = "held"

    def __init__(self, field: Field, value: int) -> None:
        super().__init__(field.stage)
        self.outputs.append(field)
        self._value = value

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        return [np.full((len(inputs[0]), 1), self._value, self.outputs[0].dtype)]


def holding(pipeline: Pipeline, program: str | None) -> Callable[[], Engine]:
    """What powers the firmware on in `program`, or else with its fitting alone.

    `set_program` by itself would not do: a word heard in a test signal could work the controls.
    """
    known = pipeline.programs.names if pipeline.programs else ()
    if program is not None and program not in known:
        raise EarsmithError(
            unknown("program", program, known)
            if known
            else f"the design has no programs; add {program!r} to [agc.programs], or name none"
        )

    def switched_off(stage: Stage) -> Stage:
        if isinstance(stage, ByProgram) and stage.off is not None:
            return _Held(stage.value, stage.off)
        return stage

    def undecided(block: Block) -> Block:
        if not block.classifier or block.audio or block.added_gains_q8:
            return replace(block, stages=[switched_off(stage) for stage in block.stages])
        return Block(block.name, (_Held(block.classifier.label, -1),))

    held = replace(pipeline, blocks=tuple(map(undecided, pipeline.blocks)))

    def power_on() -> Engine:
        engine = SimEngine(held)
        engine.set_program(program or "plain")
        return engine

    return power_on
