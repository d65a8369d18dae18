"""A plugin's block that stands at two places."""

import numpy as np
import pytest

import earsmith
from support.aids import amplified

PLUGIN = """
from earsmith import Block, BlockSpec, Place, Stage

class Step(Stage):
    def __init__(self, name, audio, operation):
        super().__init__(name)
        self.input("audio", audio, audio.size)
        self.value, self.operation = self.output_like("value", audio, "the result"), operation

    def run(self, state, inputs):
        return [self.operation(inputs[0])]

def part(block, name, context, operation, **more):
    stage = Step(name, context.audio, operation)
    return Block(block, [stage], audio=stage.value, delay_samples=1, **more)

class Twice(BlockSpec):
    block_name, place, second_place = "twice", Place.{first}, Place.{second}

    def build(self, context):
        return part("twice", "early", context, lambda x: x // 2)

    def resume(self, context, first):
        return part("twice", "late", context, lambda x: -x, {more})

class Between(BlockSpec):
    block_name, place = "between", Place.BEFORE_FILTER

    def build(self, context):
        return part("between", "middle", context, lambda x: x // 3)
"""


def design(folder, first="INPUT", second="BEFORE_FILTER", more="", **tables):
    (folder / "twice.py").write_text(PLUGIN.format(first=first, second=second, more=more))
    plugins = [str(folder / "twice.py")]
    return earsmith.Design.load({"plugins": plugins, "twice": {}, "between": {}} | tables)


def test_its_second_part_runs_after_the_blocks_of_that_place(tmp_path, speech):
    twice = design(tmp_path)
    assert np.array_equal(amplified(twice, speech), -(speech // 2 // 3))
    assert twice.pipeline.delay_samples == 3
    assert not any(map(twice.pipeline.needed_by, twice.pipeline.blocks))


def test_it_can_stand_on_both_sides_of_the_filter_and_the_limiter_still_comes_last(tmp_path):
    around = design(tmp_path, "BEFORE_FILTER", "AFTER_FILTER", agc={"audiogram": "N3"})
    wanted = ["early", "middle", "agc_filter", "late", "agc_limiter"]
    assert [stage.name for stage in around.pipeline.stages if stage.name in wanted] == wanted


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("BEFORE_FILTER", "INPUT"), "must come after its first"),
        (("INPUT", "FILTER"), "cannot be Place.FILTER"),
        (("INPUT", "AFTER_FILTER"), r"add \[agc\]"),
        (("INPUT", "BEFORE_FILTER", "hash_salt='x'"), "may give only"),
    ],
)
def test_a_wrong_second_part_is_refused(tmp_path, arguments, cause):
    with pytest.raises(earsmith.EarsmithError, match=cause):
        _ = design(tmp_path, *arguments).pipeline
