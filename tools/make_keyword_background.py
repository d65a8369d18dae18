"""Rebuilds what `earsmith enroll` ships with, from the training split of a corpus.

    python tools/make_keyword_background.py CORPUS

Share-alike recordings are left out. Of `long_speech`, only the readers' mixture is used, so the
rest stays unseen for counting false alarms.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

from earsmith.blocks.keyword.enrolment import thesis
from earsmith.blocks.keyword.enrolment.background import (
    MODEL_PATH,
    Background,
    ErgodicHmm,
    HmmBackground,
    TemplateBackground,
)
from earsmith.blocks.keyword.enrolment.listening import listen
from earsmith.blocks.keyword.enrolment.sound_model import CLIP_FRAMES, SoundModel
from earsmith.blocks.keyword.enrolment.sounds import SoundModels, Sounds
from earsmith.fixedpoint.blocks import keyword
from earsmith.fixedpoint.blocks.frontend import band_levels
from earsmith.fixedpoint.formats import FloatArray, IntArray, quantise
from earsmith.fixedpoint.stage import Field
from earsmith.learning.baum_welch import fit_ergodic
from earsmith.learning.quantiser import lloyd
from earsmith.recordings.audio import read_audio, to_pcm
from earsmith.recordings.dataset import Dataset, Recording
from earsmith.stimuli.mixing import Sound

NOISES = ("traffic", "babble", "other")
RMS = 328  # 70 dB SPL
SPEECH_STATES, OTHER_STATES = 256, 32  # of the sound models
READERS = 56  # in their mixture
PATTERNS = 14
NOT_SPEECH_SHARE = 0.2  # beside speech, of what the patterns are fitted to
# Of each feature. The clamp lies at 32, and the default recipe gains by having its extremes cut.
CONTRAST_DEVIATION, CEPSTRUM_DEVIATION = 16, 8
SPEECH_SHARE = 0.2  # of the covariance, beside that of what noise and microphones do
SHRINKAGE = 0.6
CODEBOOK_GAIN = 3  # a finer step for the codewords than the features have
STRETCH_FRAMES = 700


def levels(recording: Recording) -> IntArray:
    sound = Sound(read_audio(recording.path))
    return band_levels(to_pcm(sound.samples * (RMS / sound.power**0.5)))


def gains_q15(
    levels_q8: IntArray, tap: Callable[[keyword.Wiring], Field], deviation: float
) -> IntArray:
    """For the context stage: those that give each feature and each slope the same deviation."""
    source = listen(levels_q8, tap)
    deviations = np.column_stack([source.std(axis=0), (source[2:] - source[:-2]).std(axis=0)])
    return quantise(deviation / deviations.ravel(), 15)


def listed(values: FloatArray) -> list:  # type: ignore[type-arg]
    return list(np.round(values.astype(float), 6).tolist())


def template_background(
    speech_q8: IntArray, sounds: Sounds, rng: np.random.Generator
) -> TemplateBackground:
    spectrum_q8 = 256 * np.log2(np.exp2(speech_q8 / 256).mean(axis=0))
    boosts_q8 = quantise(spectrum_q8.max() - spectrum_q8, 0)
    stretches = np.array_split(speech_q8, len(speech_q8) // STRETCH_FRAMES)
    versions = [
        np.vstack(
            [
                sounds.add_tilt_and_noise(np.pad(s, [(100, 0), (0, 0)]), rng, quiet=q)
                for s in stretches
            ]
        )
        for q in (True, False)
    ]
    contrast = partial(keyword.contrast, boosts_q8=boosts_q8)
    gains = gains_q15(np.vstack(versions), contrast, CONTRAST_DEVIATION)
    tap = partial(keyword.contrast_features, boosts_q8=boosts_q8, gains_q15=gains)
    quiet, noisy, not_speech = (listen(each, tap) for each in (*versions, sounds.not_speech_q8))
    features = np.vstack([quiet, noisy])
    # Directions in which noise moves the features count for less.
    covariance = np.cov((quiet - noisy).T) / 2 + SPEECH_SHARE * np.cov(features.T)
    variances, axes = np.linalg.eigh(covariance)
    whitening = axes / np.sqrt(variances + SHRINKAGE * variances.mean())
    centre = features.mean(axis=0)
    whitening /= ((features - centre) @ whitening).std()
    heard = np.vstack([features, rng.choice(not_speech, int(NOT_SPEECH_SHARE * len(features)))])
    return TemplateBackground(
        boosts_q8=boosts_q8.tolist(),
        gains_q15=gains.tolist(),
        centre=listed(centre),
        whitening=listed(whitening),
        patterns=listed(lloyd((heard - centre) @ whitening, PATTERNS, rng)),
    )


def hmm_background(
    speech_q8: IntArray, noises_q8: list[IntArray], rng: np.random.Generator
) -> HmmBackground:
    gains = gains_q15(speech_q8, keyword.cepstra, CEPSTRUM_DEVIATION)
    gains[0] = 0  # the level itself is left out, and its slope is kept
    clips = [each[:CLIP_FRAMES] for each in noises_q8]
    speech, noise = (
        listen(each, lambda wiring: keyword.cepstral_features(wiring, gains))
        for each in (speech_q8, np.vstack([*clips, np.zeros_like(clips[0])]))
    )
    centres = lloyd(speech.astype(float), thesis.CODEWORDS, rng)
    weights = np.rint(CODEBOOK_GAIN * centres)
    biases = np.rint(-(weights**2).sum(axis=1) / (2 * CODEBOOK_GAIN))
    codebook = np.column_stack([biases, weights]).astype(int)

    def filler(features: IntArray, states: int) -> ErgodicHmm:
        observed = thesis.codewords(features, codebook)
        tables = fit_ergodic(features[None] * 1.0, observed[None], thesis.CODEWORDS, states, rng)
        return ErgodicHmm(transitions=listed(tables[0]), emissions=listed(tables[1]))

    return HmmBackground(
        gains_q15=gains.tolist(),
        codebook=codebook.tolist(),
        speech=filler(speech, thesis.SPEECH_STATES),
        noise=filler(noise, thesis.NOISE_STATES),
    )


def main(corpus: str) -> None:
    names = ["speech", "long_speech", "music", *NOISES]
    classes = Dataset.open(corpus).only(names, "train", share_alike=False).classes
    (mixture,) = (r for r in classes.pop("long_speech") if "libri_mix_train" in r.path.name)
    heard = {name: [levels(each) for each in recordings] for name, recordings in classes.items()}
    heard["speech"] += np.array_split(levels(mixture), READERS)
    rng = np.random.default_rng(0)
    models = SoundModels(
        speech=SoundModel.fit(heard["speech"], SPEECH_STATES, rng),
        noises=[SoundModel.fit(heard[name], OTHER_STATES, rng) for name in NOISES],
        music=SoundModel.fit(heard["music"], OTHER_STATES, rng),
    )
    speech_q8, noises_q8 = np.vstack(heard["speech"]), [e for name in NOISES for e in heard[name]]
    Background(
        description="Speech, noise and music in general, for `earsmith enroll`. See NOTICE.",
        sources=[each.path.name for group in (*classes.values(), [mixture]) for each in group],
        default=template_background(speech_q8, models.draw(rng), rng),
        thesis=hmm_background(speech_q8, noises_q8, rng),
        sounds=models,
    ).save(MODEL_PATH)


if __name__ == "__main__":
    main(*sys.argv[1:])
