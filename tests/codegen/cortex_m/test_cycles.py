"""Each rule of the cycle models, on a snippet that is run and also proven."""

from functools import cache

import pytest

from earsmith.codegen.cores.arm import ArmMachine
from earsmith.codegen.cortex_m.cycles import cycle_model
from earsmith.codegen.cortex_m.stopwatch import Stopwatch
from earsmith.codegen.cortex_m.thumb import Code
from support.thumb import ARRAY, assembled, worst

# A snippet starts with r1 and r3 at an array, and 0 in r0 and r2. The figures are likely and most.
M4_MANUAL = {
    "ldr r0, [r1]; ldr r1, [r2]": (3, 4),
    "ldr r0, [r1, r2]; str r0, [r3, #20]": (3, 4),
    "ldr r0, [r1, r2]; str r1, [r3, r2]": (3, 4),
    "ldr r0, [r1, r0]; ldr r1, [r2]; ldr r2, [r3, #4]": (4, 6),
    "str r0, [r1, #4]": (1, 2),
    "ldrd r0, r2, [r1]": (3, 3),
    "stm r1, {r0, r2-r8}": (9, 9),
    "tbb [pc, r0]; .byte 1, 1": (6, 6),
    "adr r0, 1f + 1; str r0, [r1]; ldr pc, [r1]; 1:": (1 + 1 + 5, 1 + 2 + 5),
}
M4_RULES = {
    "adds r0, #1; muls r0, r2; smlad r0, r0, r0, r0; smull r0, r1, r2, r3": (4, 4),
    "mla r0, r1, r2, r3; mls r0, r1, r2, r3": (2, 4),
    "udiv r0, r1, r3; sdiv r0, r1, r3": (14, 24),
    "ldrsh r0, [r1, #2]": (2, 2),
    "ldr r0, [pc, #0]": (2, 3),
    "ldrb r0, [r1]; ldrb r0, [r2, r0]": (4, 4),  # the second needs the first
    "str r0, [r1, r2]": (2, 2),
    "str r0, [r1]; ldr r0, [r1]": (3, 4),  # nothing is pipelined after a store
    "ldr r0, [r1]; ldrd r0, r2, [r1]; ldr r0, [r1]": (7, 7),
    "adds r1, #4; ldr r0, [r1]": (4, 4),
    "adds r2, #4; ldr r0, [r1, r2]": (4, 4),
    "adds r1, #4; nop; ldr r0, [r1]": (4, 4),
    "adds r0, #4; str r0, [r1]": (2, 3),  # what is stored is no address
    "ldr r0, [r1, #2]": (3, 3),
    "ldr r0, [r1, #1]": (4, 4),
    "ldrh r0, [r1, #1]": (3, 3),
    "push {r4, r5, r6}; pop {r4, r5, r6}": (8, 8),
    "cmp r0, #0; it eq; moveq r0, #1": (2, 3),
    "cmp.w r0, #0; it eq; moveq r0, #1": (3, 3),
    "cmp r0, #0; bne 1f; nop; 1:": (3, 3),
    "cmp r0, #0; beq 1f; nop; 1:": (3, 5),
    "cbz r0, 1f; nop; 1: nop.w": (3, 5),
    "b 1f; 1: nop.w": (4, 5),  # a wide instruction across two words
    "adr r0, 1f + 1; bx r0; 1:": (4, 5),
    "movs r0, #3; 1: subs r0, #1; bne 1b": (1 + 3 + 2 + 2 + 1, 1 + 3 + 4 + 4 + 1),
    "mov r3, lr; bl 1f; mov lr, r3; b 2f; 1: push {lr}; pop {pc}; 2:": (12, 17),
}
M0_PLUS_RULES = {
    "adds r0, #1; lsls r0, r2; sxth r0, r0; muls r0, r2": 4,
    "ldr r0, [r1]; ldrsh r0, [r1, r2]; ldr r0, [pc, #0]": 6,
    "adds r1, #4; str r0, [r1]; strb r0, [r1, r2]": 5,
    "ldm r1!, {r0, r2, r3}": 4,
    "stm r1!, {r0, r2}": 3,
    "push {r4, r5, r6}; pop {r4, r5, r6}": 8,
    "cmp r0, #0; bne 1f; nop; 1:": 3,
    "cmp r0, #0; beq 1f; nop; 1:": 3,
    "b 1f; 1:": 2,
    "add pc, r0; nop": 2,
    "mov r3, lr; bl 1f; mov lr, r3; b 2f; 1: push {r4, lr}; pop {r4, pc}; 2:": 4 + 3 + 3 + 5,
}
SNIPPETS = {"cortex-m4": M4_MANUAL | M4_RULES, "cortex-m0plus": M0_PLUS_RULES}
RETURN = {"cortex-m4": (3, 4), "cortex-m0plus": (2, 2)}


@cache
def built(core):
    functions = {f"f{n}": f"{text}; bx lr" for n, text in enumerate(SNIPPETS[core])}
    caller = "push {r4, lr}; mov r4, r0; movs r0, #0; blx r4; pop {r4, pc}"
    program = assembled(core, {"caller": caller} | functions)
    return program, ArmMachine(core, program)


def cycles(core, snippet, multiplier="fast"):
    """The likely and the most of a run, which the proof must match."""
    program, machine = built(core)
    name, others = f"f{list(SNIPPETS[core]).index(snippet)}", (ARRAY.start, 0, ARRAY.start)
    with machine.recording(name, "caller", accesses=True) as recording:
        machine.call("caller", program.functions[name].start | 1, *others)
    stopwatch = Stopwatch(Code(program), cycle_model(core, multiplier))
    (likely,), (most,) = (stopwatch.cycles(recording, most) for most in (False, True))
    assert worst(core, program, name, (0, *others), multiplier).cycles == most
    return likely - RETURN[core][0], most - RETURN[core][1]


@pytest.mark.parametrize(("snippet", "expected"), SNIPPETS["cortex-m4"].items())
def test_the_m4(snippet, expected):
    assert cycles("cortex-m4", snippet) == expected


@pytest.mark.parametrize(("snippet", "expected"), M0_PLUS_RULES.items())
def test_the_m0plus(snippet, expected):
    assert cycles("cortex-m0plus", snippet) == (expected, expected)


def test_the_small_multiplier_takes_32_cycles():
    assert cycles("cortex-m0plus", next(iter(M0_PLUS_RULES)), "small") == (35, 35)


def test_misaligned_accesses_are_remembered_for_runs_that_do_not_record_them():
    program, machine = built("cortex-m4")
    name = f"f{list(SNIPPETS['cortex-m4']).index('ldr r0, [r1, #1]')}"
    stopwatch, counts = Stopwatch(Code(program), cycle_model("cortex-m4")), []
    for accesses in (False, True, False):
        with machine.recording(name, "caller", accesses) as recording:
            machine.call("caller", program.functions[name].start | 1, ARRAY.start)
        counts += stopwatch.cycles(recording).tolist()
    assert counts == [5, 7, 7]


def test_recording_an_access_inside_an_it_block_does_not_disturb_the_run():
    text = "cmp r0, r0; it eq; ldreq r1, [r0]; cmp r0, #0; b 1f; 1: movs r0, #8; bx lr"
    machine = ArmMachine("cortex-m4", assembled("cortex-m4", {"f": text}))
    with machine.recording("f", "", accesses=True):
        assert machine.call("f", ARRAY.start) == 8
