"""A Cortex-M core under Unicorn: calling functions, and counting the instructions that they run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version

import numpy as np
import unicorn
from numpy.typing import ArrayLike
from unicorn import arm_const as arm
from unicorn.unicorn_py3.unicorn import Uc, UcError

from earsmith.codegen.cortex_m.program import Program
from earsmith.codegen.targets import TARGETS
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray

_FLASH_BYTES, _PAGE_BYTES = 1 << 23, 1 << 12
_RETURN = _FLASH_BYTES - 4
_RAM, _RAM_BYTES, _STACK_BYTES = 0x2000_0000, 1 << 26, 1 << 16
_STACK_TOP = _RAM + _STACK_BYTES - 64  # arguments go above it, and an overflow leaves the RAM
_PAINT = b"\xa5\x5a\xc3\x3c"
_THUMB_STATE = 1 << 24  # EPSR outside any IT block
TIMEOUT_S = 60


@dataclass
class Recording:
    """The basic blocks that ran, while `caller` called `entry` again and again."""

    program: Program
    entry: str
    caller: str
    blocks: list[int] = field(default_factory=list)  # address << 32 | bytes
    stack_bytes: int = 0
    misaligned: list[tuple[int, int, int]] | None = None  # place in `blocks`, address and size

    @cached_property
    def distinct(self) -> tuple[IntArray, IntArray]:
        """The blocks without repeats, and the number among those of each one that ran."""
        return np.unique(self.blocks, return_inverse=True)

    def instructions(self, functions: Sequence[str], glue: Sequence[str] = ()) -> IntArray:
        """One row per call of `entry`: a column per function, then one for `entry` and `glue`."""
        blocks, order = self.distinct
        lengths = np.array([self._length(block >> 32, block & 0xFFFF) for block in blocks.tolist()])
        return self.totals(lengths[order], functions, glue)

    def totals(
        self, costs: ArrayLike, functions: Sequence[str] = (), glue: Sequence[str] = ()
    ) -> IntArray:
        """Add up a cost for each block that ran, into the rows and columns of `instructions`.

        Any other function, such as a division helper, is charged to whichever called it.
        """
        blocks, order = self.distinct
        starts = blocks >> 32
        columns = {name: column for column, name in enumerate(functions)}
        columns |= dict.fromkeys([self.entry, *glue], len(functions))
        columns[self.caller] = len(functions) + 1
        column = np.full(len(blocks), -1)
        for name, span in self.program.functions.items():
            # Compilers name a specialised copy of a function `name.something`.
            inside = (span.start <= starts) & (starts < span.stop)
            column[inside] = columns.get(name.partition(".")[0], -1)
        owners = column[order]
        owners = owners[np.maximum.accumulate(np.where(owners >= 0, np.arange(len(owners)), 0))]
        calls = np.cumsum(starts[order] == self.program.functions[self.entry].start) - 1
        width, counted = len(functions) + 2, calls >= 0
        cells, weights = (calls * width + owners)[counted], np.asarray(costs)[counted]
        totals = np.bincount(cells, weights, (calls[-1] + 1) * width)
        return np.rint(totals).astype(np.int64).reshape(-1, width)[:, :-1]

    def _length(self, address: int, size: int) -> int:
        """The instructions in a block. One that an IT block skips still counts, as on silicon."""
        base = max(start for start in self.program.segments if start <= address)
        code = self.program.segments[base][address - base : address - base + size]
        offset = count = 0
        while offset < size:
            offset += 4 if code[offset + 1] >= 0xE8 else 2
            count += 1
        return count


class Machine:
    NAME = f"Unicorn {version('unicorn')}"

    def __init__(self, core: str, program: Program) -> None:
        self._core, self._program = core, program
        # UC_MODE_MCLASS would override the model, and let an M0 run DSP instructions.
        model = getattr(arm, f"UC_CPU_ARM_{TARGETS[core].cpu_model}")
        self._cpu = Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB, model)
        self._cpu.mem_map(0, _FLASH_BYTES, unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        self._cpu.mem_map(_RAM, _RAM_BYTES, unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE)
        for address, data in program.segments.items():
            self._cpu.mem_write(address, data)
        for span in filter(None, program.variables):
            start, stop = span.start & -_PAGE_BYTES, (span.stop + _PAGE_BYTES - 1) & -_PAGE_BYTES
            self._cpu.mem_protect(start, stop - start, unicorn.UC_PROT_ALL)
        self._free = _RAM + _STACK_BYTES

    def allocate(self, size: int) -> int:
        address, self._free = self._free, (self._free + size + 7) & ~7
        return address

    def write(self, address: int, values: IntArray) -> None:
        self._cpu.mem_write(address, values.tobytes())

    def read_into(self, values: IntArray, address: int) -> None:
        data = self._cpu.mem_read(address, values.nbytes)
        values[:] = np.frombuffer(data, values.dtype).reshape(values.shape)

    def call(self, function: str, *arguments: int) -> int:
        cpu = self._cpu
        for register, argument in enumerate(arguments[:4]):
            cpu.reg_write(arm.UC_ARM_REG_R0 + register, argument)
        self.write(_STACK_TOP, np.array(arguments[4:], np.int32))
        cpu.reg_write(arm.UC_ARM_REG_R9, self._program.offset_table)  # for -msingle-pic-base
        cpu.reg_write(arm.UC_ARM_REG_SP, _STACK_TOP)
        cpu.reg_write(arm.UC_ARM_REG_LR, _RETURN | 1)
        start = self._program.functions[function].start
        try:
            cpu.emu_start(start | 1, _RETURN, timeout=round(TIMEOUT_S * 1e6))
        except UcError as error:
            raise EarsmithError(f"{self._core} faulted in {self._where()}: {error}") from error
        if cpu.reg_read(arm.UC_ARM_REG_PC) != _RETURN:
            raise EarsmithError(f"{self._core} hung in {self._where()} for {TIMEOUT_S} s")
        return int(cpu.reg_read(arm.UC_ARM_REG_R0))

    @contextmanager
    def recording(self, entry: str, caller: str, accesses: bool = False) -> Iterator[Recording]:
        """Record what runs inside the `with`, and the stack that `entry` needs.

        With `accesses`, the misaligned ones are recorded too, which is several times slower.
        """
        cpu, recording = self._cpu, Recording(self._program, entry, caller)
        start, note = self._program.functions[entry].start, recording.blocks.append
        tops: set[int] = set()
        cpu.mem_write(_RAM, _PAINT * (_STACK_BYTES // 4))
        cpu.ctl_flush_tb()  # code that is already translated would not call the hooks
        hooks = [
            cpu.hook_add(unicorn.UC_HOOK_BLOCK, lambda _, at, size, __: note(at << 32 | size)),
            cpu.hook_add(
                unicorn.UC_HOOK_CODE,
                lambda *_: tops.add(cpu.reg_read(arm.UC_ARM_REG_SP)),
                begin=start,
                end=start,
            ),
        ]
        if accesses:
            hooks.append(self._note_misaligned(recording))
        try:
            yield recording
        finally:
            for hook in hooks:
                cpu.hook_del(hook)
            cpu.ctl_flush_tb()
        stack = np.frombuffer(cpu.mem_read(_RAM, _STACK_BYTES), np.uint32)
        deepest = _RAM + 4 * int(np.argmax(stack != int.from_bytes(_PAINT, "little")))
        recording.stack_bytes = max(max(tops) - deepest, 0)

    def _note_misaligned(self, recording: Recording) -> int:
        """Add a hook on every access, and give its handle."""
        cpu, blocks = self._cpu, recording.blocks
        recording.misaligned = misaligned = []

        @cache
        def may_hold_an_it(block: int) -> bool:
            return 0xBF in cpu.mem_read(block >> 32, block & 0xFFFF)[1::2]

        def check(_: Uc, __: int, address: int, size: int, ___: int, ____: None) -> None:
            if address % size:
                misaligned.append((len(blocks) - 1, address, size))
            # Before it calls this from inside an IT block, Unicorn 2.1 writes the block's state
            # to xPSR. It never clears that, and the next basic block would run as if inside too.
            if may_hold_an_it(blocks[-1]):
                cpu.reg_write(arm.UC_ARM_REG_EPSR, _THUMB_STATE)

        return int(cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, check))

    def _where(self) -> str:
        address = self._cpu.reg_read(arm.UC_ARM_REG_PC)
        names = (name for name, span in self._program.functions.items() if address in span)
        return next(names, hex(address))
