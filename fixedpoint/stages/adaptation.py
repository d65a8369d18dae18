"""Learns the feedback path: block NLMS on whitened signals, with a step that sets itself.

Successive gradients agree only while the model is wrong. So the step grows with their coherence:
the power of their mean over the mean of their power. It is small once the path is known, and large
within a few ticks of a change.

A path's tail is weak, and learns from only a half or a quarter of the samples. That is both a
smaller step and less work.
"""

import numpy as np

from earsmith.fixedpoint.correlation import correlate, excess_bits
from earsmith.fixedpoint.formats import ACCUMULATOR_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel, operator
from earsmith.fixedpoint.ops import clamp, exp2_q14, log2_q8
from earsmith.fixedpoint.pipeline import TICK_SAMPLES
from earsmith.fixedpoint.stage import Stage, State
from earsmith.fixedpoint.stages.canceller import REACH, TAPS
from earsmith.fixedpoint.stages.logarithm import FRACTIONS_Q8
from earsmith.fixedpoint.stages.step_control import StepControl
from earsmith.fixedpoint.stages.whitening import LEARNED, Whitening

HEAD = 30  # the taps of the shortest lags, which hold most of a path
PARTS = (0, 6, 12), (6, 18, 24), (TAPS - HEAD, HEAD, LEARNED)  # first tap, taps, samples
WEIGHT_BITS, MOST_WEIGHT_Q24 = 24, 2**28 - 1
MOST_GRADIENT_Q14 = 4095
MEAN_SHIFT, POWER_SHIFT = 6, 4  # over 256 and 64 ms
LEAST_POWER = 64  # of gradients that are only rounding
LEAST_STEP_Q8 = -1890  # log2 of 0.006
SLOPE_Q8, MOST_BOOST_Q8 = 512, -256  # the step grows by 4 coherence**1.5, up to 1/2
_GRADIENT_BITS = 14 + 6  # a product of two levels holds the tick's length once too often


