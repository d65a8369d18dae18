"""The three compressors. Each turns band levels into a change of the gain at the knots."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from earsmith.fixedpoint.blocks import auditory_scale as scale
from earsmith.fixedpoint.blocks.frontend import level_q8
from earsmith.fixedpoint.formats import DB_PER_LOG2, FloatArray, smoothing_q15
from earsmith.fixedpoint.pipeline import Pipeline
from earsmith.fixedpoint.stage import Field, Schedule, Stage
from earsmith.fixedpoint.stages.channels import Channels
from earsmith.fixedpoint.stages.dense import Dense
from earsmith.fixedpoint.stages.dual_front_end import DualFrontEnd
from earsmith.fixedpoint.stages.envelope import Envelope
from earsmith.fixedpoint.stages.gain_law import GainLaw
from earsmith.fixedpoint.stages.two_source import Margins, TwoSource

SOFT_DB_SPL, NORMAL_DB_SPL, LOUD_DB_SPL = 50, 65, 80  # of speech

GainRule: TypeAlias = Callable[[ArrayLike, ArrayLike], FloatArray]  # (Hz, speech dB SPL) to dB

# No detector settles at the long-term level of speech; these are how much more each one reads.
# They were fitted to the training talkers and to the synthetic speech that `fit` plays.
TWO_SOURCE_BIAS_DB = (5.5, 2.5, 0.5, 0.0, -1.7, -1.5, -3.3, -6.2)  # by channel
MULTIBAND_CHANNEL_BIAS_DB = (-2.1, 1.0, 3.1, 3.2, 0.4, -2.5, -2.9, 2.6)
DUAL_BIAS_DB = 2.5
DUAL_SIBILANTS_DB = (0, 0, 0, 0, 0, 0, 0, 7)  # by knot: they are soft overall, but loud there
MULTIBAND_ATTACKS_S, MULTIBAND_RELEASES_S = (0.001, 0.005, 0.02, 0.1, 0.5), (0.02, 0.05, 0.2, 1, 5)
MULTIBAND_BIAS_DB = (  # on top of the channel's, with a row per attack time
    (9, 10, 11, 12, 14),
    (8, 9, 10, 11, 13),
    (2, 3, 5, 8, 11),
    (-13, -11, -7, -1, 5),
    (-28, -26, -21, -12, -3),
)
KNEE_DB_SPL = 20  # the gain stops rising below a knee
MULTIBAND_KNEE_DB_SPL = 45  # higher, or an empty channel would fill with amplified noise
DUAL_THRESHOLD_DB_SPL = 45  # its detectors follow the 60 dB above this
START_LEVELS_DB_SPL = (50, 60, 70)  # of the average, high-gain and low-gain states
MARGINS_DB = Margins(transient=20, source=3, spread=7, faint=12)


@dataclass(frozen=True)
class Hearing:
    """What a compressor is set up from."""

    gain_db: GainRule
    speech_dbfs: FloatArray  # in each band, for speech at NORMAL_DB_SPL
    schedule: Schedule

    def channels(self, front: Pipeline, bias_db: ArrayLike) -> Channels:
        references_q8 = [level_q8(level) for level in self.speech_dbfs + np.repeat(bias_db, 2)]
        return Channels("agc_channels", self.schedule, front.levels, np.array(references_q8))

    def law(self, excess_q8: Field, knee_db_spl: int) -> GainLaw:
        """Lines through the gains for soft, normal and loud speech, level below the knee."""
        ends = np.array([SOFT_DB_SPL, LOUD_DB_SPL])
        slopes = self._changes_db(ends) / (ends - NORMAL_DB_SPL)
        changes_db = self._changes_db(np.arange(knee_db_spl, 125, 5))
        bounds_db = np.column_stack([changes_db.min(axis=1), changes_db.max(axis=1)])
        return GainLaw("agc_law", self.schedule, excess_q8, slopes.clip(-1, 1), bounds_db)

    def _changes_db(self, speech_db_spl: ArrayLike) -> FloatArray:
        """Each knot's gain at each level, less its gain for normal speech."""
        hz = scale.KNOTS_HZ[:, None]
        return self.gain_db(hz, speech_db_spl) - self.gain_db(hz, NORMAL_DB_SPL)


