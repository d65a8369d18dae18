"""Viterbi's recursion over ergodic filler states and a left-right word that they can enter.

Scores are kept relative to the best filler, so the last state's is the lead of the best path
that has crossed the whole word, and no back-pointers are needed. They stop at 13 bits.

A path gains nothing by staying in a state of the word. Otherwise a hum that suits one state would
build up a lead large enough to carry the path through all the others.
"""

import numpy as np

from earsmith.fixedpoint.formats import WORD_BITS, IntArray, require_fit
from earsmith.fixedpoint.jit import kernel
from earsmith.fixedpoint.ops import clamp
from earsmith.fixedpoint.shapes import ANY
from earsmith.fixedpoint.stage import Field, Schedule, Stage, State

LOW, HIGH = -4096, 4095


class Viterbi(Stage):
    """All inputs are costs, from 0 up. `costs` has the fillers first.

    `arrivals[to, from]` joins the fillers. Each row of `links` is a state of the word: the cost
    of entering it, from the state before or the best filler, and the cost of staying in it.
    """

    kind = "viterbi"

    def __init__(
        self,
        name: str,
        schedule: Schedule,
        costs: Field,
        arrivals: IntArray,
        links: IntArray,
        switch: Field | None = None,
    ) -> None:
        super().__init__(name, schedule, switch)
        fillers = len(self.given("arrivals", arrivals, (ANY, ANY)))
        self.arrivals = self.loadable(
            "arrivals",
            arrivals,
            (fillers, fillers),
            "transition costs from each filler state, with a row for each next one",
            (0, HIGH),
        )
        self.links = self.loadable(
            "links",
            links,
            (ANY, 2),
            "the costs of entering and of staying in each state of the word",
            (0, HIGH),
        )
        self.costs = self.input("costs", costs, fillers + len(links))
        max_cost = max(self.arrivals.high, self.links.high) + costs.high
        require_fit(f"a score in {name}", LOW - 2 * max_cost, HIGH + max_cost, WORD_BITS)
        span = LOW, HIGH
        self.fillers = self.state("fillers", fillers, (-max_cost, 0), "each filler's score")
        self.word = self.state("word", len(links), span, "the score of each state of the word", LOW)
        self.score = self.output("score", None, span, "the word's score if it ends now", LOW)

    def run(self, state: State, inputs: list[IntArray]) -> list[IntArray]:
        result = self.score.rows(len(inputs[0]))
        tables = self.arrivals.now(state), self.links.now(state)
        _advance(inputs[0], *tables, state[self.fillers], state[self.word], result)
        return [result]


@kernel
def _advance(
    costs: IntArray,
    arrivals: IntArray,
    links: IntArray,
    fillers: IntArray,
    word: IntArray,
    result: IntArray,
) -> None:
    count = len(fillers)
    totals = np.empty(count, np.int64)
    for step in range(len(costs)):
        leader = 0
        for to in range(count):
            best = fillers[0] - arrivals[to, 0]
            for origin in range(count):
                best = max(best, fillers[origin] - arrivals[to, origin])
            totals[to] = best - costs[step, to]
            if totals[to] > totals[leader]:
                leader = to
        for to in range(count):
            fillers[to] = totals[to] - totals[leader]
        behind = 0
        for state in range(len(word)):
            gain = -costs[step, count + state] - totals[leader]
            entered = behind + gain - links[state, 0]
            stayed = word[state] + min(gain - links[state, 1], 0)
            behind = word[state]
            word[state] = clamp(max(entered, stayed), LOW, HIGH)
        result[step, 0] = word[-1]
