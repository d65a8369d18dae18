"""A design's firmware with its classifiers switched off, so that one program stays in force."""

from dataclasses import replace

import numpy as np

from earsmith.blocks.agc.spec import AgcSettings
from earsmith.design import Design
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import Block, Pipeline
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State
from earsmith.io.documents import unknown

NO_LABEL = -1


class _Held(Stage):
    """Writes one value to a classifier's label. It runs in the simulator only."""

    kind = "held"

    def __init__(self, levels: Field, label: Field, value: int) -> None:
        super().__init__(label.stage, Schedule())
        self.input("levels", levels, ANY)
        self.outputs.append(label)
        self._value = value

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        return [np.full((len(inputs[0]), 1), self._value, self.outputs[0].dtype)]


def holding(design: Design, program: str | None) -> Pipeline:
    """With the label `program` reported from power-on, or else with no label ever."""
    agc = design.table(AgcSettings)
    assert agc
    known = [label for label, offsets in agc.programs.items() if offsets != "automatic"]
    if program is not None and program not in known:
        raise EarsmithError(
            unknown("program", program, known)
            if known
            else f"the design has no programs; add {program!r} to [agc.programs], or name none"
        )
    # A word may step the volume too, which is no part of its program.
    pipeline = design.with_tables(agc=agc.model_copy(update={"volume": {}})).pipeline

    def held(block: Block) -> Block:
        if not block.classifier or block.audio or block.added_gains_q8:
            return block
        labels = [label.lower() for label in block.classifier.labels]
        value = labels.index(program) if program in labels else NO_LABEL
        return Block(block.name, (_Held(pipeline.levels, block.classifier.label, value),))

    return replace(pipeline, blocks=tuple(map(held, pipeline.blocks)))
