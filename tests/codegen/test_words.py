"""The word loader and its slots on every engine, against the simulator."""

from itertools import product

import numpy as np
import pytest

import earsmith
from earsmith.codegen.dsp56k.layout import Layout
from earsmith.codegen.dsp56k.memory_map import FIRMWARE_RANGES
from earsmith.codegen.verify import edge_steps, edge_stream, verify
from earsmith.fixedpoint import framing
from earsmith.fixedpoint.commands import Call
from earsmith.fixedpoint.framing import Verdict
from earsmith.fixedpoint.stages.slots import slots_among
from support import programs
from support.words import RECIPES, at_the_limits, hostile_word, released, renamed, slotted


def assert_same(design, target, steps):
    result = verify(design.firmware(), target, [("the test's steps", steps)])
    assert result, str(result)


def load(slot, words):
    return Call("load_word", slot, words)


@pytest.mark.slow
def test_a_python_program_loads_and_empties_a_slot_in_mid_stream(target, clip):
    said, engine = clip[140_000:166_000], earsmith.open_engine(target, slotted().firmware())

    def heard():
        return [event.label for event in engine.process(said).events]

    engine.process(said[:1000])
    assert engine.load_word(renamed("louder").image(), 2) is Verdict.LOADED
    assert engine.load_word(renamed("other").image()[:-1], 2) is Verdict.WRONG_LENGTH
    assert heard() == ["louder"]
    engine.empty_slot(2)
    assert heard() == []


@pytest.mark.slow
@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("target", ["cortex-m4", "dsp56k"], indirect=True)
def test_hostile_words_beside_a_built_in_one_are_bit_exact(recipe, target, clip):
    design = slotted(recipe, models=[renamed("built in", threshold=3000)], twice=True)
    slots, rng, steps = slots_among(design.pipeline.stages), np.random.default_rng(0), []
    for seed in (2, 1, 3):
        steps += [load(1 + seed % 2, hostile_word(slots, seed)), clip[: rng.integers(6000, 8000)]]
    assert_same(design, target, [*steps, Call("empty_slot", 1), clip[:3000]])


