"""Measures that show when the takes are not all of one word."""

from collections.abc import Sequence

import numpy as np

from earsmith.blocks.keyword.enrolment.augmentation import augment
from earsmith.blocks.keyword.enrolment.background import TemplateBackground
from earsmith.blocks.keyword.enrolment.sounds import Sounds
from earsmith.blocks.keyword.enrolment.takes import Take
from earsmith.blocks.keyword.enrolment.templates import (
    BEFORE_STEPS,
    END_SLACK_STEPS,
    Space,
    evenly,
    windows,
    word_steps,
)
from earsmith.blocks.keyword.enrolment.warping import MAX_GAP, best_paths
from earsmith.fixedpoint.formats import FloatArray

STATES = 16
PARTS = 8


def similarity(
    takes: Sequence[Take], background: TemplateBackground, sounds: Sounds, rng: np.random.Generator
) -> FloatArray:
    """[take, take]: the mean cosine similarity of each pair, along their best alignment."""
    augmented = augment(takes, sounds, rng, [False])
    points, (first, last) = Space(background).points(augmented.levels_q8), word_steps(augmented)
    samples = _unit(evenly(points, first + BEFORE_STEPS, last, STATES))
    words = _unit(windows(points, last + END_SLACK_STEPS, MAX_GAP * STATES)[..., :-1])
    free = np.zeros(MAX_GAP)
    sums = np.array([best_paths(words @ each.T, free, 2 * END_SLACK_STEPS)[0] for each in samples])
    np.fill_diagonal(sums, np.nan)
    return np.asarray((sums + sums.T) / (2 * STATES))


def variety_db(take: Take) -> float:
    """How much the shape of the spectrum changes within a take. A hiss or a beep has none."""
    word = take.levels_q8[take.start : take.end] / 256
    parts = np.array([np.exp2(part).mean(axis=0) for part in np.array_split(word, PARTS)])
    shapes_db = 10 * np.log10(parts / parts.max(axis=1, keepdims=True) + 1e-3)
    return float(shapes_db[1:-1].std(axis=0).mean())


def _unit(vectors: FloatArray) -> FloatArray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-6))
