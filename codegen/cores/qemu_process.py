"""One run of `qemu-system-arm`, with a monitor inside that reads, writes and calls on request."""

import os
import re
import select
import shutil
import struct
import subprocess
import tempfile
import time
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from earsmith.codegen.cores import machine
from earsmith.codegen.cores.machine import STACK, STACK_BYTES
from earsmith.codegen.targets import TARGETS
from earsmith.codegen.templates import environment
from earsmith.codegen.toolchain import build, bundled_compiler
from earsmith.fixedpoint.errors import EarsmithError

PROGRAM = "qemu-system-arm"
INSTALL_LINE = f"sudo apt-get install {PROGRAM}"
MONITOR_BYTES, CODE_BYTES = 1 << 12, 1 << 19  # both from address 0
_MOST_LOG_BYTES = 1 << 30  # which only a loop without end reaches
_LINKER_SCRIPT = "SECTIONS { .text 0 : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } }"
_OPTIONS = "-nodefaults -display none -semihosting-config enable=on,target=native"
_REQUEST, _REPLY = struct.Struct("<10I"), struct.Struct("<3I")


class Verb(IntEnum):
    WRITE = 0
    READ = 1
    CALL = 2


class Reply(NamedTuple):
    faults: int  # CFSR, or 0 if the function returned
    value: int  # its result, or the address of the instruction that faulted
    stack_pointer: int  # at the fault


def is_installed() -> bool:
    return shutil.which(PROGRAM) is not None


@cache
def qemu_version() -> str:
    banner = subprocess.run(
        [PROGRAM, "--version"], stdin=subprocess.DEVNULL, capture_output=True, text=True
    ).stdout
    found = re.search(r"version ([\d.]+)", banner)
    return f"QEMU {found[1]}" if found else "QEMU"


class QemuProcess:
    """It lasts until it is stopped or collected, or its core faults. `log` is QEMU's `-d`."""

    def __init__(self, core: str, log: str = "") -> None:
        if not is_installed():
            raise EarsmithError(
                f"the {core} target needs {PROGRAM}, which is not on the PATH; "
                f"on Debian or Ubuntu: {INSTALL_LINE}"
            )
        command = [PROGRAM, "-M", TARGETS[core].cpu_model, *_OPTIONS.split()]
        command += ["-kernel", str(_monitor()), *(["-d", log] if log else [])]
        command += ["-dfilter", f"{MONITOR_BYTES:#x}+{CODE_BYTES:#x}"]  # the monitor logs nothing
        with ExitStack() as held:
            try:
                # QEMU appends to it, so it can be emptied from here.
                self._log = held.enter_context(tempfile.TemporaryFile("a+b", buffering=0))
                pipe = subprocess.PIPE
                process = subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=self._log)
            except OSError as error:
                raise EarsmithError(f"cannot run {PROGRAM}: {error.strerror}") from error
            held.enter_context(process)
            held.callback(process.kill)
            self.stop = weakref.finalize(self, held.pop_all().close)
        assert process.stdin
        assert process.stdout
        self._requests, self._replies = process.stdin, process.stdout
        os.set_blocking(self._requests.fileno(), False)

    def write(self, address: int, data: bytes) -> None:
        self._exchange(_request(Verb.WRITE, address, size=len(data)) + data, 0)

    def read(self, address: int, size: int) -> bytearray:
        return self._exchange(_request(Verb.READ, address, size=size), size)

    def call(self, address: int, arguments: Sequence[int], base: int) -> Reply:
        """Raises TimeoutError if the function does not return."""
        request = _request(Verb.CALL, address, base=base, arguments=arguments)
        return Reply(*_REPLY.unpack(self._exchange(request, _REPLY.size)))

    def take_log(self) -> bytes:
        """What QEMU has logged since this was last called."""
        self._log.seek(0)
        text = self._log.read()
        self._log.truncate(0)
        return text

    def _exchange(self, request: bytes, reply_bytes: int) -> bytearray:
        """Whatever interrupts it ends the process, which would be out of step from then on."""
        if not self.stop.alive:
            raise EarsmithError(f"{PROGRAM} has stopped; open a new engine")
        unsent, reply = memoryview(request), bytearray()
        deadline = time.monotonic() + machine.TIMEOUT_S
        try:
            while unsent:
                self._wait(deadline, sending=True)
                unsent = unsent[self._requests.write(unsent) or 0 :]
            while len(reply) < reply_bytes:
                self._wait(deadline, sending=False)
                if not (part := self._replies.read(reply_bytes - len(reply))):
                    raise BrokenPipeError
                reply += part
        except BrokenPipeError:
            said = self.take_log().decode(errors="replace").strip()[-600:]
            self.stop()
            raise EarsmithError(f"{PROGRAM} has stopped: {said or 'it gave no reason'}") from None
        except BaseException:
            self.stop()
            raise
        return reply

    def _wait(self, deadline: float, sending: bool) -> None:
        poll = select.poll()
        poll.register(
            *(self._requests, select.POLLOUT) if sending else (self._replies, select.POLLIN)
        )
        while not poll.poll(100):
            if (
                time.monotonic() > deadline
                or os.fstat(self._log.fileno()).st_size > _MOST_LOG_BYTES
            ):
                raise TimeoutError


def _request(
    verb: Verb, address: int, size: int = 0, base: int = 0, arguments: Sequence[int] = ()
) -> bytes:
    words = [word % 2**32 for word in arguments]
    return _REQUEST.pack(verb, address, size, base, *words, *[0] * (6 - len(words)))


def _monitor() -> Path:
    """It is built apart from the firmware, so that no flag of the user's can reach it."""
    template = environment("ha").get_template("qemu/monitor.c.j2")
    source = template.render(verbs=Verb, stack=STACK, stack_top=STACK + STACK_BYTES)
    flags = ["-target", "thumb-freestanding-eabi", "-mcpu=cortex_m33"]  # it must use no vectors
    flags += ["-O2", "-nostdlib", "-ffreestanding", "-fno-sanitize=all", "-fno-unwind-tables"]
    flags += ["-Wl,-e,serve", "-Wl,-T,monitor.ld"]
    sources = {"monitor.c": source, "monitor.ld": _LINKER_SCRIPT}
    return build(bundled_compiler(), flags, sources, "monitor.elf")
