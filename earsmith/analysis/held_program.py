"""A design's firmware with its classifiers switched off, so that one program stays in force."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from earsmith.codegen.engines.base import Engine
from earsmith.codegen.engines.sim import SimEngine
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Block, Pipeline
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.io.documents import unknown


class _Undecided(Stage):
    """Stands in for a classifier, and never reports a label. It runs in the simulator only."""

    kind = "undecided"

    def __init__(self, levels: Field, label: Field) -> None:
        super().__init__(label.stage, Schedule())
        self.input("levels", levels, ANY)
        self.outputs.append(label)

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        return [np.full((len(inputs[0]), 1), -1, self.outputs[0].dtype)]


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

    def undecided(block: Block) -> Block:
        if not block.classifier or block.audio or block.added_gains_q8:
            return block
        return Block(block.name, (_Undecided(pipeline.levels, block.classifier.label),))

    held = replace(pipeline, blocks=tuple(map(undecided, pipeline.blocks)))

    def power_on() -> Engine:
        engine = SimEngine(held)
        engine.set_program(program or "plain")
        return engine

    return power_on
