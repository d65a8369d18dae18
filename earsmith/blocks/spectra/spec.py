"""The design's [spectra] table."""

from pydantic import Field

from earsmith.design import BlockContext, BlockSpec
from earsmith.fixedpoint.blocks.spectra import spectra_block
from earsmith.fixedpoint.pipeline import Block


class SpectraSettings(BlockSpec):
    block_name = "spectra"
    rank = 40
    needs = ("scene",)

    time_constant_s: float = Field(default=8, ge=1, le=30, strict=True)

    def build(self, context: BlockContext) -> Block:
        full_scale_db_spl = context.audio_settings.input_full_scale_db_spl
        scene = context.block("scene")
        return spectra_block(context.front, scene, self.time_constant_s, full_scale_db_spl)
