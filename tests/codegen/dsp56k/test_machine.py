"""Random programs, after which Hatari's registers must lie within the intervals."""

import random

import pytest

from earsmith.codegen.dsp56k.assembler import assemble
from earsmith.codegen.dsp56k.decoder import decode_all
from earsmith.codegen.dsp56k.hatari import Job
from earsmith.codegen.dsp56k.intervals import Interval
from earsmith.codegen.dsp56k.machine import LINEAR, MODIFIERS, WORD, Machine, Memory
from earsmith.codegen.dsp56k.paths import Walk

pytestmark = pytest.mark.usefixtures("dsp56k_tools")

INPUTS = ["x0", "x1", "y0", "y1", "a", "b", "r1", "n1"]
SHOWN = [*INPUTS, "a0", "a1", "b0", "b1", "r2"]
CONDITIONS = ["eq", "ne", "lt", "le", "gt", "ge", "mi", "pl", "cs", "nr"]
# A is either accumulator and B the other, S a source, P two factors, and C a condition.
SNIPPETS = [
    *(
        f"{name} A"
        for name in ["clr", "tst", "neg", "abs", "asl", "asr", "lsr", "rol", "not", "rnd"]
    ),
    *(f"{name} S,A" for name in ["add", "sub", "cmp", "cmpm", "tfr", "and", "or", "div"]),
    *(f"{name} B,A" for name in ["add", "sub", "cmp", "tfr", "addl", "subr"]),
    *(f"{name} {sign}P,A" for name in ["mpy", "mac", "macr"] for sign in ["", "-"]),
    *("add x,A", "sub y,A", "norm r2,A", "btst #3,S", "bchg #20,S", "andi #$f0,ccr"),
    *("move A,S", "move S,A", "move A0,S", "move A1,S", "move S,A0", "move S,A1", "move S,A2"),
    *("move A,r1", "move r1,A", "move S,n1", "move #<$85,S", "move #<$85,A1", "move #>-3,A"),
    *("add S,A A,S", "cmp S,A B,A", "move A,x:(r3) x0,A", "move x:<20,A"),
    *("move A,x:<20", "move A,l:<20", "move l:<20,A", "move l:<20,x", "move x:(r3),S"),
    *("move x:(r3),x0 A,y1", "move A,x1 y:(r3),y0", "move y0,A A,y:(r3)"),
    *(
        "move (r1)+n1",
        "move (r1)-n1",
        "move (r1)-",
        "lua (r1)+n1,r2",
        "movec #<5,m1",
        "movec m0,m1",
    ),
    *("movec #<5,m1|move #<9,r1|move #<4,n1|nop|move (r1)-n1|move (r1)+",) * 2,
    *("tfr x0,A|cmp x0,A|tC B,A", "clr A|jC <@|tfr B,A") * 3,
    *("tC S,A", "tC B,A r1,r2", "cmp S,A|tC S,A", "sub S,A|tC S,A", "cmp B,A|tC B,A") * 4,
    *("cmp S,A|jC <@|tfr B,A", "tst A|jC <@|neg A", "jset #9,S,@|clr A", "and S,A|tst A|tC S,A")
    * 3,
]


def statement(rng, label):
    first, second = rng.sample("ab", 2)
    factors = rng.choice(["x0,x0", "y0,y0", "x1,x0", "y1,y0", "x0,y1", "y0,x0", "x1,y0", "y1,x1"])
    choices = {"A": first, "B": second, "S": rng.choice(INPUTS[:4]), "P": factors, "@": label}
    choices |= {"C": rng.choice(CONDITIONS), "|": "\n "}
    return f" {rng.choice(SNIPPETS).translate(str.maketrans(choices))}\n{label} nop\n"


def around(rng, value):
    reach = [rng.choice([0, 0, 1, 2 ** rng.randrange(25)]) for _ in range(2)]
    return Interval(value - reach[0], value + reach[1]).clamped(WORD)


@pytest.mark.parametrize("seed", range(8))
def test_the_chip_stays_within_the_intervals(seed):
    rng, programs = random.Random(seed), 150
    source = " org p:$40\nload\n move #<20,r3\n"
    source += "".join(f" move x:<{n},{name}\n" for n, name in enumerate(INPUTS)) + " rts\nshow\n"
    source += "".join(f" move {name},y:<{n}\n" for n, name in enumerate(SHOWN))
    source += " movec m0,m1\n rts\n"
    for n in range(programs):
        body = "".join(statement(rng, f"on{n}_{step}") for step in range(5))
        source += f"program{n} jsr <load\n{body} jmp <show\n"
    image = assemble(source)
    job, code, expected = Job(image), decode_all(image), []
    memory = Memory({}, dict.fromkeys("XY", (Interval(0, 63),)))
    for n in range(programs):
        values = [rng.randrange(-(2**23), 2**23) >> rng.choice([0, 0, 12, 22]) for _ in INPUTS]
        job.write("X", 0, values)
        job.call(f"program{n}")
        job.read("Y", 0, len(SHOWN))
        known = {("X", address): around(rng, value) for address, value in enumerate(values)}
        machine = Machine(memory, dict.fromkeys(MODIFIERS, LINEAR), known)
        after = Walk(code, {}).call(image.symbols[f"program{n}"], machine)
        expected.append([after.words.get(("Y", address), WORD) for address in range(len(SHOWN))])

    outside = [
        (n, name, value, interval)
        for n, (values, intervals) in enumerate(zip(job.run().reads, expected, strict=True))
        for name, value, interval in zip(SHOWN, values.tolist(), intervals, strict=True)
        if not Interval.of(value).within(interval)
    ]
    assert outside == []
    bounded = [intervals[SHOWN.index("a")] != WORD for intervals in expected]
    assert sum(bounded) > programs / 2
