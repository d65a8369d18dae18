"""Scene model files. Each `kind` is a subclass of `SceneModel`, in a module of its own."""

from earsmith.blocks.scene.models.base import SceneModel
from earsmith.blocks.scene.models.gaps import GapsModel
from earsmith.blocks.scene.models.hmm import HmmModel
from earsmith.blocks.scene.models.mlp import MlpModel
from earsmith.blocks.telephone.model import TelephoneModel

KINDS: dict[str, type[SceneModel]] = {
    "gaps": GapsModel,
    "hmm": HmmModel,
    "mlp": MlpModel,
    "telephone": TelephoneModel,
}

__all__ = ["KINDS", "SceneModel"]
