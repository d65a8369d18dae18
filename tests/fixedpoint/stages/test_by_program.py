from typing import ClassVar

import pytest

import earsmith
from earsmith import EarsmithError
from earsmith.codegen.firmware import Firmware
from earsmith.design import BlockContext, BlockSpec, Place
from earsmith.design.wiring import wire
from earsmith.fixedpoint.pipeline import Block, Clock
from earsmith.fixedpoint.stage import EVERY_TICK
from support.aids import aid


class Depth(BlockSpec):
    block_name: ClassVar[str] = "depth"
    place = Place.BEFORE_FILTER
    values: dict[str, int]

    def build(self, context):
        return Block("depth", [context.by_program("depth_value", 12, self.values)])


def following(design, **values):
    clock = Clock()
    context = BlockContext(
        design.folder, design.settings.audio, design.transducers, clock, clock.input
    )
    tables = sorted([*design.settings.blocks, Depth(values=values)], key=lambda table: table.place)
    return Firmware(wire(tables, context, EVERY_TICK))


def test_it_follows_the_program_a_tick_later(target, speech):
    firmware = following(aid(scene=True, manual_programs={"music": 0}), music=0, Clean_Speech=-3)
    engine, seen = earsmith.open_engine(target, firmware), []
    assert firmware.pipeline.programs.names == ("clean_speech", "music")
    for program in ("music", "clean_speech", "plain"):
        engine.set_program(program)
        seen += (
            engine.process(speech[:128], ["depth_value.value"]).trace["depth_value.value"].tolist()
        )
    assert seen == [[12], [0], [0], [-3], [-3], [12]]


def test_without_programs_it_is_a_constant(target, speech):
    engine = earsmith.open_engine(target, following(earsmith.Design.load({})))
    assert engine.process(speech[:64], ["depth_value.value"]).trace["depth_value.value"] == 12


@pytest.mark.parametrize(
    ("design", "message"),
    [({}, r"need \[agc\]"), ({"agc": {"audiogram": "N3"}}, "no block can report 'music'")],
)
def test_a_program_that_nothing_can_select_is_refused(design, message):
    with pytest.raises(EarsmithError, match=message):
        following(earsmith.Design.load(design), music=0)