@dataclass(frozen=True)
class TwoSourceAgc:
    def stages(self, front: Pipeline, hearing: Hearing) -> list[Stage]:
        channels, when = hearing.channels(front, TWO_SOURCE_BIAS_DB), hearing.schedule
        # A shape is a gain that undoes a level. Gains are log2 of amplitude, and levels of power.
        spread = -2 * scale.shapes()
        projection = np.linalg.pinv(spread).astype(float)
        target = Dense("agc_target", when, channels.excess_q8, projection)
        starts_db = np.outer(NORMAL_DB_SPL - np.array(START_LEVELS_DB_SPL), np.eye(scale.SHAPES)[0])
        states = TwoSource("agc_states", when, target.value, starts_db, MARGINS_DB)
        knots = Dense("agc_knots", when, states.shape_q8, spread, fraction_bits=13)
        return [channels, target, states, knots, hearing.law(knots.value, KNEE_DB_SPL)]


@dataclass(frozen=True)
class Multiband:
    attack_s: float
    release_s: float

    @property
    def bias_db(self) -> float:
        releases, attacks = np.log(MULTIBAND_RELEASES_S), np.log(MULTIBAND_ATTACKS_S)
        by_attack = [np.interp(np.log(self.release_s), releases, row) for row in MULTIBAND_BIAS_DB]
        return float(np.interp(np.log(self.attack_s), attacks, by_attack))

    def stages(self, front: Pipeline, hearing: Hearing) -> list[Stage]:
        channels = hearing.channels(front, np.add(MULTIBAND_CHANNEL_BIAS_DB, self.bias_db))
        when = hearing.schedule
        rates_q15 = smoothing_q15(when.period * front.tick_s, [self.attack_s, self.release_s])
        envelope = Envelope("agc_envelope", when, channels.excess_q8, rates_q15, 0)
        return [channels, envelope, hearing.law(envelope.value_q8, MULTIBAND_KNEE_DB_SPL)]


@dataclass(frozen=True)
class DualFrontEndAgc:
    """One level for all knots. It drives the prescription, unless there is a law of its own."""

    full_scale_db_spl: float  # of speech, as the microphone passes it on
    own_law: tuple[float, float] | None = None  # a threshold in dB SPL, and the ratio above it

    def stages(self, front: Pipeline, hearing: Hearing) -> list[Stage]:
        # At an infinite ratio the detectors give the gain that undoes the level.
        threshold_db_spl, ratio = self.own_law or (DUAL_THRESHOLD_DB_SPL, np.inf)
        rest_db = NORMAL_DB_SPL + (0 if self.own_law else DUAL_BIAS_DB) - threshold_db_spl
        law = level_q8(threshold_db_spl - self.full_scale_db_spl), ratio, rest_db
        silence_q8 = level_q8(-self.full_scale_db_spl)  # the band level of 0 dB SPL
        when, step_s = hearing.schedule, hearing.schedule.period * front.tick_s
        detectors = DualFrontEnd("agc_detectors", when, front.levels, step_s, *law, silence_q8)
        as_levels = np.full((scale.KNOTS, 1), -2.0)
        added_q8 = None if self.own_law else np.divide(DUAL_SIBILANTS_DB, DB_PER_LOG2 / 256)
        knots = Dense("agc_knots", when, detectors.change_q8, as_levels, added_q8, 14)
        if self.own_law:  # The gain law then only turns those levels back into the same gain.
            hearing = replace(
                hearing, gain_db=lambda hz, level: np.subtract(np.zeros_like(hz), level)
            )
        return [detectors, knots, hearing.law(knots.value, KNEE_DB_SPL)]


Compressor: TypeAlias = TwoSourceAgc | Multiband | DualFrontEndAgc
