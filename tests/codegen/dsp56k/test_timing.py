"""The cycle table against Hatari, with the code and each space's data on the chip and off it."""

from itertools import product

import pytest

from earsmith.codegen.dsp56k.assembler import assemble
from earsmith.codegen.dsp56k.decoder import decode_all
from earsmith.codegen.dsp56k.hatari import Job
from earsmith.codegen.dsp56k.intervals import Interval
from earsmith.codegen.dsp56k.machine import LINEAR, MODIFIERS, Machine, Memory
from earsmith.codegen.dsp56k.paths import Walk

pytestmark = pytest.mark.usefixtures("dsp56k_tools")

MODES = ["(r0)", "(r0)+", "(r0)-", "(r0)+n0", "(r0)-n0", "(r0+n0)", "-(r0)"]
# R0 and {x} point into X, R4 and {y} into Y. Each word there is 3, and so is N0.
SNIPPETS = [
    *("nop", "mac x0,y0,a", "div x0,a", "norm r2,a", "tgt x0,a", "tlt x0,a r1,r2", "andi #1,ccr"),
    *("move #<1,r1", "move #>1,x0", "move a,x0", "move (r0)+n0", "lua (r0)+n0,r1", "movec m0,m1"),
    *(f"move x:{mode},x0" for mode in MODES),
    *("move a,x:(r0+n0)", "move x:<8,a", "move x:{x},a", "move a,y:{y}", "move y:-(r4),b"),
    *("move l:(r4),ab", "move a,l:(r4)+", "move l:{y},x", "move l:<8,y"),
    *("move x:(r0)+,x0 y:(r4)+,y0", "move a,x:(r0)- b,y:(r4)"),
    *("move x:(r0+n0),x0 a,y0", "move a,x0 y:{y},y0", "move a,x:(r0) x0,a"),
    *("movec #<7,m1", "movec #$ffff,m1", "movec x:(r0+n0),m1", "movec m1,y:{y}", "movec x:<8,m1"),
    *("movem p:(r4),x0", "movem p:{y},x0", "movem p:<8,x0"),
    *("bset #1,x:<8", "bclr #1,x:(r0+n0)", "bchg #1,y:{y}", "btst #1,y:(r4)", "bset #1,x0"),
    *("jmp <@", "jmp @", "jeq <@", "jne <@", "jeq @", "jne @", "move #>@,r1|nop|jmp (r1)"),
    "move #>@+1,r1|nop|jmp -(r1)",
    *("jclr #0,x:<8,@", "jset #0,x:(r0),@", "jclr #0,x:(r0+n0),@", "jset #0,n0,@"),
    *("jsr <leaf", "jsr leaf", "clr a|jseq <leaf", "clr a|jsne leaf", "jsset #0,x:(r0),leaf"),
    *("rep #5|mac x0,y0,a x:(r0)+,x0 y:(r4)+,y0", "rep n0|asl a", "rep x:<8|nop", "rep y:(r4)|nop"),
    *("rep x:-(r0)|nop", "do #4,@|move x:(r0)+,x0", "do n0,@|nop", "do x:(r0+n0),@|nop|nop"),
]
DATA = [range(0x30), range(0x2000, 0x2030)]


def routine(label, snippet, x, y):
    setup = f"move #>{x},r0|move #>{y},r4|move #<3,n0|nop"
    lines = f"{setup}|{snippet.format(x=x, y=y)}".replace("@", f"{label}_on").split("|")
    return "\n ".join([label, *lines]) + f"\n{label}_on\n movec m0,m1\n rts\n"


@pytest.mark.parametrize("origin", [0x40, 0x400])
def test_each_instruction_takes_the_cycles_that_hatari_counts(origin):
    threes = {(space, address): 3 for space in "XY" for span in DATA for address in span}
    memory = Memory(threes, dict.fromkeys("XY", (Interval(0, 0x3FFF),)))
    cases = list(product(SNIPPETS, *[[span[0x10] for span in DATA]] * 2))
    per_run = 32 if origin < 0x200 else 160  # What the chip, or a short jump, has room for.
    counted, predicted = {}, {}
    for first in range(0, len(cases), per_run):
        batch = {f"case{n}": case for n, case in enumerate(cases[first : first + per_run])}
        routines = "".join(routine(label, *case) for label, case in batch.items())
        image = assemble(f" org p:{origin}\nleaf rts\n{routines}")
        assert origin > 0x200 or max(image.lines["P"]) < 0x200
        job, code = Job(image), decode_all(image)
        for label, case in batch.items():
            for space, span in product("XY", DATA):
                job.write(space, span.start, [3] * len(span))
            job.call(label)
            machine = Machine(memory, dict.fromkeys(MODIFIERS, LINEAR), {})
            predicted[case] = Walk(code, {}).call(image.symbols[label], machine).cycles
        counted |= zip(batch.values(), job.run({}).total_cycles.tolist(), strict=True)
    assert {case: (n, counted[case]) for case, n in predicted.items() if n != counted[case]} == {}
