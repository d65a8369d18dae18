"""What every recipe for a scene model is given, and what they all have."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import Field

from earsmith.blocks.scene.models.base import SceneModel
from earsmith.fixedpoint.formats import FloatArray
from earsmith.io.documents import Section
from earsmith.io.progress import Progress
from earsmith.recordings.dataset import Dataset

FloorBits: TypeAlias = Annotated[float, Field(ge=1, le=1000)]
MarginBits: TypeAlias = Annotated[float, Field(ge=0)]


@dataclass(frozen=True)
class Job:
    """The arguments of `train_scene`, with the data and the design opened."""

    dataset: Dataset
    classes: Sequence[str] | None
    as_recorded: bool
    share_alike: bool
    full_scale_db_spl: float
    rate_hz: int
    recipe: str
    seed: int
    progress: Progress | None


class Recipe(Section):
    """The sizes of a model, how it is fitted, and how readily it changes scene."""

    floor_bits: FloorBits  # the furthest that a scene may fall behind the best
    margin_bits: MarginBits  # the lead that another scene needs to take over

    @property
    def switching(self) -> dict[str, Any]:
        """The same two settings, as a model file holds them."""
        return {"switch_probability": 2.0**-self.floor_bits, "margin_bits": self.margin_bits}

    @abstractmethod
    def train(self, job: Job, rng: np.random.Generator) -> SceneModel:
        """A model that has been checked to tell its own training sounds apart."""


def listed(table: FloatArray) -> Any:
    """Nested lists, to five significant digits: more than the firmware's words can hold."""
    return np.vectorize(lambda value: float(f"{value:.5g}"))(table).tolist()
