import pytest

import earsmith
from earsmith.codegen.cores import open_machine
from earsmith.codegen.cores.program import cross_compile
from earsmith.codegen.toolchain import Toolchain

SOURCE = r"""
#define NAKED __attribute__((naked))
NAKED void helper(void) { __asm__("nop\n ret"); }
NAKED void stage(int n) {
    __asm__("addi sp, sp, -32\n sw ra, 0(sp)\n"
            "1: mul a1, a0, a0\n addi a0, a0, -1\n bnez a0, 1b\n"
            "jal helper\n lw ra, 0(sp)\n addi sp, sp, 32\n ret");
}
NAKED void tick(int n) { __asm__("addi sp, sp, -16\n sw ra, 12(sp)\n jal stage\n"
                                 "lw ra, 12(sp)\n addi sp, sp, 16\n ret"); }
void caller(void) { volatile int n; for (n = 1; n < 4; n++) tick(n); }
NAKED void counts_zeros(void) { __asm__(".option arch, +zbb\n clz a0, a0\n ret"); }
"""


def load(source, entry, keep=(), toolchain=None):
    program = cross_compile("rv32imc", {"a.c": source}, entry, toolchain or Toolchain(), keep)
    return open_machine("rv32imc", program)


def test_instructions_and_stack_of_a_program_counted_by_hand():
    cpu = load(SOURCE, "caller", ["counts_zeros"])
    with cpu.recording("tick", "caller") as recording:
        cpu.call("caller")
    assert recording.instructions(["stage"]).tolist() == [[8 + 3 * n, 6] for n in (1, 2, 3)]
    assert recording.stack_bytes == 16 + 32


def test_an_instruction_from_zbb_is_a_fault():
    with pytest.raises(earsmith.EarsmithError, match="rv32imc faulted in counts_zeros"):
        load(SOURCE, "caller", ["counts_zeros"]).call("counts_zeros")


@pytest.mark.slow
def test_code_that_needs_the_compilers_helpers_gets_them():
    source = "int f(int a, int b) { return (int)(((long long)a << 32) / b >> 16); }"
    assert load(source, "f").call("f", 3, 4) == 3 * 2**16 // 4


@pytest.mark.slow
def test_a_program_for_the_64_bit_core_is_refused(risc_v_gcc):
    wide = Toolchain((risc_v_gcc,), ("-march=rv64imac", "-mabi=lp64"))
    with pytest.raises(earsmith.EarsmithError, match="did not link an ELF file for rv32imc"):
        load("int f(void) { return 1; }", "f", toolchain=wide)
