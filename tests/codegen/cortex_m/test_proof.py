"""Bounds on small programs, whose worst cases can be counted or found by trying every input."""

from functools import cache

import pytest

from earsmith.codegen.cores.arm import ArmMachine
from earsmith.codegen.cores.program import cross_compile
from earsmith.codegen.cortex_m import proof
from earsmith.codegen.cortex_m.cycles import cycle_model
from earsmith.codegen.cortex_m.proof import Prover
from earsmith.codegen.cortex_m.stopwatch import Stopwatch
from earsmith.codegen.cortex_m.thumb import Code
from earsmith.codegen.costs import UnboundedError
from earsmith.codegen.toolchain import Toolchain
from support.thumb import ARRAY, TIMED_CORES, assembled, worst

# r0 points to an array, and nothing is known of r1 and r2. The figures are instructions and stack.
COUNTED = {
    "cmp r1, #9; beq 1f; nop; nop; 1: bx lr": (5, 0),
    "cmp r1, #9; bne 1f; push {r4-r7}; pop {r4-r7}; bx lr; 1: nop; nop; nop; bx lr": (6, 16),
    "movs r2, #10; 1: cbz r1, 2f; nop; 2: ldr r1, [r0]; subs r2, #1; bne 1b; bx lr": (52, 0),
    "and r1, #7; 1: subs r1, #1; bpl 1b; bx lr": (18, 0),
    "cmp r1, #3; ite gt; movgt r2, #2; movle r2, #5; 1: subs r2, #1; bne 1b; bx lr": (15, 0),
    "cmp r1, #3; blo 1f; bx lr; 1: cmp r1, #5; blo 2f; 3: b 3b; 2: bx lr": (5, 0),
    "movs r2, #4; cbz r1, 2f; 1: nop; 2: subs r2, #1; bne 1b; bx lr": (15, 0),  # two ways in
    "movs r2, #3; push {r2}; 1: pop {r2}; subs r2, #1; push {r2}; bne 1b; pop {r2}; bx lr": (16, 4),
    "movs r2, #3; vmov s5, r2; vpush {d2}; pop {r1, r3}; 1: subs r3, #1; bne 1b; bx lr": (11, 8),
    "movs r2, #3; vmov d1, r1, r2; vmov r3, r1, d1; 1: subs r1, #1; bne 1b; bx lr": (10, 0),
}
REFUSED = {
    "1: subs r1, #1; bne 1b; bx lr": "has a loop whose count depends on data",
    "1: ldr r1, [r0], #4; cmp r1, #0; bne 1b; bx lr": "has a loop whose count depends on data",
    "1: b 1b": "does not end within",
    "ldrh r1, [r0]; strb r2, [r0, r1]; bx lr": "stores at an index",
    "ldr r1, [r0]; bx r1": "jumps to an address that depends on data",
    "and r1, #12; push {r0-r2, lr}; str r2, [sp, r1]; pop {r0-r2, pc}": "jumps to an address",
    "sub sp, sp, r1; bx lr": "an amount of stack that depends on data",
    "2: push {lr}; cbz r1, 1f; subs r1, #1; bl 2b; 1: pop {pc}": "recursion",
    "cbz r1, 1f; udf #0; 1: bx lr": "can reach a trap",
    "wfi; bx lr": "does not cover, `wfi`",
    "vadd.f32 s0, s0, s1; bx lr": "does not cover, `vadd`",
}


@cache
def snippets():
    functions = {f"f{n}": f".fpu fpv4-sp-d16; {text}" for n, text in enumerate(COUNTED | REFUSED)}
    return assembled("cortex-m4", functions)


def worst_of(snippet):
    return worst("cortex-m4", snippets(), f"f{list(COUNTED | REFUSED).index(snippet)}")


@pytest.mark.parametrize(("snippet", "expected"), COUNTED.items())
def test_the_longest_path_and_the_deepest_stack(snippet, expected):
    bound = worst_of(snippet)
    assert (bound.instructions, bound.stack_bytes) == expected


@pytest.mark.parametrize(("snippet", "reason"), REFUSED.items())
def test_what_cannot_be_bounded_is_refused_with_its_place(snippet, reason, monkeypatch):
    monkeypatch.setattr(proof, "MOST_INSTRUCTIONS", 10_000)
    with pytest.raises(UnboundedError, match=rf"{reason}.* \(at f\d+\+0x"):
        worst_of(snippet)


def test_a_stage_is_followed_again_when_an_argument_on_the_stack_differs():
    functions = {
        "tick": "push {r0, lr}; movs r0, #0; bl stage; pop {r0, pc}",
        "stage": "ldr r0, [sp]; 1: subs r0, #1; bne 1b; bx lr",
    }
    code = Code(assembled("cortex-m4", functions))
    prover = Prover(code, cycle_model("cortex-m4"), {"stage": "stage"})
    assert [prover.worst("tick", [n], {}).instructions for n in (2, 9, 2)] == [10, 24, 10]


def test_a_stage_may_not_write_to_the_words_that_the_proof_rests_on():
    code = Code(assembled("cortex-m4", {"tick": "b stage", "stage": "strb r1, [r0, #3]; bx lr"}))
    with pytest.raises(UnboundedError, match="careless can overwrite the place in the schedule"):
        Prover(code, cycle_model("cortex-m4"), {"stage": "careless"}).worst(
            "tick", [ARRAY.start], {ARRAY.start: 0}
        )


IN_C = """
#define TOUCH(n) a[n] = a[n + 1] + n
void cases(volatile int *a, int x) {
    switch (x) {
    case 0: TOUCH(0); break;
    case 1: TOUCH(9); TOUCH(1); break;
    case 2: TOUCH(2); break;
    case 3: TOUCH(3); TOUCH(4); TOUCH(5); TOUCH(6); TOUCH(7); break;
    case 4: TOUCH(8); break;
    case 5: TOUCH(10); break;
    case 6: TOUCH(11); break;
    }
}
void ring(volatile int *a, int x) { int i; for (i = 0; i < 5; i++) a[(x + i) & 15] = i; }
void search(volatile int *a, int x) { int i; for (i = 0; i < 12 && i != x; i++) TOUCH(i); }
void clamped(volatile int *a, int x) {
    int i, count = x < 9 ? x : 9;
    __asm__("" : "+r"(count));
    for (i = 0; i < count; i++) TOUCH(i);
}
void caller(void (*f)(int *, int), int *a) { int x; for (x = -3; x < 20; x++) f(a, x); }
"""
FUNCTIONS = ["cases", "ring", "search", "clamped"]


@pytest.mark.parametrize("core", TIMED_CORES)
@pytest.mark.parametrize(("own", "flags"), [(False, ""), (True, ""), (True, "-Os"), (True, "-O0")])
def test_compiled_c_meets_its_bound_exactly(core, own, flags, request):
    toolchain = Toolchain.parse(request.getfixturevalue("arm_gcc") if own else None, flags)
    program = cross_compile(core, {"a.c": IN_C}, "caller", toolchain, FUNCTIONS)
    machine, stopwatch = ArmMachine(core, program), Stopwatch(Code(program), cycle_model(core))
    for name in FUNCTIONS:
        with machine.recording(name, "caller") as recording:
            machine.call("caller", program.functions[name].start | 1, ARRAY.start)
        seen = recording.instructions([]).max(), stopwatch.cycles(recording, most=True).max()
        bound = worst(core, program, name)
        assert (bound.instructions, bound.cycles) == seen, name
        assert bound.stack_bytes >= recording.stack_bytes
