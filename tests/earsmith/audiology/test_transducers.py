"""The integer simulator between models of a microphone and a receiver."""

import numpy as np
import pytest
from scipy import signal

import earsmith
from benchmarks.agc import at_level, with_standard_spectrum
from earsmith.audiology.acoustics import threshold_db_spl
from earsmith.audiology.transducers import Response
from earsmith.auditory import listening
from earsmith.blocks.agc.spec import fitting_of
from earsmith.fixedpoint.framing import Verdict
from support.aids import ALGORITHMS, amplified, tone
from support.transducers import MEMS, RECEIVERS, audio, gain_db, peak_db_spl, through

ARMATURES = ["armature", "undamped", "damped"]
CEILING_DB_SPL = 100


def aid(settings, audiogram="N3", **agc):
    return earsmith.Design.load({"audio": settings, "agc": {"audiogram": audiogram} | agc})


def pcm(sound):
    return np.rint(sound).clip(-32768, 32767).astype(np.int16)


def heard(design, sound, microphone=MEMS):
    """On the input's scale."""
    output = amplified(design, pcm(through(microphone, sound)))
    return through(design.settings.audio.receiver_response, output) * 10 ** ((120 - 110) / 20)


def band_levels_db(sound, centres_hz, octaves):
    hz, density = signal.welch(sound, 16000, ("kaiser", 10), 2048)
    bands = [np.abs(np.log2(hz[1:] / centre)) < octaves / 2 for centre in centres_hz]
    return np.array([10 * np.log10(density[1:][band].sum()) for band in bands])


@pytest.mark.parametrize("receiver", ARMATURES)
@pytest.mark.parametrize("audiogram", ["N2", "N3", "N5", "S2"])
def test_the_fitting_stays_on_target(audiogram, receiver):
    result = earsmith.fit(design=aid(audio(receiver), audiogram))
    errors_db = np.array([result.achieved_db[x] - result.target_db[x] for x in result.target_db])
    assert -5 < errors_db.min() < errors_db.max() < 3


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("db_spl", [50, 65])
def test_speech_through_both_gets_the_gain_that_the_fitting_states(clip, algorithm, db_spl):
    design = aid(audio("undamped"), algorithm=algorithm, max_output_db_spl=130)
    result, last = earsmith.fit(design=design), slice(-14 * 16000, None)
    sound = at_level(with_standard_spectrum(clip[: 14 * 16000]), db_spl, 5 * 14)
    before, after = (
        band_levels_db(x[last], result.frequencies_hz, 1 / 8) for x in (sound, heard(design, sound))
    )
    assert after - before == pytest.approx(result.achieved_db[db_spl], abs=1.5)


