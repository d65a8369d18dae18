"""The design file: which blocks there are, their settings, and the budgets they must keep."""

import os
import tomllib
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeAlias

from pydantic import (
    BeforeValidator,
    Field,
    InstanceOf,
    field_validator,
    model_validator,
)

from earsmith.audiology.audiogram import Audiogram
from earsmith.audiology.transducers import Transducers
from earsmith.blocks.agc.spec import AgcSettings, Fitting
from earsmith.blocks.keyword.model import KeywordModel, open_keywords
from earsmith.blocks.scene.models import SceneModel
from earsmith.blocks.spectra.spec import SpectraSettings
from earsmith.codegen.budget import TOTAL
from earsmith.codegen.engines import TARGETS
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.prefix import check_prefix
from earsmith.codegen.toolchain import Toolchain
from earsmith.design.acoustic_settings import AcousticLimits, AudioSettings, Limit
from earsmith.fixedpoint.blocks.agc import agc_block
from earsmith.fixedpoint.blocks.compressors import EVERY_TICK
from earsmith.fixedpoint.blocks.frontend import FRAME, frontend
from earsmith.fixedpoint.blocks.keyword import keyword_block
from earsmith.fixedpoint.blocks.spectra import spectra_block
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.pipeline import Block, Pipeline
from earsmith.io.documents import Section, check, known_keys
from earsmith.io.files import StrPath, read_text, write_text
from earsmith.io.notes import log

FILE_NAME = "earsmith.toml"
BLOCKS = ("scene", "spectra", "telephone", "keyword", "agc")
MAX_KEYWORDS = 16
_SHIPPED = Path(__file__).parents[1] / "data" / FILE_NAME


class SceneSettings(Section):
    model: str = "default"


class KeywordSettings(Section):
    models: list[str | InstanceOf[KeywordModel]] = Field(min_length=1, max_length=MAX_KEYWORDS)
    twice: bool = False
    min_level_db_spl: float | None = Field(default=None, ge=30, le=120)


class Limits(Section):
    mips: Limit = None
    mips_worst_frame: Limit = None
    words: Limit = None
    data_words: Limit = None


LimitsByBlock: TypeAlias = Annotated[
    dict[str, Limits],
    BeforeValidator(lambda table: known_keys(table, "block", ["frontend", *BLOCKS, TOTAL])),
]


class Settings(Section):
    """The contents of a design file. See docs/design-file.md."""

    prefix: str = "ha"
    audio: AudioSettings = AudioSettings()
    scene: SceneSettings | None = None
    telephone: SceneSettings | None = None
    keyword: KeywordSettings | None = None
    agc: AgcSettings | None = None
    spectra: SpectraSettings | None = None
    limits: AcousticLimits = AcousticLimits()
    budget: Annotated[
        dict[str, LimitsByBlock],
        BeforeValidator(lambda table: known_keys(table, "target", TARGETS)),
    ] = Field(default_factory=dict)

    @field_validator("prefix")
    @classmethod
    def _check_prefix(cls, prefix: str) -> str:
        try:
            return check_prefix(prefix)
        except EarsmithError as error:
            raise ValueError(str(error)) from None

    @model_validator(mode="after")
    def _check_limits_apply(self) -> Self:
        for target, limits in self.budget.items():
            for block in BLOCKS:
                if block in limits and getattr(self, block) is None:
                    raise ValueError(
                        f"[budget.{target}.{block}] limits a block that the design lacks; "
                        f"add [{block}] or remove the limit"
                    )
        if self.limits.given() and not self.agc:
            raise ValueError("[limits] is for a design that amplifies; add [agc] or remove it")
        return self

    @model_validator(mode="after")
    def _check_spectra_have_scenes(self) -> Self:
        if self.spectra and not self.scene:
            raise ValueError("[spectra] keeps its estimates by scene; add [scene]")
        return self


