"""Earsmith: fixed-point hearing-aid firmware, proven bit-exact and measured on the target.

Names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from earsmith.analysis.behaviour import analyze as analyze
    from earsmith.analysis.box import measure as measure
    from earsmith.analysis.review import report as report
    from earsmith.analysis.timeline import timeline as timeline
    from earsmith.audio import read_audio as read_audio
    from earsmith.auditory.cochleogram import cochleograms as cochleograms
    from earsmith.auditory.comparison import compare_listeners as compare_listeners
    from earsmith.auditory.ear import Ear as Ear
    from earsmith.auditory.recogniser import Recogniser as Recogniser
    from earsmith.auditory.table import phone_table as phone_table
    from earsmith.auditory.training import train_recogniser as train_recogniser
    from earsmith.checks import SYNTHETIC_CLIP as SYNTHETIC_CLIP
    from earsmith.checks import budget as budget
    from earsmith.checks import verify as verify
    from earsmith.checks import verify_dump as verify_dump
    from earsmith.codegen.engines import open_engine as open_engine
    from earsmith.dataset import Dataset as Dataset
    from earsmith.design import Design as Design
    from earsmith.design import init as init
    from earsmith.emulate import run as run
    from earsmith.enrolment.enroll import enroll as enroll
    from earsmith.evaluation.feature_study import study_features as study_features
    from earsmith.evaluation.keyword import evaluate_keyword as evaluate_keyword
    from earsmith.evaluation.scene import evaluate_scene as evaluate_scene
    from earsmith.evaluation.telephone import evaluate_telephone as evaluate_telephone
    from earsmith.export import generate as generate
    from earsmith.fitting.audiogram import Audiogram as Audiogram
    from earsmith.fitting.fit import fit as fit
    from earsmith.fitting.migration import convert_fitting as convert_fitting
    from earsmith.fixedpoint.errors import EarsmithError as EarsmithError
    from earsmith.keyword_model import KeywordModel as KeywordModel
    from earsmith.scene_model import SceneModel as SceneModel
    from earsmith.spectra import read_spectra as read_spectra
    from earsmith.training.scene import train_scene as train_scene
    from earsmith.training.telephone import train_telephone as train_telephone

_HOMES = {
    "SYNTHETIC_CLIP": "checks",
    "Audiogram": "fitting.audiogram",
    "Dataset": "dataset",
    "Design": "design",
    "Ear": "auditory.ear",
    "EarsmithError": "fixedpoint.errors",
    "KeywordModel": "keyword_model",
    "Recogniser": "auditory.recogniser",
    "SceneModel": "scene_model",
    "analyze": "analysis.behaviour",
    "budget": "checks",
    "cochleograms": "auditory.cochleogram",
    "compare_listeners": "auditory.comparison",
    "convert_fitting": "fitting.migration",
    "enroll": "enrolment.enroll",
    "evaluate_keyword": "evaluation.keyword",
    "evaluate_scene": "evaluation.scene",
    "evaluate_telephone": "evaluation.telephone",
    "fit": "fitting.fit",
    "generate": "export",
    "init": "design",
    "measure": "analysis.box",
    "open_engine": "codegen.engines",
    "phone_table": "auditory.table",
    "read_audio": "audio",
    "read_spectra": "spectra",
    "report": "analysis.review",
    "run": "emulate",
    "study_features": "evaluation.feature_study",
    "timeline": "analysis.timeline",
    "train_recogniser": "auditory.training",
    "train_scene": "training.scene",
    "train_telephone": "training.telephone",
    "verify": "checks",
    "verify_dump": "checks",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'earsmith' has no attribute {name!r}")
    return getattr(import_module(f"earsmith.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
