"""Excerpts of recordings at set sound levels, and their mixtures. Levels span 250-7500 Hz."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ
from earsmith.fixedpoint.stages.spectrum import SIZE
from earsmith.io.progress import Tally
from earsmith.recordings.audio import read_audio, to_pcm
from earsmith.recordings.dataset import Dataset

Samples: TypeAlias = NDArray[np.float32]  # with a full scale of 32768
Pcm: TypeAlias = NDArray[np.int16]

FULL_SCALE_DB_SPL = 110.0
SHORTEST_S = 1
BLOCK = 256  # excerpts start and end on these, so that their level is a sum of known powers

# The protocol's levels.
SPEECH_DB_SPL = (64, 74)
SNR_DB = (0, 5)

SPEECH, TRAFFIC, BABBLE = "speech", "traffic", "babble"
CLEAN_SPEECH = "clean_speech"

_WINDOW = np.hanning(BLOCK + 1)[:-1].astype(np.float32)
_BINS = slice(250 * BLOCK // SAMPLE_RATE_HZ, 7500 * BLOCK // SAMPLE_RATE_HZ + 1)
_WHOLE_SCENE = re.compile(
    r"speech(_(in|with|and|plus|over)_|_?[+&]).+|(clean|noisy|quiet)_speech|quiet|silence|silent"
)

Item = TypeVar("Item")


def scene_label(name: str) -> str:
    """The scene that speech makes with this class of sound."""
    return CLEAN_SPEECH if name == SPEECH else f"speech_in_{name}"


def require_noises(data: Dataset, names: Iterable[str]) -> None:
    """Refuse to mix speech with a class that is a whole scene already."""
    for name in filter(_WHOLE_SCENE.fullmatch, names):
        raise EarsmithError(
            f"{data.origin}: the other classes are mixed with {SPEECH!r} as noises, but {name!r} "
            "is no noise; pass --as-recorded to take each class as it is, or leave that one out"
        )


def blocks_in(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE_HZ / BLOCK)


def seeded(seed: int) -> np.random.Generator:
    if seed < 0:
        raise EarsmithError(f"the seed {seed} is negative; choose one from 0 up")
    return np.random.default_rng(seed)


def pick(items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def sampled_at(audio: Pcm, rate_hz: int) -> Pcm:
    """What was mixed here, as a design at `rate_hz` would take it in. Its last frame is filled."""
    if rate_hz == SAMPLE_RATE_HZ:
        return audio
    samples = read_audio(audio, rate_hz, source_rate_hz=SAMPLE_RATE_HZ)
    return np.pad(samples, (0, -len(samples) % SIZE), "reflect")


def filtered(samples: Samples, response: np.ndarray) -> Samples:
    """Filter circularly, which suits a loop."""
    return np.fft.irfft(np.fft.rfft(samples) * response.astype(np.complex64)).astype(np.float32)


def room_response(time_s: float, direct_db: float, rng: np.random.Generator) -> np.ndarray:
    """The direct sound, `direct_db` above a tail that falls by 60 dB in `time_s`."""
    length = int(time_s * SAMPLE_RATE_HZ)
    response = rng.normal(size=length) * np.logspace(0, -3, length)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    return response


class Sound:
    """A recording played as an endless loop."""

    def __init__(self, samples: NDArray[np.number], name: str = "") -> None:
        self.name = name
        self.blocks = len(samples) // BLOCK
        self.samples: Samples = samples[: self.blocks * BLOCK].astype(np.float32)
        spectra = np.fft.rfft(self.samples.reshape(-1, BLOCK) * _WINDOW)[:, _BINS]
        self._power = (np.abs(spectra) ** 2).sum(axis=1) * (2 / BLOCK / np.sum(_WINDOW**2))
        self.power = float(self._power.mean())

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE_HZ

    def excerpt(self, blocks: int, rng: np.random.Generator, db_fs: float | None = None) -> Samples:
        """From a random start, with an RMS of `db_fs` decibels from full scale, or as recorded."""
        rows = (rng.integers(self.blocks) + np.arange(blocks)) % self.blocks
        samples = self.samples.reshape(-1, BLOCK)[rows].reshape(-1)
        if db_fs is not None:
            # A pause in the recording stays a pause: it is raised by 20 dB at the most.
            power = max(float(self._power[rows].mean()), self.power / 100, 1e-12)
            samples *= 32768 * 10 ** (db_fs / 20) / power**0.5
        return samples


@dataclass(frozen=True)
class Mixer:
    """Speech over noise, for a microphone whose full scale is `full_scale_db_spl`."""

    talkers: Sequence[Sound]
    full_scale_db_spl: float = FULL_SCALE_DB_SPL

    def mix(
        self,
        blocks: int,
        rng: np.random.Generator,
        speech_db_spl: float,
        noise: Sound | None,
        snr_db: float,
    ) -> Pcm:
        speech_db_fs = speech_db_spl - self.full_scale_db_spl
        samples = pick(self.talkers, rng).excerpt(blocks, rng, speech_db_fs)
        if noise:
            samples += noise.excerpt(blocks, rng, speech_db_fs - snr_db)
        return to_pcm(samples)


def load_sounds(data: Dataset, tally: Tally, *, mixed: bool) -> dict[str, list[Sound]]:
    """Read every recording. Those that will be `mixed` need a level that can be set."""
    sounds: dict[str, list[Sound]] = {name: [] for name in data.classes}
    files = [(name, r) for name, members in data.classes.items() for r in members]
    for name, recording in tally.count(files):
        path = recording.path
        samples = read_audio(path, SAMPLE_RATE_HZ, channel=recording.channel)
        if len(samples) < SHORTEST_S * SAMPLE_RATE_HZ:
            raise EarsmithError(
                f"{path} is under {SHORTEST_S} s long, too short to hold a scene; leave it out"
            )
        sounds[name].append(Sound(samples, str(path)))
        if mixed and sounds[name][-1].power < 1e-3:
            raise EarsmithError(f"{path} is silent, so it has no level to mix at; leave it out")
    return sounds
