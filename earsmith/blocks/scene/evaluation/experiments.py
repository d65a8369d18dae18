"""What a scene model decides outside the protocol: paper C's further experiments, and how much
its hits rest on the microphone. Every trial is 14 s from a reset, as in the protocol.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ
from earsmith.recordings.audio import to_pcm
from earsmith.stimuli.mixing import (
    SNR_DB,
    SPEECH,
    SPEECH_DB_SPL,
    Pcm,
    Sound,
    filtered,
    pick,
    room_response,
)
from earsmith.stimuli.trials import TRIAL_BLOCKS, TRIAL_SAMPLES

UNFAMILIAR_CLASSES = ("other", "music")  # played unless the caller names others
SWEEP_SNR_DB = (-5, 0, 5, 10, 15, 20)
TALKERS = (1, 2, 4, 8)
ROOMS_S = (0.7, 2.4)  # the reverberation times of the paper's offices and of its stairwell
DIRECT_DB = {"near": 10, "distant": -10}  # over the reverberation
TILT_DB_PER_OCTAVE = 3
LEVEL_DB = 10

Classes: TypeAlias = Mapping[str, Sequence[Sound]]


class Condition(NamedTuple):
    experiment: str
    name: str
    play: Callable[[int, np.random.Generator], Pcm]  # a trial, by its number


def conditions(sounds: Classes, unfamiliar: Classes, full_scale_db_spl: float) -> list[Condition]:
    return list(_Studio(sounds, full_scale_db_spl).conditions(unfamiliar))


class _Studio(NamedTuple):
    sounds: Classes
    full_scale_db_spl: float

    def conditions(self, unfamiliar: Classes) -> Iterator[Condition]:
        noises = {name: members for name, members in self.sounds.items() if name != SPEECH}
        for name, members in noises.items():
            for snr_db in SWEEP_SNR_DB:
                play = partial(self.mixture, members, snr_db=snr_db)
                yield Condition("SNR", f"{name}, {snr_db} dB", play)
            yield Condition("SNR", f"{name}, no speech", partial(self.mixture, members, talkers=0))
        for count in TALKERS:
            yield Condition("talkers", str(count), partial(self.mixture, [], talkers=count))
        for time_s in ROOMS_S:
            for place, direct_db in DIRECT_DB.items():
                play = partial(self.in_room, time_s, direct_db)
                yield Condition("reverberation", f"{time_s} s, {place}", play)
        for name, members in unfamiliar.items():
            for noise in members:
                title = f"{name}/{Path(noise.name).stem}"
                yield Condition("unfamiliar noise", title, partial(self.mixture, [noise]))
        for name in self.sounds:
            mixture = partial(self.mixture, noises.get(name, []))
            yield Condition("microphone", f"{name}, unchanged", mixture)
            for tilt in (-TILT_DB_PER_OCTAVE, TILT_DB_PER_OCTAVE):
                play = partial(mixture, tilt_db_per_octave=tilt)
                yield Condition("microphone", f"{name}, {tilt:+} dB/octave", play)
            for gain in (-LEVEL_DB, LEVEL_DB):
                yield Condition(
                    "microphone", f"{name}, {gain:+} dB", partial(mixture, gain_db=gain)
                )

    def mixture(
        self,
        noises: Sequence[Sound],
        number: int,
        rng: np.random.Generator,
        *,
        talkers: int = 1,
        snr_db: float | None = None,
        gain_db: float = 0,
        tilt_db_per_octave: float = 0,
    ) -> Pcm:
        """The protocol's trial, but for what is named. A tilt turns about 1 kHz."""
        db_fs = rng.uniform(*SPEECH_DB_SPL) + gain_db - self.full_scale_db_spl
        speech, samples = self.sounds[SPEECH], np.zeros(TRIAL_SAMPLES, np.float32)
        for talker in rng.choice(len(speech), talkers, replace=talkers > len(speech)):
            samples += speech[talker].excerpt(TRIAL_BLOCKS, rng, db_fs - 10 * np.log10(talkers))
        if noises:
            noise_db_fs = db_fs - (rng.uniform(*SNR_DB) if snr_db is None else snr_db)
            samples += noises[number % len(noises)].excerpt(TRIAL_BLOCKS, rng, noise_db_fs)
        if tilt_db_per_octave:
            khz = np.maximum(np.fft.rfftfreq(TRIAL_SAMPLES, 1000 / SAMPLE_RATE_HZ), 0.125)
            samples = filtered(samples, khz ** (tilt_db_per_octave / (20 * np.log10(2))))
        return to_pcm(samples)

    def in_room(self, time_s: float, direct_db: float, _: int, rng: np.random.Generator) -> Pcm:
        db_fs = rng.uniform(*SPEECH_DB_SPL) - self.full_scale_db_spl
        response = room_response(time_s, direct_db, rng)
        response /= np.linalg.norm(response)
        dry = pick(self.sounds[SPEECH], rng).excerpt(TRIAL_BLOCKS, rng, db_fs)
        return to_pcm(filtered(dry, np.fft.rfft(response, TRIAL_SAMPLES)))
