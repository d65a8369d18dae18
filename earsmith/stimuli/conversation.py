"""Simulated conversations: the wearer takes turns with a talker in the room, or on a telephone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import numpy as np
import soxr

from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ
from earsmith.recordings.audio import to_pcm
from earsmith.stimuli.mixing import BLOCK, Pcm, Samples, Sound, blocks_in, pick

LINE_RATE_HZ = 8000
LINE_BAND_HZ = (300, 3400)
LINE_DB_FS = -22  # of the speech on the line
MU = 255

TURN_S = (2, 6)
WEARER_DB_SPL = (68, 76)
PARTNER_DB_SPL = (62, 72)
HANDSET_DB_SPL = (68, 82)
TRAFFIC_DB_SPL = (60, 70)
QUIET_DB_SPL = (25, 40)


def through_handset(
    talker: Sound, band_hz: tuple[float, float] = LINE_BAND_HZ, order: int = 4
) -> Sound:
    """A Butterworth band-pass at 8 kHz, then 8-bit µ-law, the curve that G.711 approximates."""
    from scipy.signal import butter, sosfilt

    line = soxr.resample(talker.samples, SAMPLE_RATE_HZ, LINE_RATE_HZ)
    line = sosfilt(butter(order, band_hz, "bandpass", fs=LINE_RATE_HZ, output="sos"), line)
    line = np.clip(line * 10 ** (LINE_DB_FS / 20) / max(line.std(), 1e-9), -1, 1)
    codes = np.rint(127 * np.log1p(MU * np.abs(line)) / np.log1p(MU))
    line = np.sign(line) * np.expm1(codes / 127 * np.log1p(MU)) / MU
    return Sound(32768 * soxr.resample(line, LINE_RATE_HZ, SAMPLE_RATE_HZ), talker.name)


@dataclass(frozen=True)
class Conversations:
    """`far_talkers[i]` is `talkers[i]` through a handset. Room noise is added after the line."""

    talkers: Sequence[Sound]
    far_talkers: Sequence[Sound]
    traffic: Sequence[Sound]
    full_scale_db_spl: float

    def play(
        self, parts: Sequence[tuple[bool, float]], noisy: bool, rng: np.random.Generator
    ) -> Pcm:
        """One place and wearer. Each part is whether it is on the telephone, and its seconds."""
        wearer, other = rng.choice(len(self.talkers), 2, replace=len(self.talkers) < 2)
        own = self.talkers[wearer], rng.uniform(*WEARER_DB_SPL)
        partners = {
            False: (self.talkers[other], rng.uniform(*PARTNER_DB_SPL)),
            True: (self.far_talkers[other], rng.uniform(*HANDSET_DB_SPL)),
        }
        samples = np.concatenate(
            [self._turns([own, partners[phone]], blocks_in(time_s), rng) for phone, time_s in parts]
        )
        db_fs = rng.uniform(*TRAFFIC_DB_SPL if noisy else QUIET_DB_SPL) - self.full_scale_db_spl
        return to_pcm(samples + pick(self.traffic, rng).excerpt(len(samples) // BLOCK, rng, db_fs))

    def _turns(
        self, voices: list[tuple[Sound, float]], blocks: int, rng: np.random.Generator
    ) -> Samples:
        """Either voice may start."""
        turns = []
        speaking = cycle(voices[:: rng.choice([-1, 1])])
        while blocks > 0:
            (voice, db_spl), length = next(speaking), blocks_in(rng.uniform(*TURN_S))
            turns.append(voice.excerpt(length, rng, db_spl - self.full_scale_db_spl))
            blocks -= length
        return np.concatenate(turns)[: blocks * BLOCK or None]
