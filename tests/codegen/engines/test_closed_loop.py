import numpy as np
import pytest

import earsmith
from earsmith.codegen.engines import open_engine
from earsmith.codegen.engines.closed_loop import ClosedLoop
from support.aids import aid, pcm

RESPONSE = np.random.default_rng(0).normal(size=100) * 0.02


def heard(response, sound, chunk, design=None):
    loop = ClosedLoop(open_engine("sim", (design or aid()).firmware()), response)
    output = loop.pipeline.output
    parts = (loop.process(sound[n : n + chunk], [output]) for n in range(0, len(sound), chunk))
    return np.concatenate([part.trace[output].ravel() for part in parts])


@pytest.mark.parametrize("delay", [0, 1, 63, 64, 200])
def test_the_output_is_the_open_loops_for_the_sound_plus_its_feedback(speech, delay):
    sound, response = speech[:3200], np.pad(RESPONSE, (delay, 0))
    output = heard(response, sound, 1000)
    microphone = pcm(sound + np.convolve(output, np.pad(response, (64, 0)))[: len(sound)])
    assert (earsmith.run(microphone, aid(), keep_audio=True).audio == output).all()
    assert (heard(response, sound, 3200) == output).all()


def test_no_path_is_the_open_loop(speech):
    expected = earsmith.run(speech, aid(), keep_audio=True).audio
    assert (heard(np.zeros(9), speech, 7000) == expected).all()


def test_a_design_that_passes_its_input_on_echoes_and_clips():
    click = np.pad(np.array([10000], np.int16), (0, 255))
    output = heard(np.array([2.0]), click, 256, earsmith.Design.shipped())
    assert output[::64].tolist() == [10000, 20000, 32767, 32767]


def test_commands_and_read_outs_reach_the_engine(speech):
    engine = open_engine("sim", aid().firmware())
    loop = ClosedLoop(engine, RESPONSE)
    assert loop.set_volume(-6) == engine.volume() == -6
    loop.process(speech[:640])
    assert (loop.read("gains_q8") == engine.read("gains_q8")).all()