class Adaptation(Stage):
    """Weights and taps run from the longest lag to the shortest. A tap is taps / 2**shift."""

    kind = "adaptation"

    def __init__(self, name: str, whitening: Whitening, control: StepControl) -> None:
        super().__init__(name)
        self.input("error", whitening.error, LEARNED)
        self.input("reference", whitening.reference, REACH)
        self.input("exponent", whitening.exponent, 1)
        self.input("gain_q10", control.gain_q10, 1)
        self.input("divisor_q8", control.divisor_q8, 1)
        self.input("urgency_q8", control.urgency_q8, 1)
        self.input("restraint_q8", control.restraint_q8, 1)
        self.head, self.parts, self.gradient_bits = HEAD, PARTS, _GRADIENT_BITS
        self.most_gradient_q14, self.least_power = MOST_GRADIENT_Q14, LEAST_POWER
        self.mean_shift, self.power_shift = MEAN_SHIFT, POWER_SHIFT
        self.least_step_q8, self.slope_q8 = LEAST_STEP_Q8, SLOPE_Q8
        self.most_boost_q8 = MOST_BOOST_Q8
        self.fractions_q8 = self.share(FRACTIONS_Q8, (64,))
        top, weights = MOST_GRADIENT_Q14 + 1, (-MOST_WEIGHT_Q24 - 1, MOST_WEIGHT_Q24)
        require_fit(f"the magnitudes in {name}", 0, TAPS * (2**24 + 1), ACCUMULATOR_BITS)
        self.weights_q24 = self.state("weights_q24", TAPS, weights, "the model of the path")
        mean_span = -top << MEAN_SHIFT, top << MEAN_SHIFT
        self.means_q20 = self.state("means_q20", HEAD, mean_span, "the head's mean gradient")
        self.power = self.state("power", None, (0, HEAD * top**2), "its gradient's mean power")
        self.taps = self.output(
            "taps", TAPS, (-32768, 32767), "the weights, with magnitudes that add up to about 2^15"
        )
        self.shift = self.output("shift", None, (0, WEIGHT_BITS), "the taps' fraction bits")
        self.readout(
            "feedback_path_q24",
            self.weights_q24,
            "the model of the feedback path, from output to input samples, longest lag first",
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        errors, references, exponents, gains, divisors, urgencies, restraints = inputs
        taps, shifts = self.taps.rows(len(errors)), self.shift.rows(len(errors))
        weights, means, power = (state[field] for field in self.state_fields)
        controls = exponents, gains, divisors, urgencies, restraints
        fractions = self.fractions_q8.values
        _adapt(errors, references, *controls, fractions, weights, means, power, taps, shifts)
        return [taps, shifts]


@operator
def _step_q8(
    head_q14: IntArray,
    urgency_q8: int,
    fractions_q8: IntArray,
    means_q20: IntArray,
    power: IntArray,
) -> int:
    """log2 of the step."""
    now, agreed = 0, 1
    for j in range(HEAD):
        mean_q14 = means_q20[j] >> MEAN_SHIFT
        means_q20[j] += head_q14[j] - mean_q14
        now += head_q14[j] * head_q14[j]
        agreed += mean_q14 * mean_q14
    power[0] += (now - power[0]) >> POWER_SHIFT
    coherence_q8 = log2_q8(agreed, fractions_q8) - log2_q8(power[0] + LEAST_POWER, fractions_q8)
    boost_q14 = exp2_q14(min(coherence_q8 + (coherence_q8 >> 1) + SLOPE_Q8, MOST_BOOST_Q8))
    step_q14 = exp2_q14(LEAST_STEP_Q8 - urgency_q8) + boost_q14
    return log2_q8(step_q14 + 1, fractions_q8) + urgency_q8 - 14 * 256


@kernel
def _adapt(
    errors: IntArray,
    references: IntArray,
    exponents: IntArray,
    gains_q10: IntArray,
    divisors_q8: IntArray,
    urgencies_q8: IntArray,
    restraints_q8: IntArray,
    fractions_q8: IntArray,
    weights_q24: IntArray,
    means_q20: IntArray,
    power: IntArray,
    taps: IntArray,
    shifts: IntArray,
) -> None:
    gradient = np.empty(TAPS, np.int64)
    for step in range(len(errors)):
        # Times the aid's gain, the gradient has one scale for every fitting. It is shifted by
        # whole bits, and the step makes up for the rest.
        gain_q8 = gains_q10[step, 0] >> 2
        scale_q8 = 2 * divisors_q8[step, 0] - 256 * (exponents[step, 0] + _GRADIENT_BITS)
        dropped = clamp((scale_q8 - gain_q8) >> 8, 1, 30)
        for first, count, samples in PARTS:
            error, start = errors[step, LEARNED - samples :], first + TICK_SAMPLES - samples
            sums = gradient[first : first + count]
            correlate(sums, 1 << (dropped - 1), error, references[step, start:])
        for j in range(TAPS):
            gradient[j] = clamp(gradient[j] >> dropped, -MOST_GRADIENT_Q14 - 1, MOST_GRADIENT_Q14)

        step_q8 = _step_q8(
            gradient[TAPS - HEAD :], urgencies_q8[step, 0], fractions_q8, means_q20, power
        )
        step_q8 += 256 * (dropped + WEIGHT_BITS - 14) - scale_q8 - restraints_q8[step, 0]
        factor, lost = exp2_q14((step_q8 & 255) - 256), clamp(13 - (step_q8 >> 8), 1, 30)
        magnitude = TAPS  # in Q20, rounded up
        for j in range(TAPS):
            change_q24 = (gradient[j] * factor + (1 << (lost - 1))) >> lost
            weight_q24 = clamp(weights_q24[j] + change_q24, -MOST_WEIGHT_Q24 - 1, MOST_WEIGHT_Q24)
            weights_q24[j] = weight_q24
            magnitude += abs(weight_q24) >> 4
        dropped = excess_bits(magnitude) + 4
        for j in range(TAPS):
            taps[step, j] = weights_q24[j] >> dropped
        shifts[step, 0] = WEIGHT_BITS - dropped
