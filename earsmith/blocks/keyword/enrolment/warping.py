"""The chain stage's recursion in floating point, with the path that training needs."""

from itertools import pairwise

import numpy as np

from earsmith.fixedpoint.formats import FloatArray, IntArray

MAX_GAP = 4
PENALTY_NATS = 6  # for a gap of twice or half the usual one


def gap_penalties(usual_gap: float) -> FloatArray:
    """For gaps of 1, 2, ... steps between two states."""
    return np.asarray(PENALTY_NATS * np.log2(np.arange(1, MAX_GAP + 1) / usual_gap) ** 2)


def warp(terms: FloatArray, penalties: FloatArray) -> FloatArray:
    """The best score of being at each of `terms[..., step, state]`."""
    scores = np.moveaxis(terms, -1, 0).copy()
    for before, score in pairwise(scores):
        best = np.full_like(score, -np.inf)
        for gap, penalty in enumerate(penalties.tolist(), 1):
            np.maximum(best[..., gap:], before[..., :-gap] - penalty, out=best[..., gap:])
        score += best
    return np.moveaxis(scores, 0, -1)


def best_paths(terms: FloatArray, penalties: FloatArray, slack: int) -> tuple[FloatArray, IntArray]:
    """Each example's best score within its last `slack` steps, and the step of each state."""
    scores = warp(terms, penalties)
    examples, steps, states = scores.shape
    each, gaps = np.arange(examples), np.arange(1, len(penalties) + 1)
    path = np.empty((examples, states), int)
    path[:, -1] = steps - slack + scores[:, -slack:, -1].argmax(axis=1)
    for state in reversed(range(states - 1)):
        earlier = path[:, state + 1, None] - gaps
        offers = np.where(earlier < 0, -np.inf, scores[each[:, None], earlier, state] - penalties)
        path[:, state] = earlier[each, offers.argmax(axis=1)]
    return scores[each, path[:, -1], -1], path
