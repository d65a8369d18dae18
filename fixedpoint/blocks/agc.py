"""The hearing aid: a compressor that sets gains, an FIR redesigned from them, and a limiter.

band levels -> compressor -> gains at 8 knots -> expander -> taps
samples, less their DC offset -----------------------------> FIR -> true-peak limiter -> output
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from earsmith.fixedpoint.blocks import auditory_scale as scale
from earsmith.fixedpoint.blocks.compressors import (
    LOUD_DB_SPL,
    NORMAL_DB_SPL,
    SOFT_DB_SPL,
    Compressor,
    GainRule,
    Hearing,
)
from earsmith.fixedpoint.blocks.frontend import level_q8
from earsmith.fixedpoint.blocks.tap_matrix import FITTED_HZ, tap_matrix
from earsmith.fixedpoint.errors import HeadroomError
from earsmith.fixedpoint.formats import DB_PER_GAIN_Q8, FloatArray, gain_q8
from earsmith.fixedpoint.pipeline import TICK_SAMPLES, Block, Pipeline
from earsmith.fixedpoint.stage import EVERY_TICK, Field, Stage
from earsmith.fixedpoint.stages import fir, limiter
from earsmith.fixedpoint.stages.addition import Addition
from earsmith.fixedpoint.stages.dc_offset import DcOffset
from earsmith.fixedpoint.stages.expander import Expander
from earsmith.fixedpoint.stages.filter_design import FilterDesign
from earsmith.fixedpoint.stages.gain_mix import LEAST_GAIN_Q8, MOST_GAIN_Q8, GainMix
from earsmith.fixedpoint.stages.program import Program
from earsmith.fixedpoint.stages.true_peak import TruePeak

DELAY_SAMPLES = {
    "block": TICK_SAMPLES,
    "look-ahead": fir.LOOK_AHEAD + limiter.DELAY,
    "filter": (fir.TAPS - 1) / 2,
}
_GAINS_DOC = (
    "the gains that the latest tick asked for, as 256 log2 of output over input amplitude, at "
    f"{' '.join(f'{hz:.0f}' for hz in scale.KNOTS_HZ)} Hz. A chip that applies them itself must "
    "limit its own output"
)


@dataclass(frozen=True)
class Selector:
    """What one classifier's labels do, as rows for the `Program` stage with steps in decibels."""

    block: Block
    actions: Sequence[tuple[int, float]]


@dataclass(frozen=True)
class AgcParameters:
    """Gains and levels are those for a flat microphone and receiver: others are allowed for."""

    gain_db: GainRule
    quiet_gain_db: Callable[[FloatArray], FloatArray]  # by Hz: the most that hides the noise
    speech_db_spl: FloatArray  # in each band, for speech at NORMAL_DB_SPL
    floors_db_spl: FloatArray  # in each band, what the microphone's noise stays under
    compressor: Compressor
    input_full_scale_db_spl: float
    output_full_scale_db_spl: float
    programs_db: FloatArray = field(default_factory=lambda: np.empty((0, scale.KNOTS)))
    selectors: Sequence[Selector] = ()  # the last one overrules the others
    transducers: str = ""  # tells their responses from any others; flat ones have none

    @property
    def calibration_db(self) -> float:
        return self.input_full_scale_db_spl - self.output_full_scale_db_spl


def ceiling(max_output_db_spl: float, full_scale_db_spl: float) -> int:
    """The peak of a sine at the level, or the largest sample if that is less."""
    return min(int(32768 * 2**0.5 * 10 ** ((max_output_db_spl - full_scale_db_spl) / 20)), 32767)


