"""The gain that a listener should get: from a rule and an audiogram, or from a table of gains."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from earsmith.audiology.acoustics import on_log_frequency
from earsmith.audiology.acoustics import speech_level_db_spl as speech_level_db_spl
from earsmith.audiology.audiogram import Audiogram
from earsmith.audiology.readers.gain_table import GainTable, read_gain_table
from earsmith.blocks.agc.rules import RULES, between_levels
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import FloatArray
from earsmith.io.documents import unknown
from earsmith.io.files import StrPath


@dataclass(frozen=True)
class Prescription:
    """Insertion gain by frequency and by the overall level of speech."""

    name: str
    _gain_db: Callable[[FloatArray, FloatArray], FloatArray] = field(repr=False)
    table: GainTable | None = field(default=None, repr=False, compare=False)

    def gain_db(self, frequencies_hz: ArrayLike, speech_db_spl: ArrayLike) -> FloatArray:
        """The gain for speech of this overall level. The two arguments broadcast."""
        hz, level = np.broadcast_arrays(
            np.asarray(frequencies_hz, float), np.asarray(speech_db_spl, float)
        )
        return np.asarray(self._gain_db(hz, level))

    @classmethod
    def from_table(
        cls,
        path: StrPath,
        ear: str | None = None,
        person: str | None = None,
        date: str | None = None,
    ) -> Self:
        """Read a table of gains by frequency for speech at 50, 65 and 80 dB SPL."""
        table = read_gain_table(path, ear, person, date)
        return cls("gain table", partial(_table_gain_db, table), table)


def prescribe(audiogram: Audiogram, rule: str) -> Prescription:
    """Apply one of `RULES`, named in any case and with or without its hyphen."""
    for name in RULES:
        if name.replace("-", "") == re.sub(r"[\W_]", "", rule.lower()):
            return Prescription(name, partial(_rule_gain_db, name, audiogram))
    if re.match(r"\s*(nal\W*nl|dsl|cam\W*2)", rule, re.I):
        raise EarsmithError(
            f"the rule {rule!r} is licensed and not included; give its targets as a gain table"
        )
    raise EarsmithError(unknown("rule", rule, list(RULES)))


def _rule_gain_db(
    rule: str, audiogram: Audiogram, hz: FloatArray, speech_db_spl: FloatArray
) -> FloatArray:
    return np.maximum(RULES[rule](audiogram, hz, speech_db_spl), 0)


def _table_gain_db(table: GainTable, hz: FloatArray, speech_db_spl: FloatArray) -> FloatArray:
    gains_db = [on_log_frequency(hz, curve) for curve in table.gains_db.values()]
    return between_levels(speech_db_spl, tuple(table.gains_db), gains_db)
