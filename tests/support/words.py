"""Designs with slots, and images of words for them: good, damaged and hostile."""

from functools import cache
from pathlib import Path

import numpy as np

import earsmith
from earsmith.fixedpoint import framing, word_image
from earsmith.fixedpoint.framing import Verdict
from earsmith.fixedpoint.stages.affinity import pair_up
from earsmith.fixedpoint.word_image import TABLES_PLACE

RECIPES = ["default", "thesis"]
RELEASED = Path(__file__).parents[1] / "released"


@cache
def released(recipe="default"):
    """It is called "one", and is heard 10 s into the synthetic clip."""
    return earsmith.KeywordModel.read(RELEASED / f"keyword_{recipe}.json")


def renamed(name, recipe="default", **changes):
    return released(recipe).model_copy(update={"name": name, **changes})


def slotted(recipe="default", slots=2, **settings):
    return earsmith.Design.load({"keyword": {"slots": slots, "recipe": recipe, **settings}})


def resealed(words, place, values):
    words, values = words[:-2].copy(), np.ravel(values)
    words[place : place + len(values)] = values
    return framing.seal(words)


def at_the_limits(slots, good):
    """Images on both sides of each check, with their verdicts."""
    flipped = good.copy()
    flipped[40] ^= 1
    nameless = good[2 : slots.least_words - 2]
    yield from [
        (good[:0], Verdict.WRONG_LENGTH),
        (good[:-1], Verdict.WRONG_LENGTH),
        (np.tile(good, 2), Verdict.WRONG_LENGTH),
        (framing.frame(word_image.MAGIC, nameless), Verdict.LOADED),
        (framing.frame(word_image.MAGIC, nameless[:-1]), Verdict.WRONG_LENGTH),
        (flipped, Verdict.CORRUPT),
        (np.full(len(good), -1, np.int16), Verdict.OTHER_DESIGN),  # erased flash
        (resealed(good, 2, 1 - good[2]), Verdict.OTHER_DESIGN),
        (resealed(good, 3, 15625), Verdict.OTHER_DESIGN),
    ]
    of_patterns = {table for stage in slots.patterns for table in stage.buffers}
    for buffer, place in slots.places.items():
        last = TABLES_PLACE + place + buffer.values.size - 1
        for limit, step in (buffer.low, -1), (buffer.high, 1):
            if buffer not in of_patterns:
                yield resealed(good, last, limit), Verdict.LOADED
            if -32768 <= limit + step <= 32767:
                yield resealed(good, last, limit + step), Verdict.OUT_OF_RANGE
    for stage in slots.patterns:
        for row, sign, over in np.ndindex(2, 2, 2):
            rows = np.zeros((stage.value.size, 1 + stage.source.size), int)
            rows[row - 2, [1, -1]] = 127, -127
            rows[row - 2, 0] = (-1) ** sign * (32767 - 32 * 254 + over)
            tables = np.append(pair_up(rows), rows[:, 0])
            words = resealed(good, TABLES_PLACE + slots.places[stage.pairs], tables)
            yield words, Verdict.OUT_OF_RANGE if over else Verdict.LOADED


def hostile_word(slots, seed):
    """A valid image, in which most values are at a limit and every pattern uses all its room."""
    rng, tables = np.random.default_rng(seed), {}
    for buffer in slots.places:
        choices = [buffer.low, buffer.high, rng.integers(buffer.low, buffer.high + 1)]
        tables[buffer] = rng.choice(choices, buffer.values.size)
    for stage in slots.patterns:
        shape = stage.value.size, stage.source.size
        weights = rng.choice([-127, 127, 1], shape)
        weights *= np.abs(weights).cumsum(axis=1) <= rng.choice([0, 500, 1023], (shape[0], 1))
        biases = rng.choice([-1, 1], shape[0]) * (32767 - 32 * np.abs(weights).sum(axis=1))
        if seed % 2:  # All pull one way, so that the word's score goes to an end of its range.
            biases = np.abs(biases) * (-1) ** (seed // 2 + slots.patterns.index(stage))
        tables[stage.pairs] = pair_up(np.column_stack([biases, weights]))
        tables[stage.biases] = biases
    return word_image.encode(slots.header, list(tables.values()), f"hostile {seed}")
