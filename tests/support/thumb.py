"""Small programs for a Cortex-M core, and their proven worst cases."""

import json

from earsmith.codegen.cores.program import cross_compile
from earsmith.codegen.cortex_m.cycles import cycle_model
from earsmith.codegen.cortex_m.proof import Prover
from earsmith.codegen.cortex_m.thumb import Code
from earsmith.codegen.toolchain import Toolchain

TIMED_CORES = ["cortex-m0plus", "cortex-m4"]
ARRAY = range(0x2001_0000, 0x2001_0400)  # where a Machine allocates first


def assembled(core, functions, flags=None):
    """`functions` has each one's instructions, parted by semicolons. Each starts on a word."""
    source = "".join(
        f"__attribute__((naked, aligned(4))) void {name}(void) "
        f"{{ __asm__({json.dumps(text.replace(';', chr(10)))}); }}\n"
        for name, text in functions.items()
    )
    names = list(functions)
    return cross_compile(core, {"a.c": source}, names[0], Toolchain.parse(None, flags), names)


def worst(core, program, function, arguments=(ARRAY.start,), multiplier="fast"):
    """Nothing is known of any further arguments."""
    prover = Prover(Code(program), cycle_model(core, multiplier), {}, [ARRAY])
    return prover.worst(function, arguments, {})
