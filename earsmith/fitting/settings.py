"""The design's [agc] table, and how it becomes the block's parameters."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import BeforeValidator, Discriminator, Field, PrivateAttr, Tag, model_validator

from earsmith.documents import Section, lower_case_keys, unknown
from earsmith.fitting.acoustics import on_log_frequency, speech_level_db_spl
from earsmith.fitting.audiogram import Audiogram
from earsmith.fitting.prescription import Prescription, prescribe
from earsmith.fitting.readers.cells import keyed_by_frequency
from earsmith.fixedpoint.blocks import agc
from earsmith.fixedpoint.blocks.auditory_scale import KNOTS, KNOTS_HZ, band_edges_hz
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.pipeline import Block, Pipeline
from earsmith.fixedpoint.stages.program import KEEP, YIELD

MAX_PROGRAMS = 64
_LEAST_OUTPUT_DBFS = -50  # a ceiling of 146; any lower leaves the audio too few bits
_OWN_KEYS = {
    "two-source": set(),
    "multiband": {"attack_ms", "release_ms"},
    "dual-front-end": {"threshold_db_spl", "ratio"},
}


def _in_hz(curve: dict[Any, Any]) -> dict[float, Any]:
    try:
        return keyed_by_frequency(curve)
    except EarsmithError as error:
        raise ValueError(str(error)) from None


_as_text = BeforeValidator(  # TOML makes a number of person = 42, and a date of date = 2024-03-15
    lambda value: str(value) if isinstance(value, int | datetime.date) else value
)
_loosely = BeforeValidator(
    lambda name: re.sub(r"[ _]", "-", name.lower()) if isinstance(name, str) else name
)
_any_case = BeforeValidator(lambda table: lower_case_keys(table, "label"))
Offset: TypeAlias = Annotated[float, Field(ge=-24, le=24, strict=True)]
Step: TypeAlias = Annotated[float, Field(ge=-12, le=12, strict=True)]
Curve: TypeAlias = Annotated[dict[float, Offset], Field(min_length=1), BeforeValidator(_in_hz)]
ProgramSetting: TypeAlias = Annotated[
    Annotated[Offset, Tag("dB")]
    | Annotated[Curve, Tag("Hz")]
    | Annotated[Literal["automatic"], _loosely, Tag("word")],
    Discriminator(lambda value: {dict: "Hz", str: "word"}.get(type(value), "dB")),
]


@dataclass(frozen=True)
class Fitting:
    """What one listener needs. The ceiling is the design's, or their discomfort level if lower."""

    audiogram: Audiogram | None
    prescription: Prescription
    max_output_db_spl: float