@pytest.mark.parametrize("microphone", [MEMS, {1000: 0}], ids=["as a sound", "electrical"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("audiogram", "noise_db_spl"), [("N1", 30), ("N3", 30), ("S2", 36)])
def test_hiss_stays_inaudible(clip, audiogram, noise_db_spl, algorithm, microphone):
    settings = audio("undamped", microphone_noise_db_spl=noise_db_spl)
    design = aid(settings, audiogram, algorithm=algorithm)
    noise = at_level(np.random.default_rng(0).normal(size=8 * 16000), noise_db_spl, 8)
    sound = noise + np.pad(at_level(clip[: 4 * 16000], 65, 4), (0, 4 * 16000))
    hz, pause = 1000 * 2 ** (np.arange(-3, 9) / 3), slice(6 * 16000, -1000)
    to_db_spl = 110 + 10 * np.log10(16000 / 2048 / 32768**2)
    before, after = (
        band_levels_db(x[pause], hz, 1 / 3) + to_db_spl
        for x in (noise, heard(design, sound, microphone))
    )
    heard_db_spl = threshold_db_spl(hz) + fitting_of(design).audiogram.loss_at(hz)
    assert (after <= np.maximum(heard_db_spl - 5, before + 3)).all()


@pytest.fixture(scope="module")
def loud_sounds(clip):
    """Tones, square waves, pips, knocks, noise and speech, all near full scale."""
    rng, phases = np.random.default_rng(0), 2 * np.pi * np.arange(1024) / 16000
    tones = [np.sin(hz * phases + hz) for hz in np.geomspace(60, 7900, 40)]
    pips = [x * (np.arange(1024) < rng.integers(4, 100)) for x in tones]
    knocks = [rng.normal(size=1024) * np.exp(-np.arange(1024) / n) for n in range(3, 90, 6)]
    speech = clip[16000:48000] / clip[16000:48000].std()
    parts = *tones, *np.sign(tones), *pips, *knocks, rng.normal(0, 0.3, 16000), 0.2 * speech
    return pcm(
        32767 * np.resize(np.concatenate(parts), 3 * 2**16) * (np.arange(3 * 2**16) < 190000)
    )


@pytest.mark.parametrize("receiver", RECEIVERS)
@pytest.mark.parametrize("loss", ["250,30|1000,40|6000,65", "250,60|1000,60|6000,60"])
def test_no_sound_passes_the_ceiling_behind_the_receiver(saved, loud_sounds, loss, receiver):
    audiogram = str(saved(f"Hz,dB|{loss}"))
    design = aid(audio(receiver), audiogram, rule="half-gain", max_output_db_spl=CEILING_DB_SPL)
    output = amplified(design, loud_sounds)
    peaks = [peak_db_spl(RECEIVERS[receiver], output, phase) for phase in ("minimum", "linear")]
    assert CEILING_DB_SPL - (3 if receiver in ARMATURES else 5) < max(peaks) < CEILING_DB_SPL


@pytest.mark.parametrize("receiver", ARMATURES)
def test_a_loud_tone_at_the_resonance_comes_within_2_db_of_the_ceiling(receiver):
    table = RECEIVERS[receiver]
    design = aid(audio(receiver), max_output_db_spl=CEILING_DB_SPL)
    output = amplified(design, np.pad(tone(max(table, key=table.get), 100, 0.5), (0, 192)))
    assert CEILING_DB_SPL - 2 < peak_db_spl(table, output) < CEILING_DB_SPL


def test_a_receiver_that_leaves_the_audio_too_few_bits_is_refused():
    with pytest.raises(earsmith.EarsmithError, match="less 12 dB for the receiver's response"):
        aid(audio("undamped"), max_output_db_spl=75).firmware()


def test_a_fitting_loads_only_with_the_responses_that_it_was_made_for():
    def verdict(made_for, loaded_into):
        words = earsmith.fit("N2", aid(made_for)).image
        return earsmith.open_engine("sim", aid(loaded_into).firmware()).load_fitting(words)

    relative = {hz: db + 38 for hz, db in MEMS.items()}
    assert verdict(audio(), audio(microphone_response=relative)) == Verdict.LOADED
    assert verdict({"receiver_response": {500: 103, 2000: 103}}, {}) == Verdict.LOADED
    dipped = {"receiver_response": {1000: 0, 4000: 0, 6000: -1}}
    for one, other in [
        ({"microphone_response": MEMS}, {}),
        ({}, dipped),
        (dipped, {"microphone_response": dipped["receiver_response"]}),
    ]:
        assert verdict(one, other) == Verdict.OTHER_DESIGN


def test_the_model_has_the_response_however_the_sound_is_cut():
    response, impulse = Response(RECEIVERS["vented"]), np.eye(1, 16000)[0]
    play, hz = response.model(16000), np.arange(100, 7900)
    pieces = np.concatenate([play(piece) for piece in np.split(impulse, [1, 70, 5000])])
    assert pieces == pytest.approx(response.model(16000)(impulse))
    levels_db = 20 * np.log10(np.abs(np.fft.rfft(pieces)[hz]))
    assert levels_db == pytest.approx(gain_db(RECEIVERS["vented"], hz), abs=0.05)


@pytest.mark.parametrize("hz", [250, 2700, 6000])
def test_the_model_ear_hears_the_aid_through_both(hz):
    sound = tone(hz, 60, 1) * 10 ** (110 / 20) / 32768
    played = listening.amplified(sound, aid(audio(), rule="half-gain"))
    expected = heard(aid(audio(), rule="half-gain"), tone(hz, 60, 2))[16000:] * 10**5.5 / 32768
    assert 20 * np.log10(played.std() / expected.std()) == pytest.approx(0, abs=0.1)
