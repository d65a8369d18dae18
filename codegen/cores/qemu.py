"""A Cortex-M55 under QEMU. One process serves all the calls, so a small call is cheap.

To count instructions, QEMU logs each block of code as it translates it and each time that it runs
it. That is slow, so the first recording moves the memory to a second process, which logs.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from earsmith.codegen.cores.machine import Machine
from earsmith.codegen.cores.program import Program
from earsmith.codegen.cores.qemu_process import (
    CODE_BYTES,
    MONITOR_BYTES,
    QemuProcess,
    Reply,
    qemu_version,
)
from earsmith.codegen.cores.recording import Recording
from earsmith.fixedpoint.errors import EarsmithError

_HEAP = 0x6000_0000  # the board's DDR
_UNDEFINED = b"\x00\xde"  # UDF
_STACK_OVERFLOW = 1 << 20
_CAUSES = {  # by the bits of CFSR
    _STACK_OVERFLOW: "stack overflow",
    1 << 16: "undefined instruction",
    1 << 24: "unaligned access",
    0xFFFF: "access to memory that is not there",
}


class QemuMachine(Machine):
    def __init__(self, core: str, program: Program) -> None:
        super().__init__(core, program, _HEAP)
        spans = [range(at, at + len(data)) for at, data in program.segments.items()]
        for span in filter(None, [*spans, *program.variables]):
            if span.start < MONITOR_BYTES or span.stop > CODE_BYTES:
                raise EarsmithError(
                    f"the program lies at {span.start:#x} to {span.stop:#x}, and the emulated "
                    f"{core} has room from {MONITOR_BYTES:#x} to {CODE_BYTES:#x}"
                )
        self._recording: Recording | None = None
        self._log: BlockLog | None = None
        self._tops: dict[tuple[str, str], int] = {}  # SP at an entry, by it and its caller
        self._start()

    @property
    def emulator(self) -> str:
        return qemu_version()

    def call(self, function: str, *arguments: int) -> int:
        if recording := self._recording:
            if (key := (recording.entry, recording.caller)) not in self._tops:
                self._tops[key] = self._start_logging(recording.entry, function, arguments)
            self._paint_stack(self._tops[key])
        reply = self._call(function, arguments)
        if reply.faults:
            raise self._fault(function, reply)
        if self._log:
            blocks = self._log.blocks(self._qemu.take_log())
            if recording:
                recording.blocks += blocks
                used = self._stack_used(self._tops[key])
                recording.stack_bytes = max(recording.stack_bytes, used)
        return reply.value

    @contextmanager
    def recording(self, entry: str, caller: str, accesses: bool = False) -> Iterator[Recording]:
        self._recording = Recording(self._program, entry, caller, lambda _, count: count)
        try:
            yield self._recording
        finally:
            self._recording = None

    def _start(self, log: str = "") -> None:
        self._qemu = QemuProcess(self._core, log)
        for address, data in self._program.segments.items():
            self._write(address, data)

    def _start_logging(self, entry: str, function: str, arguments: Sequence[int]) -> int:
        """Change to a process that logs, and give the stack pointer with which `entry` is called.

        The old process finds that out as its last act, by a fault that is planted there.
        """
        spans = [*self._program.variables, range(_HEAP, self._free)]
        memory = {span.start: bytes(self._read(span.start, len(span))) for span in spans}
        start = self._program.functions[entry].start
        self._write(start, _UNDEFINED)
        reply = self._call(function, arguments)
        if not reply.faults:
            raise EarsmithError(f"{function} does not call {entry}, so that has no cost to count")
        if reply.value != start:
            raise self._fault(function, reply)
        self._qemu.stop()
        self._start(BlockLog.ITEMS)
        self._log = BlockLog()
        for address, data in memory.items():
            self._write(address, data)
        return reply.stack_pointer

    def _call(self, function: str, arguments: Sequence[int]) -> Reply:
        start = self._program.functions[function].start
        try:
            return self._qemu.call(start, arguments, self._program.offset_table)
        except TimeoutError:
            raise self._hung(start) from None

    def _fault(self, function: str, reply: Reply) -> EarsmithError:
        self._qemu.stop()
        causes = (cause for bits, cause in _CAUSES.items() if reply.faults & bits)
        called = self._program.functions[function].start  # an overflow leaves no better address
        address = called if reply.faults & _STACK_OVERFLOW else reply.value
        return self._faulted(address, next(causes, f"CFSR is {reply.faults:#x}"))

    def _write(self, address: int, data: bytes) -> None:
        self._qemu.write(address, data)

    def _read(self, address: int, size: int) -> bytearray:
        return self._qemu.read(address, size)


class BlockLog:
    """Reads the log of one process, in which a block's instructions are listed only once."""

    ITEMS = "op,exec,nochain"
    _RUN = re.compile(rb"Trace \d+: \S+ \[\w+/(\w+)/")

    def __init__(self) -> None:
        self._known: dict[bytes, int] = {}  # by the line that says that it runs

    def blocks(self, text: bytes) -> list[int]:
        """Each block of the program that ran, as its address << 32 | its instructions."""
        blocks: list[int] = []
        known, listed = self._known, 0
        for line in text.splitlines():
            if not listed and (block := known.get(line)):
                blocks.append(block)
            elif line.startswith(b" ---- "):  # an instruction of the block that runs next
                listed += 1
            elif line.startswith(b"OP:"):
                listed = 0
            elif line.startswith(b"Stopped execution"):  # before the last block had started
                blocks.pop()
            elif run := self._RUN.match(line):
                if not listed:
                    raise EarsmithError(f"{qemu_version()} ran code that its log does not list")
                known[line], listed = int(run[1], 16) << 32 | listed, 0
                blocks.append(known[line])
        return blocks
