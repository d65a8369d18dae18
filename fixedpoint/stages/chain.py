"""The best score of a word that ends now, by dynamic time warping against the background.

A path visits each state once, in order, and pays a penalty for the steps between two visits.
A score is therefore a sum of one term per state, and cannot grow however long a sound lasts.
"""

from earsmith.fixedpoint.errors import ShapeError
from earsmith.fixedpoint.formats import WORD_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

SHIFT = 6  # from a match to a term of the score
UNREACHED = -8192
MAX_LOADED_PENALTY = 200


class Chain(Stage):
    """`penalties[n]` is the price of a gap of n + 1 steps. A longer gap is not allowed.

    With a switch, the word is loaded, and may end at any state but the first.
    """

    kind = "chain"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        states: Field,
        background: Field,
        penalties: IntArray,
        switch: Field | None = None,
    ) -> None:
        super().__init__(name, schedule, switch)
        self.states = self.input("states", states, ANY)
        self.background = self.input("background", background, ANY)
        self.shift = SHIFT
        if states.size < 2:
            raise ShapeError(f"the input states of {name} must have a length of 2 or more")
        self.penalties = self.loadable(
            "penalties",
            penalties,
            (ANY,),
            "the penalty for 1, 2, ... steps between states",
            (0, MAX_LOADED_PENALTY),
        )
        ends = 1, states.size - 1
        self.last = switch and self.buffer("last", (1,), "the word's last state", ends)
        least = min((states.low - background.high) >> SHIFT, 0) - max(self.penalties.high, 0)
        most = max((states.high - background.low) >> SHIFT, 0) - min(self.penalties.low, 0)
        span = UNREACHED + states.size * least, states.size * most
        require_fit(f"a score in {name}", *span, WORD_BITS)
        self.past = self.state(
            "past",
            (states.size - 1) * len(self.penalties.values),
            span,
            "the latest scores of each state but the last, newest first",
            UNREACHED,
        )
        self.score = self.output("score", None, span, "the word's score if it ends now", UNREACHED)

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.score.rows(len(inputs[0]))
        past = state[self.past].reshape(self.states.size - 1, -1)
        last = int(state[self.last][0]) if self.last else len(past)
        _warp(inputs[0], inputs[1], self.penalties.now(state), last, past, result)
        return [result]


@kernel
def _warp(
    states: IntArray,
    background: IntArray,
    penalties: IntArray,
    last: int,
    past: IntArray,
    result: IntArray,
) -> None:
    for step in range(len(states)):
        rival = background[step, 0]
        for match in background[step]:
            rival = max(rival, match)
        score = (states[step, 0] - rival) >> SHIFT
        for state in range(len(past)):
            best = past[state, 0] - penalties[0]
            for gap in range(len(penalties)):
                best = max(best, past[state, gap] - penalties[gap])
                past[state, gap], score = score, past[state, gap]
            score = best + ((states[step, state + 1] - rival) >> SHIFT)
        result[step, 0] = past[last, 0] if last < len(past) else score
