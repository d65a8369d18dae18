"""What an engine needs of an emulated core: its memory, calls, and a record of what they ran."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager

import numpy as np

from earsmith.codegen.cores.program import Program
from earsmith.codegen.cores.recording import Recording
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray

STACK, STACK_BYTES = 0x2000_0000, 1 << 16  # nothing lies below it, so an overflow is a fault
HEAP_BYTES = 1 << 26
TIMEOUT_S = 60
_PAINT = 0x3CC35AA5


class Machine(ABC):
    """A core that has a program loaded. Buffers are allocated from the address `heap` up."""

    def __init__(self, core: str, program: Program, heap: int) -> None:
        self._core, self._program = core, program
        self._heap, self._free = range(heap, heap + HEAP_BYTES), heap

    @property
    @abstractmethod
    def emulator(self) -> str:
        """Its name and version."""

    @abstractmethod
    def call(self, function: str, *arguments: int) -> int:
        """Up to six arguments, and the result, are unsigned words."""

    @abstractmethod
    def recording(
        self, entry: str, caller: str, accesses: bool = False
    ) -> AbstractContextManager[Recording]:
        """Record what runs inside the `with`, and the stack that `entry` needs.

        With `accesses`, a core that has cycles records the misaligned ones too, which is several
        times slower.
        """

    @abstractmethod
    def _write(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def _read(self, address: int, size: int) -> bytes | bytearray: ...

    def allocate(self, size: int) -> int:
        address, self._free = self._free, (self._free + size + 7) & ~7
        if self._free > self._heap.stop:
            raise EarsmithError(
                f"the emulated {self._core} has only {len(self._heap) >> 20} MiB for buffers; "
                "give it fewer channels at a time"
            )
        return address

    def write(self, address: int, values: IntArray) -> None:
        self._write(address, values.tobytes())

    def read_into(self, values: IntArray, address: int) -> None:
        data = self._read(address, values.nbytes)
        values[:] = np.frombuffer(data, values.dtype).reshape(values.shape)

    def _paint_stack(self, top: int) -> None:
        self.write(STACK, np.full((top - STACK) // 4, _PAINT, np.int32))

    def _stack_used(self, top: int) -> int:
        """The bytes from `top` down to the lowest word that has lost its paint."""
        used = np.flatnonzero(np.frombuffer(self._read(STACK, top - STACK), np.int32) != _PAINT)
        return top - STACK - 4 * int(used[0]) if len(used) else 0

    def _faulted(self, address: int, cause: object) -> EarsmithError:
        where = self._program.function_at(address)
        return EarsmithError(f"{self._core} faulted in {where}: {cause}")

    def _hung(self, address: int) -> EarsmithError:
        where = self._program.function_at(address)
        return EarsmithError(f"{self._core} hung in {where} for {TIMEOUT_S} s")
