"""From each frame's phone probabilities to the likeliest string of phones."""

import numpy as np
from numpy.typing import NDArray

from earsmith.fixedpoint.formats import FloatArray

MIN_FRAMES = 3
# Chosen on speakers held out of the training split.
PRIOR_WEIGHT, BIGRAM_WEIGHT, ENTRY_BONUS = 0.3, 1.5, 1.0


def decode(
    log_posteriors: FloatArray, frame_counts: NDArray[np.int64], pair_counts: NDArray[np.int64]
) -> list[tuple[int, int]]:
    """Each phone's first frame and index. The counts give the priors and the bigram."""
    priors = (frame_counts + 1) / (frame_counts + 1).sum()
    pairs = pair_counts + 0.5
    bigram = pairs / pairs.sum(axis=1, keepdims=True)
    return best_path(
        log_posteriors - PRIOR_WEIGHT * np.log(priors), BIGRAM_WEIGHT * np.log(bigram) + ENTRY_BONUS
    )


def best_path(evidence: FloatArray, entry: FloatArray) -> list[tuple[int, int]]:
    """Viterbi: the phones, of `MIN_FRAMES` or more each, with the highest sum of scores.

    `evidence` is frames x phones; `entry[a, b]` is the score for starting b after a.
    """
    frames, phones = evidence.shape
    summed = np.vstack([np.zeros(phones), evidence.cumsum(axis=0)])
    best = np.full((frames + 1, phones), -np.inf)  # of the paths whose last phone ends here
    came_from = np.full((frames + 1, phones), -1)  # the phone before, where one was entered
    for end in range(MIN_FRAMES, frames + 1):
        start = end - MIN_FRAMES
        ways = best[start, :, None] + entry if start else np.zeros_like(entry)
        entered = ways.max(axis=0) + summed[end] - summed[start]
        stayed = best[end - 1] + evidence[end - 1]
        best[end] = np.maximum(entered, stayed)
        came_from[end] = np.where(entered > stayed, ways.argmax(axis=0), -1)

    path, end, phone = [], frames, int(best[-1].argmax())
    while end >= MIN_FRAMES:
        if (before := int(came_from[end, phone])) < 0:
            end -= 1
        else:
            end -= MIN_FRAMES
            path.append((end, phone))
            phone = before
    return path[::-1]
