"""The three ways to hear a sound: with a normal ear, an impaired one, and through an aid."""

from dataclasses import dataclass
from typing import Self, TypeAlias, cast

import numpy as np

from earsmith.audiology.audiogram import Audiogram
from earsmith.audiology.audiogram import AudiogramSource as GivenAudiogram
from earsmith.audiology.audiogram import Ear as Side
from earsmith.auditory.ear import Ear
from earsmith.auditory.sound import FRAME_SAMPLES, features
from earsmith.blocks.agc.spec import fitting_of
from earsmith.design import Design, DesignSource
from earsmith.design.ears import one_ear
from earsmith.firmware.run import run
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import FloatArray
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ
from earsmith.recordings.audio import read_audio, to_pcm
from earsmith.stimuli.mixing import sampled_at

NORMAL, UNAIDED, AIDED = "normal", "unaided", "aided"
SETTLE_S = 20

AudiogramSource: TypeAlias = GivenAudiogram | None

_MAX_DELAY_SAMPLES = FRAME_SAMPLES


@dataclass(frozen=True)
class Listeners:
    normal: Ear
    impaired: Ear
    aid: Design | None = None

    @classmethod
    def open(
        cls, audiogram: AudiogramSource = None, design: DesignSource = None, ear: str | None = None
    ) -> Self:
        """The loss is `audiogram`, else the design's, else the paper's. No design means no aid.

        `ear` chooses from a design, and from an audiogram's file, that has both.
        """
        if audiogram is not None and (ear or not isinstance(audiogram, Audiogram)):
            audiogram = Audiogram.load(audiogram, cast("Side | None", ear))
        aid = None if design is None else one_ear(Design.load(design), ear)
        if aid:
            origin = aid.path or "the design"
            if not (fitting := fitting_of(aid)):
                raise EarsmithError(
                    f"{origin} amplifies nothing; name a design with an [agc] table"
                )
            audiogram = audiogram or fitting.audiogram
            if audiogram is None:
                raise EarsmithError(
                    f"{origin} has a gain table and no audiogram; "
                    "give the listener's with --audiogram"
                )
        return cls(
            Ear.normal(), Ear.from_audiogram(audiogram) if audiogram else Ear.impaired(), aid
        )

    def hear(self, sound: FloatArray) -> dict[str, FloatArray]:
        """Each listener's features, frame for frame."""
        heard = {NORMAL: features(self.normal, sound), UNAIDED: features(self.impaired, sound)}
        if self.aid:
            heard[AIDED] = features(self.impaired, amplified(sound, self.aid))
        return heard


def amplified(sound: FloatArray, design: Design) -> FloatArray:
    """What leaves the receiver of an aid that has settled on the same sound, less its delay."""
    device, settle = design.transducers, SETTLE_S * SAMPLE_RATE_HZ
    looped = np.pad(sound, (settle, _MAX_DELAY_SAMPLES), "wrap")
    looped = device.microphone.model(SAMPLE_RATE_HZ)(looped)
    samples = looped * (32768 * 10 ** (-device.input_full_scale_db_spl / 20))
    heard = sampled_at(to_pcm(samples.astype(np.float32)), design.sample_rate_hz)
    output = run(heard, design, keep_audio=True).audio
    assert output is not None
    output = read_audio(output, source_rate_hz=design.sample_rate_hz)
    played = device.receiver.model(SAMPLE_RATE_HZ)(output / 32768)[settle:]
    played *= 10 ** (device.output_full_scale_db_spl / 20)
    size = 1 << len(played).bit_length()
    correlation = np.fft.irfft(np.fft.rfft(played, size) * np.fft.rfft(sound, size).conj())
    delay = int(np.abs(correlation[: _MAX_DELAY_SAMPLES + 1]).argmax())
    return np.asarray(played[delay : delay + len(sound)], float)
