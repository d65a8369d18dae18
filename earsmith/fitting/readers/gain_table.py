"""A table of insertion gains by frequency, for speech at three levels."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from earsmith.files import StrPath
from earsmith.fitting.acoustics import on_log_frequency
from earsmith.fitting.readers.cells import NUMBER, decibels
from earsmith.fitting.readers.source import Source
from earsmith.fitting.readers.table import MIN_FREQUENCIES, Reading, by_frequency, read_table
from earsmith.fixedpoint.errors import EarsmithError

TABLE_LEVELS_DB_SPL = (50, 65, 80)
LOWEST_GAIN_DB = -40
HIGHEST_GAIN_DB = 100


@dataclass(frozen=True)
class GainTable:
    gains_db: dict[int, dict[float, float]]  # by the level of speech, then by frequency
    source: Source

    def lines(self) -> list[str]:
        return self.source.lines()

    def to_json(self) -> dict[str, Any]:
        return self.source.to_json()


def read_gain_table(
    path: StrPath, ear: str | None = None, person: str | None = None, date: str | None = None
) -> GainTable:
    gains = _gains_by_level(path)
    curves = [by_frequency(values) for values in gains.values()]
    for level, curve in zip(gains, curves, strict=True):
        if len(curve) < MIN_FREQUENCIES:
            raise EarsmithError(
                f"{path} has gains for {level} dB SPL at too few frequencies ({len(curve)}); "
                f"give at least {MIN_FREQUENCIES} under each of the headings 50, 65 and 80"
            )
    _refuse_falling_output(gains, curves)
    return GainTable(dict(zip(gains, curves, strict=True)), Source())


def _gains_by_level(path: StrPath) -> dict[int, list[tuple[Reading, float]]]:
    gains: dict[int, list[tuple[Reading, float]]] = {level: [] for level in TABLE_LEVELS_DB_SPL}
    for reading in read_table(path).readings:
        numbers = re.findall(NUMBER, " ".join(reading.headings), re.I)
        levels = [level for level in gains if level in map(decibels, numbers)]
        gain_db = decibels(reading.text)
        if not levels and gain_db is None:
            continue
        if len(levels) != 1:
            raise reading.fault(
                "is not for speech at one of 50, 65 and 80 dB SPL",
                "head the gains with those levels, and delete other values",
            )
        if gain_db is None:
            raise reading.fault("is not a gain", "give a number in dB, or an empty cell")
        if not LOWEST_GAIN_DB <= gain_db <= HIGHEST_GAIN_DB:
            raise reading.fault(
                f"is outside {LOWEST_GAIN_DB} to {HIGHEST_GAIN_DB} dB",
                "give insertion gains, not output levels",
            )
        gains[levels[0]].append((reading, gain_db))
    return gains


def _refuse_falling_output(
    gains: dict[int, list[tuple[Reading, float]]], curves: list[dict[float, float]]
) -> None:
    for (soft, soft_gains), (loud, loud_gains) in pairwise(zip(gains, curves, strict=True)):
        for reading, _ in gains[loud] + gains[soft]:
            hz = reading.frequency_hz
            drop_db = float(on_log_frequency(hz, soft_gains) - on_log_frequency(hz, loud_gains))
            if round(drop_db, 6) > loud - soft:
                raise reading.fault(
                    f"makes speech at {loud} dB SPL come out softer than at {soft}",
                    f"keep the gain within {loud - soft} dB from one level to the next",
                )
