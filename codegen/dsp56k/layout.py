"""Where a pipeline's fields and tables lie in the 56k's memory, and how fields read there."""

from itertools import groupby

import numpy as np

from earsmith.codegen.dsp56k import tables
from earsmith.codegen.dsp56k.allocator import Region, allocate
from earsmith.codegen.dsp56k.memory_map import FIRMWARE_RANGES
from earsmith.fixedpoint.formats import WIDE_BITS, IntArray
from earsmith.fixedpoint.pipeline import Pipeline
from earsmith.fixedpoint.stage import Field, Stage

_GLUE = {
    "tick": "place in the schedule",
    "in": "address of this tick's input",
    "out": "address of this tick's output",
}


class Layout:
    """A field is one word of X per value, or if wider, twice its value in L, as a MAC leaves it."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.glue = {name: Region(name, "state", "X", 1, doc) for name, doc in _GLUE.items()}
        hot = {stage.inputs[name] for stage in pipeline.stages for name in stage.hot_inputs}
        self.fields = {
            field: Region(
                f"{field.stage}_{field.name}",
                "state",
                "X" if field.bits <= WIDE_BITS else "L",
                field.size,
                field.doc,
                fast=field in hot,
            )
            for field in pipeline.fields
        }
        asked = {stage: tables.regions(stage) | tables.settings(stage) for stage in pipeline.stages}
        every = [region for regions in asked.values() for region in regions.values()]
        largest = {region.name: region for region in sorted(every, key=lambda r: r.size)}
        self.stages: dict[Stage, dict[str, Region]] = {
            stage: {key: largest[region.name] for key, region in regions.items()}
            for stage, regions in asked.items()
        }
        self.settings = {setting: largest[setting.name] for setting in pipeline.settings}
        self.loader = tables.loader(pipeline)
        shared = [*self.glue.values(), *self.loader.values()]
        self.addresses = allocate([*shared, *self.fields.values(), *largest.values()])

    @property
    def scale_runs(self) -> list[tuple[int, int]]:
        """The fitting as stretches that share a scale: that, and the number of words."""
        runs = groupby(self.settings, tables.setting_scale)
        return [(scale, sum(each.values.size for each in run)) for scale, run in runs]

    def contents(self, table: Region) -> IntArray:
        """A table's words, with its offsets turned into addresses."""
        bases = {region.name: address for region, address in self.addresses.items()}
        return np.asarray(
            np.asarray(table.values) + ([bases.get(name, 0) for name in table.pointers] or 0)
        )

    def words(self, role: str, spaces: str = "XY") -> int:
        placed = (region for region in self.addresses if region.role == role)
        return sum(region.size for region in placed for space in region.spaces if space in spaces)

    def spans(self, space: str) -> list[range]:
        """The stretches that hold all of the state in X or Y, and no table or program."""

        def stretch(region: Region) -> tuple[bool, list[bool]]:
            within = [self.addresses[region] in usable for usable in FIRMWARE_RANGES[space]]
            return region.role == "table", within

        spans = []
        placed = (region for region in self.addresses if space in region.spaces)
        for _, run in groupby(placed, stretch):
            if state := [region for region in run if region.role == "state"]:
                first, last = self.addresses[state[0]], self.addresses[state[-1]]
                spans.append(range(first, last + state[-1].size))
        return spans

    def encode(self, field: Field, value: int) -> dict[str, int]:
        """The word in each of a field's spaces that stands for one value."""
        if self.fields[field].space == "X":
            return {"x": value}
        return {"x": 2 * value >> 24, "y": 2 * value & 0xFFFFFF}

    @staticmethod
    def decode(halves: list[IntArray]) -> IntArray:
        """A field's values, from the signed words in each of its region's spaces."""
        if len(halves) == 1:
            return halves[0]
        high, low = halves
        return (high.astype(np.int64) << 24 | low & 0xFFFFFF) >> 1
