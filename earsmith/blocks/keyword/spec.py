"""The design's [keyword] table."""

from pathlib import Path

from pydantic import Field, InstanceOf, PrivateAttr

from earsmith.blocks.keyword.model import KeywordModel, open_keywords
from earsmith.design import BlockContext, BlockSpec
from earsmith.fixedpoint.blocks.keyword import keyword_block
from earsmith.fixedpoint.pipeline import Block

MAX_KEYWORDS = 16


class KeywordSettings(BlockSpec):
    block_name = "keyword"
    rank = 30

    models: list[str | InstanceOf[KeywordModel]] = Field(min_length=1, max_length=MAX_KEYWORDS)
    twice: bool = False
    min_level_db_spl: float | None = Field(default=None, ge=30, le=120)
    _opened: list[KeywordModel] = PrivateAttr(default_factory=list)

    def open(self, folder: Path) -> list[KeywordModel]:
        """The models, which are read only once."""
        self._opened = self._opened or open_keywords(self.models, folder)
        return self._opened

    def build(self, context: BlockContext) -> Block:
        models, least_db_spl = self.open(context.folder), self.min_level_db_spl
        for model in models:
            model.require_front_end(context.clock.sample_rate_hz)
        full_scale_db_spl = context.audio_settings.input_full_scale_db_spl
        return keyword_block(
            context.front,
            [model.keyword() for model in models],
            twice=self.twice,
            min_level_db_fs=None if least_db_spl is None else least_db_spl - full_scale_db_spl,
        )

    def files(self) -> list[str]:
        return [model for model in self.models if isinstance(model, str)]