class AgcSettings(Section):
    audiogram: str | None = None
    ear: Annotated[Literal["left", "right"] | None, _loosely] = None
    person: Annotated[str | None, _as_text] = None
    date: Annotated[str | None, _as_text] = None
    rule: str = "camfit"
    gain_table: str | None = None
    max_output_db_spl: float = Field(default=105, ge=60, le=140)
    algorithm: Annotated[Literal["two-source", "multiband", "dual-front-end"], _loosely] = (
        "two-source"
    )
    attack_ms: float = Field(default=5, ge=0.1, le=500)
    release_ms: float = Field(default=50, ge=10, le=5000)
    threshold_db_spl: float = Field(default=63, ge=30, le=100)
    ratio: float = Field(default=30, ge=1)
    programs: Annotated[dict[str, ProgramSetting], _any_case] = Field(
        default_factory=dict, max_length=MAX_PROGRAMS
    )
    volume: Annotated[dict[str, Step], _any_case] = Field(default_factory=dict)
    _audiogram: Audiogram | None = PrivateAttr(default=None)

    @model_validator(mode="after")
    def _check_keys_apply(self) -> Self:
        if self.audiogram is None and self.gain_table is None:
            raise ValueError('name an audiogram, such as "N3" or a file, or a gain_table')
        if self.gain_table is not None and "rule" in self.model_fields_set:
            raise ValueError("a gain_table takes the place of a rule; remove one of them")
        for algorithm, keys in _OWN_KEYS.items():
            if algorithm != self.algorithm and (stray := keys & self.model_fields_set):
                raise ValueError(f'{min(stray)} has no effect unless algorithm = "{algorithm}"')
        return self

    def holding(self, audiogram: Audiogram | None) -> Self:
        """A copy, whose own copies too use `audiogram` and do not read the file that it names."""
        copy = self.model_copy()
        copy._audiogram = audiogram
        return copy

    def load_audiogram(self, folder: Path) -> Audiogram | None:
        if self._audiogram or self.audiogram is None:
            return self._audiogram
        return Audiogram.load(self.audiogram, self.ear, folder, person=self.person, date=self.date)

    def fitting(self, folder: Path) -> Fitting:
        audiogram = self.load_audiogram(folder)
        if self.gain_table is not None:
            ear = audiogram.ear if audiogram and audiogram.ear else self.ear
            path = folder / self.gain_table
            prescription = Prescription.from_table(path, ear, self.person, self.date)
        else:
            assert audiogram
            prescription = prescribe(audiogram, self.rule)
        discomfort = audiogram.discomfort_db_spl() if audiogram else None
        ceiling = min(self.max_output_db_spl, np.inf if discomfort is None else discomfort)
        return Fitting(audiogram, prescription, ceiling)

    def parameters(
        self,
        fitting: Fitting,
        front: Pipeline,
        blocks: Sequence[Block],
        input_full_scale_db_spl: float,
        output_full_scale_db_spl: float,
    ) -> agc.AgcParameters:
        """`blocks` may select programs; a later one overrules an earlier one."""
        if fitting.max_output_db_spl < output_full_scale_db_spl + _LEAST_OUTPUT_DBFS:
            lowered = fitting.max_output_db_spl < self.max_output_db_spl
            raise EarsmithError(
                f"{'the discomfort level' if lowered else 'a ceiling'} of "
                f"{fitting.max_output_db_spl:g} dB SPL is more than "
                f"{-_LEAST_OUTPUT_DBFS} dB under the output's full scale, which leaves the audio "
                "too few bits; use a receiver with a lower output_full_scale_db_spl"
            )
        compressors: dict[str, agc.Compressor] = {
            "two-source": agc.TwoSourceAgc(),
            "multiband": agc.Multiband(self.attack_ms / 1000, self.release_ms / 1000),
            "dual-front-end": agc.DualFrontEndAgc(self.threshold_db_spl, self.ratio),
        }
        edges_hz = band_edges_hz(front)
        curves = [_at_knots(program) for program in self._curves().values()]
        return agc.AgcParameters(
            fitting.prescription.gain_db,
            speech_level_db_spl(edges_hz[:-1], edges_hz[1:], agc.NORMAL_DB_SPL),
            compressors[self.algorithm],
            input_full_scale_db_spl,
            output_full_scale_db_spl,
            fitting.max_output_db_spl,
            np.reshape(curves, (-1, KNOTS)),
            self._selectors(blocks),
        )

    def _curves(self) -> dict[str, float | dict[float, float]]:
        """The programs that have offsets, in the order of their numbers."""
        return {label: p for label, p in sorted(self.programs.items()) if not isinstance(p, str)}

    def _selectors(self, blocks: Sequence[Block]) -> list[agc.Selector]:
        classifiers = {block: block.classifier for block in blocks if block.classifier}
        labels = {block: [each.lower() for each in c.labels] for block, c in classifiers.items()}
        known = [label for own in labels.values() for label in own]
        for label in (*self.programs, *self.volume):
            if not known:
                raise EarsmithError(f"agc: no block can report {label!r}; add one, such as [scene]")
            if label not in known:
                raise EarsmithError(f"agc: {unknown('label', label, known)}")
        numbers = dict.fromkeys(self.programs, YIELD)
        numbers |= {label: number for number, label in enumerate(self._curves(), 1)}
        selectors = []
        for block, own in labels.items():
            # A scene lasts, and comes back by itself; a word is said once, and on purpose.
            lasts = classifiers[block].scores_q8 is not None
            if lasts and (stepping := self.volume.keys() & own):
                raise EarsmithError(
                    f"agc.volume: each return of {min(stepping)!r} would step the volume again; "
                    "give it an offset under [agc.programs] instead"
                )
            if (self.programs | self.volume).keys() & own:
                otherwise = YIELD if lasts else KEEP
                actions = [(numbers.get(each, otherwise), self.volume.get(each, 0)) for each in own]
                selectors.append(agc.Selector(block, actions))
        return selectors


def _at_knots(offsets_db: float | dict[float, float]) -> np.ndarray:
    if isinstance(offsets_db, dict):
        return on_log_frequency(KNOTS_HZ, offsets_db)
    return np.full(KNOTS, offsets_db)
