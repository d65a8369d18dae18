"""Scene model files. Each `kind` is a subclass of `SceneModel`, in a module of its own."""

from earsmith.scene_model.base import SceneModel
from earsmith.scene_model.gaps import GapsModel
from earsmith.scene_model.hmm import HmmModel
from earsmith.scene_model.mlp import MlpModel
from earsmith.scene_model.telephone import TelephoneModel

KINDS: dict[str, type[SceneModel]] = {
    "gaps": GapsModel,
    "hmm": HmmModel,
    "mlp": MlpModel,
    "telephone": TelephoneModel,
}

__all__ = ["KINDS", "SceneModel"]
