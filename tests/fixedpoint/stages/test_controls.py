"""The rule by which buttons, words and scenes share the controls."""

import numpy as np
import pytest

from earsmith.fixedpoint.stages.controls import AUTOMATIC, KEEP, Controls, Sound, Voice
from support.bench import bench, grid
from support.designs import signal

MUSIC, RESUME, LOUDER, SOFTER = range(4)
WORDS = np.array([[2, 0], [AUTOMATIC, 0], [KEEP, 200], [KEEP, -200]])


class Wearer:
    def __init__(self, programs=("traffic", "music")):
        voices = [Voice(signal(None, -1, 3), WORDS)]
        self.stage = stage = Controls("it", programs, signal(None, 0, 1), voices)
        self.state = {each: np.full(1, each.initial) for each in stage.fields}
        self.state[stage.fitted] = np.ones(1, int)

    def calls(self, name, *arguments):
        return self.stage.commands[name].act(self.state, *arguments)

    def hears(self, *words, scene=1):
        """The volume, the program and the sound after each tick."""
        inputs = [np.full((len(words), 1), scene), np.reshape(words, (-1, 1))]
        rows = self.stage.run(self.state, inputs)
        self.state |= {each: x[-1] for each, x in zip(self.stage.outputs, rows, strict=True)}
        return [each.ravel().tolist() for each in rows]


def test_a_word_holds_a_program_until_another_gives_it_back_to_the_scenes():
    assert Wearer().hears(-1, MUSIC, -1, LOUDER, -1, RESUME, -1)[1] == [1, 2, 2, 2, 2, 1, 1]


def test_the_volume_steps_once_for_each_word_and_stops_at_12_db():
    volumes = Wearer().hears(LOUDER, LOUDER, -1, LOUDER, -1, LOUDER, -1, SOFTER)[0]
    assert volumes == [200, 200, 200, 400, 400, 512, 512, 312]


def test_between_buttons_and_words_the_latest_act_stands():
    wearer = Wearer()
    wearer.hears(MUSIC, LOUDER)
    assert (wearer.calls("program"), wearer.calls("volume")) == (2, 5)
    assert (wearer.calls("set_program", 0), wearer.calls("set_volume", -6)) == (0, -6)
    assert wearer.hears(LOUDER)[:2] == [[-255], [0]]  # still the same word
    assert wearer.hears(-1, LOUDER, RESUME)[:2] == [[-255, -55, -55], [0, 0, 1]]


def test_every_volume_reads_back_and_is_within_a_fiftieth_of_a_decibel():
    wearer = Wearer()
    for db in range(-12, 13):
        assert wearer.calls("set_volume", db) == db == wearer.calls("volume")
        assert wearer.hears(-1)[0][0] * 20 * np.log10(2) / 256 == pytest.approx(db, abs=0.02)


def test_a_mute_before_the_first_tick_does_not_fade():
    wearer = Wearer()
    wearer.calls("mute", 1)
    assert wearer.hears(-1, -1)[2] == [Sound.OFF] * 2
    wearer.calls("mute", 0)
    assert wearer.hears(-1, -1)[2] == [Sound.STARTING, Sound.ON]
    wearer.calls("mute", -5)
    assert wearer.hears(-1)[2] == [Sound.MUTED]


@pytest.mark.parametrize(
    ("programs", "restored"), [(("bus", "music", "traffic"), 2), (("bus", "traffic"), AUTOMATIC)]
)
def test_saved_controls_find_their_program_by_name_in_another_build(programs, restored):
    before, after = Wearer(), Wearer(programs)
    before.hears(MUSIC, SOFTER)
    before.calls("mute", 1)
    after.calls("set_program", 1)
    assert after.calls("restore_controls", before.calls("save_controls")) == 1
    assert (after.calls("program"), after.calls("muted")) == (restored, 1)
    assert after.hears(-1)[0] == [-200]


@pytest.mark.parametrize("erased", [0, -1, 2**23 - 1, 2**23 + 5000, 2**31 - 1])
def test_erased_flash_restores_nothing(erased):
    wearer = Wearer()
    saved = wearer.calls("save_controls")
    assert (wearer.calls("restore_controls", erased), wearer.calls("save_controls")) == (0, saved)


def test_each_of_the_most_programs_has_its_own_tag():
    tags = Wearer([f"program {n}" for n in range(64)]).stage.tags.values
    assert len(set(tags)) == 66


def test_boundary_values(engine):
    steps = grid(automatic=[0, 2], chosen=[-1, 0, 2], muted=[0, 1], sound=list(Sound))
    assert bench("agc_controls").mismatch(engine, steps) is None
