"""The model file of the two-layer MLP."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from earsmith.blocks.scene.models.base import Row, SceneModel, SettleS, Switching
from earsmith.fixedpoint.blocks.mlp import LABELS, MlpParameters, Network, mlp_block
from earsmith.fixedpoint.pipeline import Block, Pipeline
from earsmith.io.documents import Section
from earsmith.io.model_file import require_shape

MAX_NEURONS = 64


class NetworkTables(Section):
    hidden: list[Row] = Field(min_length=1, max_length=MAX_NEURONS)
    output: Row

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        require_shape("hidden", self.hidden, len(self.hidden), 3)
        if len(self.output) != len(self.hidden) + 1:
            raise ValueError("output must be a weight for each row of hidden, and then a bias")
        return self

    def network(self) -> Network:
        return Network(np.array(self.hidden), np.array(self.output))


class MlpModel(Switching, SceneModel):
    """See docs/mlp.md for the meaning of each key."""

    kind: Literal["mlp"] = "mlp"
    speech: NetworkTables
    noisy: NetworkTables
    time_constant_s: float = Field(ge=0.05, le=60)
    settle_s: SettleS = 2.4

    @property
    def labels(self) -> list[str]:
        return list(LABELS)

    def block(self, front: Pipeline, full_scale_db_spl: float) -> Block:
        parameters = MlpParameters(
            speech=self.speech.network(),
            noisy=self.noisy.network(),
            time_constant_s=self.time_constant_s,
            **self.switching,
        )
        return mlp_block(front, parameters, full_scale_db_spl)
