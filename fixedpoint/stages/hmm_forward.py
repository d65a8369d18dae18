"""One step of the forward algorithm for several HMMs with the same number of states.

    joint = (Aᵀ·belief) ∘ emission      likelihood = Σ joint      belief = joint / likelihood

Each product is rounded up, so a small emission never rules a state out. The likelihood gets one
more LSB, which keeps every belief under 1.
"""

import numpy as np

from earsmith.fixedpoint.errors import HeadroomError
from earsmith.fixedpoint.formats import FloatArray, IntArray, quantise
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

_LEAST_LIKELIHOOD_Q15 = 129  # so that 2**30 over it fits one word on the 56k


def _rows_q15(transitions: FloatArray) -> IntArray:
    """Round running sums, not entries, so that every row adds up to exactly 32767."""
    running = np.cumsum(transitions, axis=-1)
    return np.diff(quantise(32767 * running / running[..., -1:], 0), axis=-1, prepend=0)


class HmmForward(Stage):
    """`transitions[model, from, to]`; `emissions` has one value per model and state.

    The stage must not run before `emissions` has first been written.
    """

    kind = "hmm_forward"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        emissions: Field,
        fraction_bits: int,
        transitions: FloatArray,
    ) -> None:
        super().__init__(name, schedule)
        self.models, self.states, _ = self.given("transitions", transitions, (ANY, ANY, ANY)).shape
        transitions = self.given("transitions", transitions, (ANY, self.states, self.states))
        self.emissions = self.input("emissions", emissions, self.models * self.states)
        self.fraction_bits = fraction_bits
        self.arrivals_q15 = self.table(
            "arrivals_q15",
            _rows_q15(transitions).transpose(0, 2, 1).reshape(-1, self.states),
            (emissions.size, self.states),
            "transition probabilities from each state, with a row for each model and next state",
        )
        # The added LSB costs the beliefs up to 1/129 of their sum, and flooring 2 + 2·states.
        low = ((emissions.low * (32510 - 2 * self.states)) >> fraction_bits) + 1
        high = (emissions.high << (15 - fraction_bits)) + self.states + 1
        if low < _LEAST_LIKELIHOOD_Q15:
            raise HeadroomError(f"{emissions.path} can be too small to divide by; raise its floor")
        self.beliefs_q15 = self.state(
            "beliefs_q15",
            self.models * self.states,
            (0, 32767),
            "each model's state probabilities",
            initial=32767 // self.states,
        )
        self.likelihood_q15 = self.output(
            "likelihood_q15", self.models, (low, high), "this step's likelihood under each model"
        )

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.likelihood_q15.rows(len(inputs[0]))
        beliefs = state[self.beliefs_q15].reshape(self.models, self.states)
        _forward(inputs[0], self.fraction_bits, self.arrivals_q15.values, beliefs, result)
        return [result]


@kernel
def _forward(
    emissions: IntArray,
    fraction_bits: int,
    arrivals_q15: IntArray,
    beliefs_q15: IntArray,
    result: IntArray,
) -> None:
    models, states = beliefs_q15.shape
    joint_q15 = np.empty(states, np.int64)
    for step in range(len(emissions)):
        for model in range(models):
            likelihood_q15 = 1
            for to in range(states):
                row = model * states + to
                predicted = 0
                for origin in range(states):
                    predicted += arrivals_q15[row, origin] * beliefs_q15[model, origin]
                joint_q15[to] = -((-(predicted >> 15) * emissions[step, row]) >> fraction_bits)
                likelihood_q15 += joint_q15[to]
            reciprocal = 2**30 // likelihood_q15
            for to in range(states):
                beliefs_q15[model, to] = (joint_q15[to] * reciprocal) >> 15
            result[step, model] = likelihood_q15