@pytest.mark.parametrize("twice", [False, True])
@pytest.mark.parametrize(
    "target", ["host", pytest.param("dsp56k", marks=pytest.mark.slow)], indirect=True
)
def test_a_word_that_leaves_just_before_its_event_is_withdrawn(twice, target, clip):
    design, word = slotted(slots=1, twice=twice), released().image()
    said = np.tile(clip[140_032:168_000], 1 + twice)
    engine = earsmith.open_engine("sim", design.firmware())
    engine.load_word(word)
    (event,) = engine.process(said).events
    before, after = np.split(said, [len(said) // 2 if twice else round(event.time_s * 16000) - 128])

    engine = earsmith.open_engine(target, design.firmware())
    engine.load_word(word, 1)
    assert engine.process(before).events == []
    engine.load_word(renamed("new").image(), 1)
    assert engine.process(after).events == []


@pytest.mark.slow
def test_every_check_of_the_56k_s_loader_holds_at_its_limit(dsp56k_tools):
    design, good = slotted(), released().image()
    engine = earsmith.open_engine("dsp56k", design.firmware())
    for number, (words, verdict) in enumerate(
        at_the_limits(slots_among(design.pipeline.stages), good)
    ):
        assert engine.call("load_word", 2, words) == verdict, number
    for slot in (0, 3, -1, 65537):
        assert engine.call("load_word", slot, good) == Verdict.OUT_OF_RANGE
        engine.call("empty_slot", slot)
    assert [engine.call("slot_is_full", slot) for slot in range(4)] == [0, 0, 1, 0]


@pytest.mark.parametrize(
    ("good", "bad", "stage"),
    [
        ("if (most > 32767) return 0;", "", "load_word"),
        ("buffer[i] = *next++;", "buffer[i] = (ha_word)(*next++ / 2);", "keyword_slot_1_contrast"),
    ],
)
def test_verify_finds_a_loader_that_does_not_check_or_does_not_store(good, bad, stage):
    faulty = programs.planted(slotted(slots=1).firmware(), "ha.c", good, bad)
    assert verify(faulty, "host", [("edges", edge_steps(faulty.pipeline))]).mismatch.stage == stage


def test_the_56k_does_not_clear_its_program_between_two_stretches_of_state():
    layout = Layout(slotted(slots=4).pipeline)
    ranges = [set(usable) for usable in FIRMWARE_RANGES["Y"]]
    assert max(span.stop for span in layout.spans("Y")) > FIRMWARE_RANGES["Y"][1].start
    assert all(any(usable >= set(span) for usable in ranges) for span in layout.spans("Y"))


LOADS = """
#include <stdio.h>
#include <stdlib.h>
#include "ha.h"
/* Takes a slot, a count, that many words in memory of just that size, and then some ticks. */
int main(void)
{
    ha_state *state = (ha_state *)malloc(sizeof *state);
    short head[3], word;
    ha_sample x[HA_BLOCK_SAMPLES];
    int i, tick;
    ha_init(state);
    while (fread(head, sizeof head, 1, stdin) == 1) {
        ha_word *words = (ha_word *)malloc(head[1] * sizeof *words);
        for (i = 0; i < head[1] && fread(&word, sizeof word, 1, stdin); i++) words[i] = word;
        word = (short)ha_load_word(state, head[0], words, (size_t)head[1]);
        fwrite(&word, sizeof word, 1, stdout);
        free(words);
        for (tick = 0; tick < head[2]; tick++) {
            for (i = 0; i < 64 && fread(&word, sizeof word, 1, stdin); i++) x[i] = word;
            ha_process_block(state, x, x);
            word = (short)(int)state->keyword_slot_1_lead.value, fwrite(&word, 2, 1, stdout);
        }
    }
    free(state);
    return 0;
}
"""


def fuzzed(slots, good):
    """Images at each limit, hostile, scribbled on and sealed again, and cut.

    Each comes with a slot, and with whether a path should have time to cross its word.
    """
    rng = np.random.default_rng(0)
    yield from ((1, words, False) for words, _ in at_the_limits(slots, good))
    for seed in range(400):
        words = hostile_word(slots, seed // 25) if seed % 25 < 12 else good.copy()
        if seed % 25:
            words[rng.integers(len(words), size=2)] = rng.integers(-32768, 32768, 2) >> seed % 16
            words = words[: rng.integers(len(words)) if seed % 3 == 0 else None]
        if seed % 2 and len(words) > 4:
            words = framing.frame(words[0], words[2:-2])
        slot = int(rng.choice([1, 1, 1, 2, 0, 3, -32768])) if seed % 25 else 1
        yield slot, words, seed % 25 == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "build"), [*product(RECIPES, ["sanitisers", "16/32"]), ("default", "24/48")]
)
def test_hostile_images_overflow_nothing(gcc, recipe, build):
    design = slotted(recipe, twice=True)
    firmware, slots = design.firmware(), slots_among(design.pipeline.stages)
    engine, lead = earsmith.open_engine("sim", firmware), "keyword_slot_1_lead.value"
    edges = np.concatenate([edge[: 16 * 64] for edge in edge_stream(design.pipeline)])
    sent, expected, verdicts = [], [], set()
    for number, (slot, words, is_played_out) in enumerate(fuzzed(slots, released(recipe).image())):
        verdicts.add(verdict := engine.call("load_word", slot, words))
        ticks = 200 if is_played_out else 3
        samples = np.roll(edges, 997 * number)[: 64 * ticks]
        sent += [[slot, len(words), ticks], words, samples]
        expected += [[verdict], engine.process(samples, [lead]).trace[lead].ravel()]
    assert verdicts == set(Verdict) - {Verdict.OTHER_EAR}
    printed = programs.checked_reply(firmware, build, LOADS, np.concatenate(sent))
    np.testing.assert_array_equal(printed, np.concatenate(expected))
