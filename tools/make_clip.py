"""Make the synthetic sample clip and its label track: Piper voices over synthesised noise.

    pip install -e '.[clip]' && python tools/make_clip.py

The voices come from rhasspy/piper-voices on Hugging Face; NOTICE credits them.
"""

from pathlib import Path

import numpy as np
import onnxruntime
import soxr
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from piper import PiperVoice
from scipy import signal

from earsmith.io.files import write_text
from earsmith.recordings.audio import audio_writer

Signal = NDArray[np.float64]

CLIP = Path(__file__).parents[1] / "earsmith" / "data" / "synthetic_scenes.flac"
RATE_HZ = 16000
SEED = 1

FULL_SCALE_DB_SPL = 110
SPEECH_DB_SPL = 68
MICROPHONE_NOISE_DB_SPL = 28  # No real recording holds digital silence.
SNR_DB = 3
SNR_BAND_HZ = (250, 7500)
BABBLE_TALKERS = 12

VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}

QUIET_ROOM = (
    "Nobody spoke these words, for this voice is synthetic. The room is quiet, and the window is "
    "shut. A hearing aid has very little to do in a place like this. Soon we shall walk down to "
    "the main road."
)
ROADSIDE = (
    "Now we are standing beside a busy road. Buses and lorries go past in both directions. Most "
    "of their noise lies below the voice, and it changes slowly. Let us cross at the lights, and "
    "find somewhere to have lunch together."
)
CAFE = (
    "The cafe is full today, and everyone is talking at once. This is the hardest place to follow "
    "a conversation, because the noise is made of speech as well. Shall we take the small table "
    "in the corner, away from the crowd?"
)
SMALL_TALK = (
    "I left my umbrella on the early train again, and nobody has handed it in.",
    "She says the kitchen should be finished by the end of next month.",
    "Could we have two more glasses and another jug of water, please?",
    "They moved to the coast last spring, just after the baby was born.",
    "The second half was much better, although we still lost by three goals.",
    "My brother grows tomatoes on his roof and gives most of them away.",
    "If the weather holds, we might cycle along the canal on Sunday.",
    "It was cheaper to buy a new one than to have the old one repaired.",
)


def load_voice(model: str) -> PiperVoice:
    weights, settings = (
        hf_hub_download("rhasspy/piper-voices", name) for name in (model, f"{model}.json")
    )
    return PiperVoice.load(weights, settings)


def speak(voice: PiperVoice, text: str) -> list[Signal]:
    """One signal per sentence."""
    return [
        soxr.resample(sentence.audio_float_array.astype(float), sentence.sample_rate, RATE_HZ)
        for sentence in voice.synthesize(text)
    ]


def rms(sound: Signal) -> float:
    return float(np.sqrt(np.mean(sound**2)))


def at_level(sound: Signal, level_db_spl: float) -> Signal:
    return np.asarray(sound / rms(sound) * 10 ** ((level_db_spl - FULL_SCALE_DB_SPL) / 20))


def filtered(sound: Signal, order: int, edges_hz: float | tuple[float, float], kind: str) -> Signal:
    sections = signal.butter(order, edges_hz, kind, fs=RATE_HZ, output="sos")
    return np.asarray(signal.sosfilt(sections, sound))


def talker(voice: PiperVoice, text: str, seconds: int) -> Signal:
    """The text read aloud, with the time to spare shared among the pauses."""
    sentences = speak(voice, text)
    spare = seconds * RATE_HZ - sum(map(len, sentences))
    if spare < 0:
        raise ValueError(f"this takes {-spare / RATE_HZ:.1f} s too long to say: {text}")
    speech = np.concatenate([np.pad(each, spare // (2 * len(sentences))) for each in sentences])
    return at_level(np.pad(speech, (0, seconds * RATE_HZ - len(speech))), SPEECH_DB_SPL)


def traffic(samples: int, random: np.random.Generator) -> Signal:
    """The steady rumble of engines, and tyre noise that swells as each vehicle passes."""
    rumble = filtered(filtered(random.normal(size=samples), 1, 120, "lowpass"), 2, 40, "highpass")
    tyres = filtered(random.normal(size=samples), 1, (500, 1300), "bandpass")
    tyres = filtered(tyres, 1, 2500, "lowpass")
    time_s = np.arange(samples) / RATE_HZ
    # The power from a source that moves along a straight line falls as 1 / (1 + t^2).
    passing = sum(1 / (1 + ((time_s - nearest_s) / 1.3) ** 2) for nearest_s in (2.5, 7.5, 13))
    return np.asarray((rumble / rms(rumble) + 0.45 * tyres / rms(tyres)) * np.sqrt(0.6 + passing))


def babble(samples: int, voices: list[PiperVoice], random: np.random.Generator) -> Signal:
    """Many talkers, each with a pitch, a distance and a path through the room of their own."""
    scripts = [speak(voice, " ".join(SMALL_TALK)) for voice in voices]
    crowd = np.zeros(samples)
    for index in range(BABBLE_TALKERS):
        script = scripts[index % len(scripts)]
        speech = np.concatenate([script[i] for i in random.permutation(len(script))])
        speech = soxr.resample(speech, RATE_HZ * random.uniform(0.88, 1.12), RATE_HZ)
        speech = signal.fftconvolve(speech, room_response(random))
        start = random.integers(RATE_HZ, len(speech) - samples)
        crowd += at_level(speech[start : start + samples], SPEECH_DB_SPL - random.uniform(0, 6))
    return crowd


def room_response(random: np.random.Generator, reverberation_s: float = 0.4) -> Signal:
    """The direct sound, and a tail of equal energy that dies by 60 dB."""
    length = int(reverberation_s * RATE_HZ)
    response = random.normal(size=length) * np.logspace(0, -3, length)
    response /= np.linalg.norm(response)
    response[0] = 1
    return response


def in_noise(speech: Signal, noise: Signal) -> Signal:
    speech_rms, noise_rms = (rms(filtered(x, 4, SNR_BAND_HZ, "bandpass")) for x in (speech, noise))
    return np.asarray(speech + noise * speech_rms / noise_rms * 10 ** (-SNR_DB / 20))


def main() -> None:
    onnxruntime.set_seed(SEED)
    random = np.random.default_rng(SEED)
    voices = {name: load_voice(model) for name, model in VOICES.items()}
    roadside, cafe = talker(voices["john"], ROADSIDE, 15), talker(voices["cori"], CAFE, 15)
    scenes = {
        "clean_speech": talker(voices["ljspeech"], QUIET_ROOM, 14),
        "speech_in_traffic": in_noise(roadside, traffic(len(roadside), random)),
        "speech_in_babble": in_noise(cafe, babble(len(cafe), list(voices.values()), random)),
    }

    track, start_s = "", 0.0
    with audio_writer(CLIP, RATE_HZ) as append:
        for label, sound in scenes.items():
            hiss = at_level(random.normal(size=len(sound)), MICROPHONE_NOISE_DB_SPL)
            append(np.rint((sound + hiss) * 32768).astype(np.int16))
            end_s = start_s + len(sound) / RATE_HZ
            track += f"{start_s:.6f}\t{end_s:.6f}\t{label}\n"
            start_s = end_s
    write_text(CLIP.with_suffix(".txt"), track)
    print(f"{CLIP}: {start_s:g} s, {CLIP.stat().st_size} bytes")


if __name__ == "__main__":
    main()
