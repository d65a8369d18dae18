import numpy as np
import pytest

import earsmith
from earsmith.codegen.cores import machine
from earsmith.codegen.cores.arm import ArmMachine
from earsmith.codegen.cores.program import cross_compile
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.toolchain import Toolchain
from earsmith.fixedpoint import image
from earsmith.fixedpoint.blocks.frontend import band_levels, frontend
from earsmith.fixedpoint.image import Verdict
from support.aids import aid
from support.cores import CORTEX_M

COUNTED = r"""
__attribute__((naked)) void helper(void) { __asm__("nop\n bx lr"); }
__attribute__((naked)) void stage(int n) {
    __asm__("push {r4, lr}\n sub sp, #16\n str r0, [sp]\n"
            "1: cmp r0, #2\n ite eq\n moveq r1, #1\n movwne r1, #4660\n subs r0, #1\n bne 1b\n"
            "bl helper\n add sp, #16\n pop {r4, pc}");
}
__attribute__((naked)) void tick(int n) { __asm__("push {r4, lr}\n bl stage\n pop {r4, pc}"); }
void caller(void) { volatile int n; for (n = 1; n < 4; n++) tick(n); }
"""


def load(core, source, entry, built_for=None):
    return ArmMachine(core, cross_compile(built_for or core, source, entry, Toolchain()))


def test_instructions_and_stack_of_a_program_counted_by_hand():
    cpu = load("cortex-m4", {"a.c": COUNTED}, "caller")
    with cpu.recording("tick", "caller") as recording:
        cpu.call("caller")
    assert recording.instructions(["stage"]).tolist() == [[8 + 6 * n, 3] for n in (1, 2, 3)]
    assert recording.stack_bytes == 8 + 8 + 16


def test_the_m0plus_refuses_packed_instructions():
    source = {"a.c": 'void f(void) { __asm__("smlad r0, r0, r0, r0"); }'}
    with pytest.raises(earsmith.EarsmithError, match="cortex-m0plus faulted in f"):
        load("cortex-m0plus", source, "f", built_for="cortex-m4").call("f")


def test_the_m0plus_faults_on_an_unaligned_word():
    cpu = load("cortex-m0plus", {"a.c": "int f(int *p) { return *p; }"}, "f")
    with pytest.raises(earsmith.EarsmithError, match="faulted in f"):
        cpu.call("f", cpu.allocate(8) + 2)


def test_a_hang_is_an_error(monkeypatch):
    monkeypatch.setattr(machine, "TIMEOUT_S", 0.05)
    with pytest.raises(earsmith.EarsmithError, match="hung in f"):
        load("cortex-m4", {"a.c": 'void f(void) { for (;;) __asm__(""); }'}, "f").call("f")


LEVELS_OF = """
#include "ha.h"
void levels_of(ha_state *state, ha_sample *x, ha_word *levels) {
    int i;
    ha_init(state);
    ha_process_block(state, x, x);
    ha_process_block(state, x + 64, x + 64);
    for (i = 0; i < HA_BANDS; i++) levels[i] = state->band_levels.log2_q8[i];
}
"""


@pytest.mark.parametrize("core", CORTEX_M)
def test_audio_may_lie_at_any_even_address(core, speech):
    cpu = load(core, Firmware(frontend()).c_sources | {"a.c": LEVELS_OF}, "levels_of")
    state, audio, levels = cpu.allocate(4096), cpu.allocate(512), cpu.allocate(32)
    frame, result = speech[20_000:20_128], np.empty((1, 16), np.int16)
    for offset in (0, 2, 4, 6):
        cpu.write(audio + offset, frame)
        cpu.call("levels_of", state, audio + offset, levels)
        cpu.read_into(result, levels)
        np.testing.assert_array_equal(result, band_levels(frame))


REFITS = """
#include "ha.h"
int refit(ha_state *state, const ha_word *words, size_t count, ha_sample *x) {
    int verdict, tick;
    ha_init(state);
    verdict = ha_load_fitting(state, words, count);
    for (tick = 0; tick < 8; tick++) ha_process_block(state, x + 64 * tick, x + 64 * tick);
    return verdict;
}
"""


def test_a_fitting_and_its_audio_may_lie_at_any_even_address_on_the_m0plus(speech):
    design, samples = aid(), speech[20_000:20_512]
    words = image.encode(aid("S2").pipeline)
    expected = earsmith.run(samples, design, fitting=words, keep_audio=True).audio
    sources = design.firmware().c_sources | {"a.c": REFITS}
    cpu = ArmMachine("cortex-m0plus", cross_compile("cortex-m0plus", sources, "refit", Toolchain()))
    state, fitting, audio = (cpu.allocate(8192) for _ in range(3))
    for offset in (0, 2, 4, 6):
        cpu.write(fitting + offset, words)
        cpu.write(audio + offset, samples)
        verdict = cpu.call("refit", state, fitting + offset, len(words), audio + offset)
        actual = np.empty_like(samples)
        cpu.read_into(actual, audio + offset)
        assert verdict == Verdict.LOADED
        np.testing.assert_array_equal(actual, expected)