@dataclass(frozen=True)
class Design:
    """A checked design. `path` is the file that it came from, if any."""

    settings: Settings
    folder: Path = field(default_factory=Path.cwd)
    path: Path | None = None

    @classmethod
    def load(cls, design: "DesignSource" = None) -> "Design":
        """From a file or its folder, or a dict of its tables. By default from ./earsmith.toml or,
        if there is none, the shipped design.
        """
        if isinstance(design, Design):
            return design
        if isinstance(design, dict):
            return cls(check(Settings, design, "the design"))
        if design is None:
            design = _default_path()
        path = Path(design, FILE_NAME) if Path(design, FILE_NAME).exists() else Path(design)
        try:
            tables = tomllib.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            raise EarsmithError(f"{path}: not valid TOML: {error}") from None
        return cls(check(Settings, tables, path), path.absolute().parent, path)

    @classmethod
    def shipped(cls) -> "Design":
        return cls.load(_SHIPPED)

    @property
    def is_shipped(self) -> bool:
        return self.path == _SHIPPED

    def __getstate__(self) -> dict[str, Any]:
        """A copy keeps the opened models, and wires them anew: fields are compared by identity."""
        return {k: v for k, v in vars(self).items() if not isinstance(v, Pipeline | Firmware)}

    @property
    def sample_rate_hz(self) -> int:
        """Known without opening the models, which may be yet to train."""
        return self.settings.audio.sample_rate_hz

    @cached_property
    def scene_model(self) -> SceneModel | None:
        return self._model("scene", self.settings.scene)

    @cached_property
    def telephone_model(self) -> SceneModel | None:
        return self._model("telephone", self.settings.telephone)

    def _model(self, block: str, table: SceneSettings | None) -> SceneModel | None:
        if table is None:
            return None
        own_default = block != "scene" and table.model.lower() == "default"
        model = SceneModel.load(block if own_default else table.model, self.folder)
        if model.block_name != block:
            raise EarsmithError(
                f"{table.model} is a model for [{model.block_name}], not [{block}]; move it there"
            )
        return model

    @cached_property
    def keyword_models(self) -> list[KeywordModel]:
        keyword = self.settings.keyword
        return open_keywords(keyword.models, self.folder) if keyword else []

    @cached_property
    def transducers(self) -> Transducers:
        return self.settings.audio.transducers(self.folder)

    @cached_property
    def fitting(self) -> Fitting | None:
        return self.settings.agc.fitting(self.folder) if self.settings.agc else None

    @property
    def audiogram(self) -> Audiogram | None:
        return self.fitting.audiogram if self.fitting else None

    @cached_property
    def pipeline(self) -> Pipeline:
        front = frontend(EVERY_TICK if self.settings.agc else FRAME, self.sample_rate_hz)
        blocks = []
        for model in filter(None, (self.scene_model, self.telephone_model)):
            model.require_front_end(front.sample_rate_hz)
            full_scale = self.settings.audio.input_full_scale_db_spl
            blocks.append(model.block(front, full_scale))
        if self.settings.keyword:
            blocks.append(self._keyword_block(front, self.settings.keyword))
        if spectra := self.settings.spectra:  # The scene block is the first.
            blocks.append(spectra_block(front, blocks[0], spectra.time_constant_s, full_scale))
        if (agc := self.settings.agc) and (fitting := self.fitting):
            parameters = agc.parameters(fitting, front, blocks, self.transducers)
            blocks.append(agc_block(front, parameters))
        return replace(front, blocks=tuple(blocks))

    def _keyword_block(self, front: Pipeline, settings: KeywordSettings) -> Block:
        for model in self.keyword_models:
            model.require_front_end(front.sample_rate_hz)
        least, full_scale = settings.min_level_db_spl, self.settings.audio.input_full_scale_db_spl
        return keyword_block(
            front,
            [model.keyword() for model in self.keyword_models],
            twice=settings.twice,
            min_level_db_fs=None if least is None else least - full_scale,
        )

    @property
    def files(self) -> list[Path]:
        """The user's files that the design rests on, which no output may replace."""
        return self.files_besides(None)

    def files_besides(self, block: str | None) -> list[Path]:
        """The same without one block's models, which training may replace."""
        settings = self.settings.model_copy(update={block: None}) if block else self.settings
        scene, agc = settings.scene, settings.agc
        names = [scene.model if scene else None, *((agc.audiogram, agc.gain_table) if agc else ())]
        names += [settings.telephone.model] if settings.telephone else []
        names += settings.audio.files
        if keyword := settings.keyword:
            names += [model for model in keyword.models if isinstance(model, str)]
        return [path for path in (self.path, *(self.folder / n for n in names if n)) if path]

    def firmware(self, compiler: str | None = None, cflags: str | None = None) -> Firmware:
        if compiler is None and cflags is None:
            return self._firmware
        return replace(self._firmware, toolchain=Toolchain.parse(compiler, cflags))

    @cached_property
    def _firmware(self) -> Firmware:
        """Kept, so that its sources are rendered once."""
        return Firmware(self.pipeline, self.settings.prefix)

    def limits(self, target: str) -> dict[str, dict[str, float]]:
        blocks = self.settings.budget.get(target, {})
        return {name: limits.model_dump(exclude_none=True) for name, limits in blocks.items()}


DesignSource: TypeAlias = Design | StrPath | dict[str, Any] | None


def _default_path() -> Path:
    if os.path.lexists(FILE_NAME):  # A broken link is an error, and no reason to fall back.
        return Path(FILE_NAME)
    fallback = f"there is no {FILE_NAME} here, so the shipped design is used"
    above = (folder / FILE_NAME for folder in Path.cwd().parents)
    if nearest := next(filter(os.path.isfile, above), None):
        log.warning(f"{fallback}, not {os.path.relpath(nearest)}; name that with -d")
    else:
        log.info(f"{fallback}: the scene classifier alone")
    return _SHIPPED


def init(folder: StrPath) -> Path:
    """Write a commented design to start from, and return its path."""
    path = Path(folder, FILE_NAME)
    if path.exists():
        raise EarsmithError(f"{path} exists already; edit it, or name another folder")
    write_text(path, read_text(_SHIPPED))
    return path
