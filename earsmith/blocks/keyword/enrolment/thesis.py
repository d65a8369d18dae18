"""The thesis's recipe: a left-right discrete HMM by Baum-Welch, beside two ergodic fillers."""

from collections.abc import Sequence

import numpy as np

from earsmith.blocks.keyword.enrolment.augmentation import augment
from earsmith.blocks.keyword.enrolment.background import ErgodicHmm, HmmBackground
from earsmith.blocks.keyword.enrolment.listening import FRAMES_PER_S, frames_per_step, listen
from earsmith.blocks.keyword.enrolment.sounds import Sounds
from earsmith.blocks.keyword.enrolment.takes import Take
from earsmith.fixedpoint.blocks.keyword import HALVES, Hmms, cepstral_features
from earsmith.fixedpoint.formats import FloatArray, IntArray
from earsmith.fixedpoint.stages.emissions import COST_PER_ENTRY, MAX_ENTRY
from earsmith.fixedpoint.stages.viterbi import HIGH
from earsmith.learning.baum_welch import PASSES
from earsmith.learning.hmm import baum_welch_pass, forward_backward, normalise

STEP_FRAMES = frames_per_step(HALVES[0])
CODEWORDS, WORD_STATES, SPEECH_STATES, NOISE_STATES = 64, 30, 6, 2
FLOOR = 0.001
ENTRY_PROBABILITY = 0.1
SWITCH_PROBABILITY = 0.01  # from one filler to the other, which the thesis does not give
COST_PER_BIT = 6  # so that the 15 steps of an emission reach down to the floor
SHORTEST_STEPS = WORD_STATES + 2  # a shorter take includes some of its silence
REPEATS = 8  # of each take, in quiet, with its frames falling differently
SPEECH_FRAMES = 410 * FRAMES_PER_S  # as much as the thesis had of the wearer's

Hmm = tuple[FloatArray, FloatArray]  # transitions[from, to] and emissions[state, codeword]


def fit(
    takes: Sequence[Take],
    background: HmmBackground,
    sounds: Sounds,
    own_speech_q8: IntArray,
    rng: np.random.Generator,
) -> Hmms:
    gains_q15, codebook = np.array(background.gains_q15), np.array(background.codebook)

    def observe(levels_q8: IntArray) -> IntArray:
        features = listen(levels_q8, lambda wiring: cepstral_features(wiring, gains_q15))
        return codewords(features, codebook)

    augmented = augment(takes, sounds, rng, [False] * REPEATS)
    observed = observe(augmented.levels_q8)
    words = cut_words(observed, augmented.starts // STEP_FRAMES, augmented.ends // STEP_FRAMES + 2)
    speech = _arrays(background.speech)
    if len(own_speech_q8):
        others_q8 = sounds.speech_q8[: max(SPEECH_FRAMES - len(own_speech_q8), 0)]
        heard = np.concatenate([*words, observe(np.vstack([own_speech_q8, others_q8]))])
        for _ in range(PASSES):
            speech = baum_welch_pass(heard[None], *speech)
    emissions, arrivals, links = join(fit_word(words), speech, _arrays(background.noise))
    entries = np.rint(emissions * COST_PER_BIT / COST_PER_ENTRY).clip(0, MAX_ENTRY).astype(int)
    arrivals, links = (np.rint(bits * COST_PER_BIT).clip(0, HIGH) for bits in (arrivals, links))
    return Hmms(gains_q15, codebook, entries, arrivals.astype(int), links.astype(int))


def codewords(features: IntArray, codebook: IntArray) -> IntArray:
    """As the firmware finds them. Single precision holds these sums exactly."""
    matches = features.astype(np.float32) @ codebook[:, 1:].T.astype(np.float32) + codebook[:, 0]
    return np.asarray(matches.argmax(axis=1))


def cut_words(observed: IntArray, starts: IntArray, ends: IntArray) -> list[IntArray]:
    """Each word's codewords, of which there are enough to cross all states."""
    extras = np.maximum(SHORTEST_STEPS - (ends - starts) + 1, 0) // 2
    return [observed[start:end] for start, end in zip(starts - extras, ends + extras, strict=True)]


def fit_word(words: Sequence[IntArray]) -> Hmm:
    """From uniform emissions and the mean duration. Each path runs from first state to last."""
    leave = WORD_STATES / np.mean([len(word) for word in words])
    transitions = normalise((1 - leave) * np.eye(WORD_STATES) + leave * np.eye(WORD_STATES, k=1))
    emissions = normalise(np.ones((WORD_STATES, CODEWORDS)))
    for _ in range(PASSES):
        moves, counts = 1e-3 * transitions, np.full_like(emissions, 1e-6)
        for word in words:
            chances = emissions.T[word]
            chances[0, 1:] = chances[-1, :-1] = 0
            found = forward_backward(chances[None, :, None], transitions[None])
            moves = moves + found.moves[0, 0]
            np.add.at(counts.T, word, found.occupancy[0, :, 0])
        transitions, emissions = normalise(moves), normalise(counts)
    return transitions, emissions


def join(word: Hmm, speech: Hmm, noise: Hmm) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The emissions, arrivals and links of the viterbi stage, as costs in bits."""
    emissions = normalise(np.vstack([speech[1], noise[1], word[1]]) + FLOOR)
    across = np.full((SPEECH_STATES, NOISE_STATES), SWITCH_PROBABILITY)
    fillers = normalise(np.block([[speech[0], across], [across.T, noise[0]]]) + FLOOR)
    # The word ends as it reaches its last state, so nothing stays there.
    links = np.transpose(
        [[ENTRY_PROBABILITY, *np.diag(word[0], 1)], [*np.maximum(np.diag(word[0])[:-1], FLOOR), 0]]
    )
    with np.errstate(divide="ignore"):
        return -np.log2(emissions.T), -np.log2(fillers.T), -np.log2(links)


def _arrays(hmm: ErgodicHmm) -> Hmm:
    return np.array(hmm.transitions), np.array(hmm.emissions)
