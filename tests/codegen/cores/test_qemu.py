import gc
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import earsmith
from earsmith.codegen.cores import machine, open_machine
from earsmith.codegen.cores.program import cross_compile
from earsmith.codegen.cores.qemu import BlockLog
from earsmith.codegen.toolchain import Toolchain

pytestmark = pytest.mark.usefixtures("qemu_arm")

M55 = "cortex-m55"
SOURCE = r"""
#define NAKED __attribute__((naked))
NAKED void helper(void) { __asm__("nop\n bx lr"); }
NAKED void stage(int n) {
    __asm__("push {r4, lr}\n sub sp, #16\n str r0, [sp]\n dls lr, r0\n"
            "1: cmp r0, #2\n ite eq\n moveq r1, #1\n movwne r1, #4660\n"
            "vpt.i16 eq, q0, q1\n vaddt.i16 q0, q0, q1\n le lr, 1b\n"
            "bl helper\n add sp, #16\n pop {r4, pc}");
}
NAKED void tick(int n) { __asm__("push {r4, lr}\n bl stage\n pop {r4, pc}"); }
int caller(int *calls) { volatile int n; ++*calls; for (n = 1; n < 4; n++) tick(n); return *calls; }
int sixth(int a, int b, int c, int d, int e, int f) { return f; }
int load(volatile int *p) { return *p; }
NAKED void undefined(void) { __asm__("udf #0"); }
NAKED void overflow(void) { __asm__("1: push {r0}\n b 1b"); }
NAKED void hang(void) { __asm__("1: b 1b"); }
"""
KEPT = ["sixth", "load", "undefined", "overflow", "hang"]


@pytest.fixture(scope="module")
def program():
    return cross_compile(M55, {"a.c": SOURCE}, "caller", Toolchain(), KEPT)


@pytest.fixture
def started(monkeypatch):
    """The emulators that are started from now on."""
    processes = []

    class Noted(subprocess.Popen):
        def __init__(self, command, *arguments, **options):
            super().__init__(command, *arguments, **options)
            if "-kernel" in command:
                processes.append(self)

    monkeypatch.setattr(subprocess, "Popen", Noted)
    return processes


def test_instructions_and_stack_of_a_program_counted_by_hand(program):
    cpu = open_machine(M55, program)
    calls = cpu.allocate(4)
    for turn in (1, 3):
        assert cpu.call("caller", calls) == turn
        with cpu.recording("tick", "caller") as recording:
            assert cpu.call("caller", calls) == turn + 1
        assert recording.instructions(["stage"]).tolist() == [[9 + 7 * n, 3] for n in (1, 2, 3)]
        assert recording.stack_bytes == 8 + 8 + 16


def test_one_process_serves_every_call_and_ends_with_its_machine(program, started):
    cpu, sent = open_machine(M55, program), np.arange(300_000, dtype=np.int32)  # many pipes full
    address, received = cpu.allocate(sent.nbytes), np.empty_like(sent)
    cpu.write(address, sent)
    assert [cpu.call("load", address + 4 * n) for n in range(100)] == list(range(100))
    assert cpu.call("sixth", 1, 2, 3, 4, 5, -1) == 2**32 - 1
    cpu.read_into(received, address)
    np.testing.assert_array_equal(received, sent)
    assert [process.poll() for process in started] == [None]
    del cpu
    gc.collect()
    assert started[0].returncode is not None


def test_the_emulator_ends_by_itself_if_python_is_gone(program, started):
    cpu = open_machine(M55, program)
    cpu.call("sixth")
    started[0].stdin.close()
    assert started[0].wait(60) == 0


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("load", "faulted in load: access to memory that is not there"),
        ("undefined", "faulted in undefined: undefined instruction"),
        ("overflow", "faulted in overflow: stack overflow"),
        ("hang", "hung in hang"),
    ],
)
def test_a_fault_or_a_hang_is_an_error_and_the_end(program, function, message, monkeypatch):
    cpu = open_machine(M55, program)
    cpu.call("sixth")
    if function == "hang":
        monkeypatch.setattr(machine, "TIMEOUT_S", 0.05)
    with pytest.raises(earsmith.EarsmithError, match=f"{M55} {message}"):
        cpu.call(function, 0x1FFF_FFFC)
    with pytest.raises(earsmith.EarsmithError, match="has stopped; open a new engine"):
        cpu.call("sixth")


def test_a_program_that_is_too_large_is_refused():
    source = {"a.c": "const char big[600000] = {1}; int f(int i) { return big[i]; }"}
    with pytest.raises(earsmith.EarsmithError, match="has room from 0x1000 to 0x80000"):
        open_machine(M55, cross_compile(M55, source, "f", Toolchain()))


@pytest.mark.parametrize("command", [earsmith.verify, earsmith.budget])
def test_a_missing_qemu_is_an_error(command, speech, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(earsmith.EarsmithError, match="apt-get install qemu-system-arm"):
        command(speech, {}, target=M55)


def test_a_qemu_that_lacks_the_board_is_quoted(program, monkeypatch, tmp_path):
    old = Path(tmp_path, "qemu-system-arm")
    old.write_text("#!/bin/sh\necho unsupported machine type >&2\nexit 1\n")
    old.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with pytest.raises(earsmith.EarsmithError, match="has stopped: unsupported machine type"):
        open_machine(M55, program).call("sixth")


RUN = b"Trace 0: 0x7f00 [00800400/00010020/00000110/ff000200] f\n"
LISTED = b"OP:\n ld_i32 tmp0\n\n ---- 00010020 0 0\n mov_i32 r0,r1\n\n ---- 00010022 0 0\n\n"


def test_a_block_that_was_stopped_before_it_ran_is_not_counted():
    stopped = b"Stopped execution of TB chain before 0x7f00 [00010020] f\n"
    assert BlockLog().blocks(LISTED + RUN + RUN + stopped + RUN) == [0x10020 << 32 | 2] * 2


def test_a_log_that_lists_no_instructions_gives_no_count():
    with pytest.raises(earsmith.EarsmithError, match="ran code that its log does not list"):
        BlockLog().blocks(RUN)
