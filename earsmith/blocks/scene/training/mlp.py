"""From speech and noises to the two-layer MLP, on the features of the integer firmware."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from earsmith.blocks.scene.models.mlp import MlpModel, NetworkTables
from earsmith.blocks.scene.training import clips, recall
from earsmith.blocks.scene.training.recipe import FloorBits, Job, MarginBits, Recipe
from earsmith.fixedpoint.blocks import mlp
from earsmith.fixedpoint.blocks.frontend import frontend
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ, Block
from earsmith.io.progress import Tally
from earsmith.learning.examples import require_enough
from earsmith.learning.levenberg_marquardt import HIDDEN_SIZES, choose
from earsmith.learning.probe import Probe
from earsmith.recordings.audio import to_pcm
from earsmith.stimuli.clips import CLIP_BLOCKS, IN_QUIET, NOISE, Clips, clip_classes
from earsmith.stimuli.mixing import (
    FULL_SCALE_DB_SPL,
    SPEECH,
    Pcm,
    load_sounds,
    pick,
)

TIME_CONSTANT_S = 1.25  # as steady as the paper's sliding window of 2.5 s
CENTROID, LOUDNESS = (0, 1), (2, 3)  # the columns of a clip's inputs
ROOM_SHARE, ROOM_DB = 0.5, (-45, -25)  # of the speech in quiet; its room's noise, relative to it


class MlpRecipe(Recipe):
    examples: int = Field(default=1500, ge=10, le=20_000)  # of 2.5 s, per class
    restarts: int = Field(default=3, ge=1, le=100)  # for each hidden size
    floor_bits: FloorBits = 8
    margin_bits: MarginBits = 7

    def train(self, job: Job, rng: np.random.Generator) -> MlpModel:
        return _train(self, job, rng)


class FeatureExtractor:
    """The firmware's four inputs at the end of a clip, in the units of a model file."""

    def __init__(self, full_scale_db_spl: float, rate_hz: int = SAMPLE_RATE_HZ) -> None:
        front = frontend(rate_hz=rate_hz)
        stages, centroid, loudness = mlp.features(front, TIME_CONSTANT_S, full_scale_db_spl)
        self._probe, self._fields = Probe(front, Block("scene", stages)), (centroid, loudness)

    def __call__(self, clip: Pcm) -> FloatArray:
        centroid, loudness = self._probe.on_audio(clip, self._fields)
        return np.concatenate([centroid[-1] / mlp.CENTROID_UNIT, loudness[-1] / mlp.LOUDNESS_UNIT])


def _train(plan: MlpRecipe, job: Job, rng: np.random.Generator) -> MlpModel:
    names = clip_classes(job.dataset, job.classes, as_recorded=job.as_recorded)
    chosen = job.dataset.only(names, "train", share_alike=job.share_alike)
    full_scale_db_spl = FULL_SCALE_DB_SPL if SPEECH in chosen.classes else job.full_scale_db_spl
    sounds = load_sounds(chosen, Tally(), mixed=SPEECH in chosen.classes)
    require_enough(sounds, chosen)
    recorded = Clips.pooled(sounds, plan.examples, full_scale_db_spl)
    sets = clips.training_and_validation(recorded, rng)
    sizes = [*HIDDEN_SIZES] * plan.restarts
    clip_count = sum(len(mlp.LABELS) * each.trials_per_class for each in sets)
    tally = Tally(job.progress, clip_count + 2 * len(sizes))
    extract = FeatureExtractor(full_scale_db_spl, job.rate_hz)

    def measure(source: Clips) -> clips.Measured:
        return clips.measure(
            source, lambda *clip: extract(_in_a_room(source, rng, *clip)), rng, tally
        )

    training, validation = map(measure, sets)
    # Speech is two of the three classes, and to miss it is the worse mistake.
    spoken = [each.speech(CENTROID)._replace(yes_share=2 / 3) for each in (training, validation)]
    speech = choose(spoken[0], spoken[1], tally.count(sizes), rng)
    noisy = choose(training.noisy(LOUDNESS), validation.noisy(LOUDNESS), tally.count(sizes), rng)
    amounts = ", ".join(f"{name} ({len(members)})" for name, members in chosen.classes.items())
    model = MlpModel(
        sample_rate_hz=job.rate_hz,
        description=f"The mlp recipe with seed {job.seed}, on recordings of {amounts}. It has "
        f"{len(speech.hidden)} and {len(noisy.hidden)} hidden neurons.",
        speech=_tables(speech),
        noisy=_tables(noisy),
        time_constant_s=TIME_CONSTANT_S,
        **plan.switching,
    )
    decide = recall.decider(model, full_scale_db_spl)
    trials = {
        label: replace(recorded, trials_per_class=recall.TRIALS).trials(label, rng)
        for label in mlp.LABELS
    }
    recall.require_told_apart(chosen, mlp.LABELS, lambda label: next(trials[label])[1], decide)
    return model


def _in_a_room(source: Clips, rng: np.random.Generator, label: str, clip: Pcm) -> Pcm:
    """No real room is as quiet as a studio recording."""
    if label != IN_QUIET or not source.mixed or rng.random() > ROOM_SHARE:
        return clip
    db_fs = 20 * np.log10((clip.std() + 1) / 32768) + rng.uniform(*ROOM_DB)
    return to_pcm(clip + pick(source.sounds[NOISE], rng).excerpt(CLIP_BLOCKS, rng, db_fs))


def _tables(network: mlp.Network) -> NetworkTables:
    return NetworkTables(
        hidden=network.hidden.round(5).tolist(), output=network.output.round(5).tolist()
    )
