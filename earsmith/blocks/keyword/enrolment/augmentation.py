"""Data augmentation: band levels made from the takes, to train and to score a detector on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earsmith.blocks.keyword.enrolment.listening import FRAMES_PER_S
from earsmith.blocks.keyword.enrolment.sounds import Sounds
from earsmith.blocks.keyword.enrolment.takes import Take
from earsmith.fixedpoint.formats import IntArray

LEAD_FRAMES = 3 * FRAMES_PER_S  # for the noise floor to settle
TAIL_FRAMES = FRAMES_PER_S // 2
JUMBLES = 60
PIECES = 6
PIECE_SHARE = (0.2, 0.55)  # of a word


@dataclass(frozen=True)
class AugmentedTakes:
    """Takes one after another, with the frames at which each word starts and ends."""

    levels_q8: IntArray
    starts: IntArray
    ends: IntArray


def augment(
    takes: Sequence[Take], sounds: Sounds, rng: np.random.Generator, noisy: Sequence[bool]
) -> AugmentedTakes:
    """All takes once for each of `noisy`, each time at another place in the schedule."""
    parts, spans, frames = [], [], 0
    for in_noise in noisy:
        for take in takes:
            lead = LEAD_FRAMES + int(rng.integers(4))
            padded = np.pad(take.levels_q8, [(lead, TAIL_FRAMES), (0, 0)])
            parts.append(sounds.add_tilt_and_noise(padded, rng, quiet=not in_noise))
            spans.append((frames + lead + take.start, frames + lead + take.end))
            frames += len(padded)
    return AugmentedTakes(np.vstack(parts), *np.transpose(spans))


def jumble(takes: Sequence[Take], sounds: Sounds, rng: np.random.Generator) -> IntArray:
    """Pieces of the word in disorder: the right voice and microphone, but the wrong word."""
    words = [take.levels_q8[take.start : take.end] for take in takes]

    def piece() -> IntArray:
        word = words[rng.integers(len(words))]
        length = int(len(word) * rng.uniform(*PIECE_SHARE))
        start = rng.integers(len(word) - length)
        return word[start : start + length][:: rng.choice([1, 1, -1])]

    def nonsense(quiet: bool) -> IntArray:
        pieces = np.vstack([piece() for _ in range(PIECES)])
        padded = np.pad(pieces, [(LEAD_FRAMES, TAIL_FRAMES), (0, 0)])
        return sounds.add_tilt_and_noise(padded, rng, quiet=quiet)

    return np.vstack([nonsense(number % 2 == 0) for number in range(JUMBLES)])
