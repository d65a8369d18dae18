"""What the microphone and its converter add is not passed on to the wearer."""

import numpy as np
import pytest
from scipy import signal

import earsmith
from benchmarks import agc as acceptance
from benchmarks.agc import at_level, floor
from earsmith.audiology.acoustics import threshold_db_spl
from earsmith.audiology.audiogram import STANDARD_DB_HL
from earsmith.blocks.agc.spec import fitting_of
from earsmith.fixedpoint.stages.expander import OPEN_Q8
from support.aids import ALGORITHMS, aid, amplified, level_db_spl, pcm, third_octaves_db_spl

CENTRES_HZ = 1000 * 2 ** (np.arange(-3, 9) / 3)  # 500 to 6300
REVERSE_SLOPE = {250: 70, 500: 65, 1000: 40, 2000: 10, 4000: 5, 6000: 5}


@pytest.fixture(scope="module")
def talker(clip):
    return clip[: 6 * 16000].astype(float)


def with_microphone(noise_db_spl, audiogram="N3", **agc):
    audio = {"microphone_noise_db_spl": noise_db_spl}
    return earsmith.Design.load({"audio": audio, "agc": {"audiogram": audiogram} | agc})


def hiss_excess_db(design, speech, noise_db_spl=30, speech_db_spl=65, fitting=None):
    """From 2 s into a pause, over the greater of 5 dB under the threshold and 3 dB up."""
    sound = pcm(
        np.r_[at_level(speech, speech_db_spl, 6), np.zeros(64000)] + floor(noise_db_spl, 10)
    )
    image = fitting and fitting.image
    output = earsmith.run(sound, design, fitting=image, keep_audio=True).audio
    loss_db = (fitting.fitting if fitting else fitting_of(design)).audiogram.loss_at(CENTRES_HZ)
    came_in = third_octaves_db_spl(sound[8 * 16000 :], CENTRES_HZ, 110)
    allowed = np.maximum(threshold_db_spl(CENTRES_HZ) + loss_db - 5, came_in + 3)
    return (third_octaves_db_spl(output[8 * 16000 :], CENTRES_HZ) - allowed).max()


@pytest.mark.parametrize("audiogram", STANDARD_DB_HL)
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_microphone_noise_in_a_pause_is_inaudible_or_not_amplified(algorithm, audiogram, talker):
    for rule, db_spl in [("camfit", 50), ("camfit", 80), ("fig6", 65), ("half-gain", 65)]:
        design = aid(audiogram, algorithm=algorithm, rule=rule)
        assert hiss_excess_db(design, talker, speech_db_spl=db_spl) <= 0, rule


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_fitting_brings_its_own_gain_for_quiet(algorithm, talker):
    design = aid("N5", algorithm=algorithm)
    for listener in ("N1", "S2", REVERSE_SLOPE):
        assert hiss_excess_db(design, talker, fitting=earsmith.fit(listener, design)) <= 0


def test_a_program_does_not_raise_the_hiss(talker):
    louder = dict.fromkeys(["clean_speech", "speech_in_traffic", "speech_in_babble"], 20)
    assert hiss_excess_db(aid(scene=True, programs=louder), talker) <= 0


def test_the_microphones_noise_level_is_a_setting(talker):
    assert hiss_excess_db(with_microphone(30), talker, noise_db_spl=42) > 5
    assert hiss_excess_db(with_microphone(42), talker, noise_db_spl=42) <= 0


def soft_speech_losses_db(speech, audiogram, algorithm):
    """What expansion takes from speech at 50 dB SPL: by third octave, and from its first syllable.

    Only the speech counts, under the gains that it gets amid the microphone's noise.
    """
    speech = at_level(speech, 50, 6)
    onset = np.argmax(speech.reshape(-1, 64).std(axis=1) > speech.std() / 10) * 64
    sound = np.r_[speech, np.zeros(48000), speech[onset:]]
    noisy, outputs = sound + floor(30, len(sound) / 16000), []
    for noise_db_spl in (30, 0):
        design = with_microphone(noise_db_spl, audiogram, algorithm=algorithm)
        inputs = acceptance.play(design, noisy, *acceptance.FILTER_INPUTS)
        outputs.append(acceptance.exact_filter(sound, *inputs))
    expanded, plain = (third_octaves_db_spl(each, CENTRES_HZ) for each in outputs)
    first = [level_db_spl(each[9 * 16000 :][:3200]) for each in outputs]
    return np.abs(plain - expanded).max(), abs(first[1] - first[0])


@pytest.mark.parametrize("audiogram", ["N3", "S2"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_soft_speech_keeps_its_gain_and_its_first_syllable(algorithm, audiogram, talker):
    assert max(soft_speech_losses_db(talker, audiogram, algorithm)) < 1


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_unseen_talkers_keep_their_gain_and_their_first_syllable(algorithm, corpus):
    talkers, _ = acceptance.material(corpus)
    assert np.max([soft_speech_losses_db(each, "N3", algorithm) for each in talkers]) < 1


@pytest.mark.parametrize("offset", [1311, -1311, 1310.5])
@pytest.mark.parametrize("audiogram", ["N3", "N5", "N7"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_offset_of_4_percent_changes_no_speech_and_leaves_no_mean(
    algorithm, audiogram, offset, talker
):
    design, sound = aid(audiogram, algorithm=algorithm), at_level(talker, 65, 6) + floor(30, 6)
    plain, shifted = (amplified(design, pcm(sound + each)) for each in (0, offset))
    assert abs(level_db_spl(shifted) - level_db_spl(plain)) < 0.3
    # With N7's gain, limiting the speech's lopsided waveform leaves a mean of its own.
    assert abs(shifted.mean() - (audiogram == "N7") * plain.mean()) < 8


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_offset_makes_no_thump_at_power_on(algorithm):
    design = aid("S2", algorithm=algorithm)
    assert not amplified(design, np.full(4096, 1311, np.int16)).any()
    plain, shifted = (amplified(design, pcm(floor(30, 1) + each)) for each in (0, 1311))
    assert level_db_spl(shifted) == pytest.approx(level_db_spl(plain), abs=0.3)


@pytest.mark.parametrize(("hz", "db_spl"), [(5, 85), (10, 85), (20, 80), (45, 80)])
def test_rumble_does_not_buzz(hz, db_spl):
    """An estimate of the offset that followed it would leave images around each 250 Hz."""
    rumble = at_level(np.sin(2 * np.pi * hz * np.arange(16000) / 16000), db_spl, 4)
    noise, centres_hz = floor(30, 4), [250, 500, 1000]
    output = amplified(aid(), pcm(rumble + noise))[32000:]
    assert third_octaves_db_spl(output, centres_hz).max() < 40  # N3 hears none of these


@pytest.mark.parametrize(("colour", "most_openings"), [(0, 4), (0.9, 4), (0.98, 15)])
def test_steady_noise_near_the_floor_does_not_make_the_gain_pump(colour, most_openings):
    """`colour` tilts a room's noise downwards. With no hold, it opens over 50 times in 20 s."""
    room = signal.lfilter([1], [1, -colour], np.random.default_rng(1).normal(size=20 * 16000))
    ends = []
    for db_spl in range(20, 44, 2):
        sound = at_level(room, db_spl, 20) + floor(30, 20)
        (above_q8,) = acceptance.play(aid(), sound, "agc_expander.above_q8")
        is_open = above_q8[:, 0] >= OPEN_Q8 / 2
        assert np.count_nonzero(is_open[1:] > is_open[:-1]) <= most_openings, db_spl
        ends.append(is_open[-1])
    assert (ends[0], ends[-1]) == (False, True)
