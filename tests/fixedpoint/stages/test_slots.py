"""What the slots accept, in the simulator. tests/codegen/test_words.py has the other engines."""

import numpy as np
import pytest

import earsmith
from earsmith.fixedpoint.framing import Verdict
from earsmith.fixedpoint.stages.slots import Status, slots_among
from support.words import RECIPES, at_the_limits, released, slotted


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_limit_is_accepted_and_one_step_past_it_is_not(recipe):
    slots = slots_among(slotted(recipe).pipeline.stages)
    images, verdicts = zip(*at_the_limits(slots, released(recipe).image()), strict=True)
    assert tuple(map(slots.check, images)) == verdicts
    assert set(verdicts) == set(Verdict) - {Verdict.OTHER_EAR}


def test_every_single_bit_flip_is_refused():
    slots, good = slots_among(slotted().pipeline.stages), released().image()
    assert slots.check(good) is Verdict.LOADED
    for place, bit in np.ndindex(len(good), 16):
        words = good.copy()
        words.view(np.uint16)[place] ^= 1 << bit
        assert slots.check(words) is not Verdict.LOADED


@pytest.mark.parametrize("ticks", range(8))
def test_a_word_waits_for_the_start_of_a_step(ticks):
    design = slotted()
    slots, engine = (
        slots_among(design.pipeline.stages),
        earsmith.open_engine("sim", design.firmware()),
    )
    engine.process(np.zeros(64 * ticks, np.int16))
    engine.load_word(released().image(), 2)
    first, second = engine.process(np.zeros(64 * 24, np.int16), slots.statuses).trace.values()
    wait = (slots.schedule.phase - ticks) % 8
    expected = [Status.WAITING] * wait + [Status.STARTING] * 8 + [Status.LISTENING] * (16 - wait)
    assert second[:, 0].tolist() == expected
    assert set(first[:, 0]) == {Status.EMPTY}