def agc_block(
    front: Pipeline, agc: AgcParameters, audio: Field, added_q8: Sequence[Field] = ()
) -> Block:
    """Up to the filter, whose audio must go on to `limiter_stages`. Other blocks may add gains."""
    _require_headroom(agc)
    selectors = _selectors(agc.selectors)
    hearing = Hearing(agc.gain_db, agc.speech_db_spl - agc.input_full_scale_db_spl)
    compressor = agc.compressor.stages(front, hearing)
    for number, added in enumerate(added_q8, 1):
        change_q8 = compressor[-1].outputs[0]
        compressor.append(Addition(f"agc_added_{number}", EVERY_TICK, change_q8, added))
    gains = GainMix(
        "agc_gains",
        EVERY_TICK,
        compressor[-1].outputs[0],
        agc.gain_db(scale.KNOTS_HZ, NORMAL_DB_SPL),
        agc.calibration_db,
        agc.programs_db,
        selectors[-1] if selectors else None,
    )
    expander = _expander(front, agc, gains.gains_q8)
    expander.readout("gains_q8", expander.gains_q8, _GAINS_DOC, interface="gains")
    levels = np.array([[NORMAL_DB_SPL], [SOFT_DB_SPL], [LOUD_DB_SPL]])
    curves_db, knots_db = (agc.gain_db(hz, levels) for hz in (FITTED_HZ, scale.KNOTS_HZ))
    matrix = tap_matrix(curves_db, knots_db, front.sample_rate_hz)
    design = FilterDesign("agc_taps", EVERY_TICK, expander.gains_q8, matrix)
    offset = DcOffset("agc_offset", audio)
    filtered = fir.Fir("agc_filter", audio, offset.value_q6, design.taps, design.shift)
    calibration = agc.input_full_scale_db_spl, agc.output_full_scale_db_spl
    actions = [selector.actions.values.tolist() for selector in selectors]
    return Block(
        "agc",
        (*selectors, *compressor, gains, expander, design, offset, filtered),
        audio=filtered.value,
        gains_q8=expander.gains_q8,
        hash_salt=str([*map(float, calibration), *actions]) + agc.transducers,
        delay_samples=DELAY_SAMPLES["look-ahead"] + DELAY_SAMPLES["filter"],
    )


def limiter_stages(audio: Field, ceiling: int, output: Field) -> list[Stage]:
    detector = TruePeak("agc_true_peak", audio)
    return [detector, limiter.Limiter("agc_limiter", audio, detector.peaks, ceiling, output)]


def _expander(front: Pipeline, agc: AgcParameters, wanted_q8: Field) -> Expander:
    """The filter interpolates changes, so a knot changes enough for all that it reaches.

    None rises above its usual gain, for which the filter's leakage into other frequencies is least.
    """
    room_db = agc.quiet_gain_db(FITTED_HZ) - agc.gain_db(FITTED_HZ, NORMAL_DB_SPL)
    changes_db = [
        room_db[shares > 0.25].min(initial=0) for shares in scale.between_knots(FITTED_HZ).T
    ]
    quiet_db = agc.gain_db(scale.KNOTS_HZ, NORMAL_DB_SPL) + changes_db + agc.calibration_db
    floors_q8 = np.array([level_q8(x) for x in agc.floors_db_spl - agc.input_full_scale_db_spl])
    return Expander("agc_expander", EVERY_TICK, front.levels, wanted_q8, floors_q8, quiet_db)


def _require_headroom(agc: AgcParameters) -> None:
    gains_db = agc.gain_db(scale.KNOTS_HZ, SOFT_DB_SPL) + agc.programs_db.max(axis=0, initial=0)
    least_db = LEAST_GAIN_Q8 * DB_PER_GAIN_Q8 - agc.calibration_db
    if agc.gain_db(scale.KNOTS_HZ, NORMAL_DB_SPL).min() <= least_db + DB_PER_GAIN_Q8:
        raise HeadroomError(
            f"with this calibration the arithmetic gives no less than {least_db:.0f} dB of gain; "
            "bring input_full_scale_db_spl and output_full_scale_db_spl closer together"
        )
    most_db = MOST_GAIN_Q8 * DB_PER_GAIN_Q8 - agc.calibration_db
    if gains_db.max() > most_db:
        needed = np.ceil(agc.output_full_scale_db_spl + gains_db.max() - most_db)
        raise HeadroomError(
            f"soft speech needs {gains_db.max():.0f} dB of gain at "
            f"{scale.KNOTS_HZ[gains_db.argmax()]:.0f} Hz, and the arithmetic holds "
            f"{most_db:.0f} dB with this calibration; use a rule or table with less gain, or a "
            f"receiver with output_full_scale_db_spl = {needed:.0f} or more"
        )


def _selectors(selectors: Sequence[Selector]) -> list[Program]:
    chain: list[Program] = []
    for selector in selectors:
        assert selector.block.classifier
        label, before = selector.block.classifier.label, chain[-1] if chain else None
        actions = np.array([(program, gain_q8(step_db)) for program, step_db in selector.actions])
        chain.append(Program(f"agc_by_{selector.block.name}", EVERY_TICK, label, actions, before))
    return chain
