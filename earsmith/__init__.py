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
    from earsmith.audiology.audiogram import Audiogram as Audiogram
    from earsmith.auditory.cochleogram import cochleograms as cochleograms
    from earsmith.auditory.comparison import compare_listeners as compare_listeners
    from earsmith.auditory.ear import Ear as Ear
    from earsmith.auditory.recogniser import Recogniser as Recogniser
    from earsmith.auditory.table import phone_table as phone_table
    from earsmith.auditory.training import train_recogniser as train_recogniser
    from earsmith.blocks.agc.fit import fit as fit
    from earsmith.blocks.agc.migration import convert_fitting as convert_fitting
    from earsmith.blocks.keyword.enrolment.enroll import enroll as enroll
    from earsmith.blocks.keyword.evaluation.evaluate import evaluate_keyword as evaluate_keyword
    from earsmith.blocks.keyword.model import KeywordModel as KeywordModel
    from earsmith.blocks.scene.evaluation.evaluate import evaluate_scene as evaluate_scene
    from earsmith.blocks.scene.feature_study import study_features as study_features
    from earsmith.blocks.scene.models import SceneModel as SceneModel
    from earsmith.blocks.scene.training.train import train_scene as train_scene
    from earsmith.blocks.spectra.estimates import read_spectra as read_spectra
    from earsmith.blocks.telephone.evaluation import evaluate_telephone as evaluate_telephone
    from earsmith.blocks.telephone.training import train_telephone as train_telephone
    from earsmith.codegen.engines import open_engine as open_engine
    from earsmith.design import BlockContext as BlockContext
    from earsmith.design import BlockSpec as BlockSpec
    from earsmith.design import Design as Design
    from earsmith.design import Place as Place
    from earsmith.design import init as init
    from earsmith.firmware.budget import budget as budget
    from earsmith.firmware.generate import generate as generate
    from earsmith.firmware.run import run as run
    from earsmith.firmware.verify import verify as verify
    from earsmith.firmware.verify import verify_dump as verify_dump
    from earsmith.fixedpoint.errors import EarsmithError as EarsmithError
    from earsmith.fixedpoint.jit import kernel as kernel
    from earsmith.fixedpoint.pipeline import Block as Block
    from earsmith.fixedpoint.pipeline import Classifier as Classifier
    from earsmith.fixedpoint.stage import Readout as Readout
    from earsmith.fixedpoint.stage import Schedule as Schedule
    from earsmith.fixedpoint.stage import Stage as Stage
    from earsmith.recordings.audio import read_audio as read_audio
    from earsmith.recordings.clip import SYNTHETIC_CLIP as SYNTHETIC_CLIP
    from earsmith.recordings.dataset import Dataset as Dataset

_HOMES = {
    "Audiogram": "audiology.audiogram",
    "Block": "fixedpoint.pipeline",
    "BlockContext": "design",
    "BlockSpec": "design",
    "Classifier": "fixedpoint.pipeline",
    "Dataset": "recordings.dataset",
    "Design": "design",
    "Ear": "auditory.ear",
    "EarsmithError": "fixedpoint.errors",
    "KeywordModel": "blocks.keyword.model",
    "Place": "design",
    "Readout": "fixedpoint.stage",
    "Recogniser": "auditory.recogniser",
    "SYNTHETIC_CLIP": "recordings.clip",
    "SceneModel": "blocks.scene.models",
    "Schedule": "fixedpoint.stage",
    "Stage": "fixedpoint.stage",
    "analyze": "analysis.behaviour",
    "budget": "firmware.budget",
    "cochleograms": "auditory.cochleogram",
    "compare_listeners": "auditory.comparison",
    "convert_fitting": "blocks.agc.migration",
    "enroll": "blocks.keyword.enrolment.enroll",
    "evaluate_keyword": "blocks.keyword.evaluation.evaluate",
    "evaluate_scene": "blocks.scene.evaluation.evaluate",
    "evaluate_telephone": "blocks.telephone.evaluation",
    "fit": "blocks.agc.fit",
    "generate": "firmware.generate",
    "init": "design",
    "kernel": "fixedpoint.jit",
    "measure": "analysis.box",
    "open_engine": "codegen.engines",
    "phone_table": "auditory.table",
    "read_audio": "recordings.audio",
    "read_spectra": "blocks.spectra.estimates",
    "report": "analysis.review",
    "run": "firmware.run",
    "study_features": "blocks.scene.feature_study",
    "timeline": "analysis.timeline",
    "train_recogniser": "auditory.training",
    "train_scene": "blocks.scene.training.train",
    "train_telephone": "blocks.telephone.training",
    "verify": "firmware.verify",
    "verify_dump": "firmware.verify",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'earsmith' has no attribute {name!r}")
    return getattr(import_module(f"earsmith.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
