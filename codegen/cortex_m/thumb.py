"""Thumb instructions, as the cycle models and the proof of the worst case need them.

Capstone disassembles, and its text is parsed. That is quicker than asking it for operands.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import capstone

from earsmith.codegen.cores.program import Program

SP, LR, PC = 13, 14, 15
REGISTERS = 48  # the core's 16, then the FPU's 32, in which compilers may keep integers

_CONDITIONS = "eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le"
_CONDITIONAL_BRANCH = re.compile(f"b({_CONDITIONS})")
_SETTING_FLAGS = re.compile(
    "(ad[cd]|and|asr|bic|eor|ls[lr]|mov|mul|mvn|or[nr]|ror|rrx|rsb|sbc|sub)s"
)
_COMPARISONS = {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "eor"}
_SINGLE = re.compile("(ldr|str)(s?)([bhd]?)|(vldr|vstr)")
_MULTIPLE = re.compile("v?(push|pop|ldm|stm)(ia|db)?")
_SHIFT = re.compile(r"(lsl|lsr|asr|ror) #(\w+)|rrx")
_NAMES = (
    {f"r{n}": (n,) for n in range(13)}
    | {name: (n,) for n, name in enumerate(["sb", "sl", "fp", "ip", "sp", "lr", "pc"], 9)}
    | {f"s{n}": (16 + n,) for n in range(32)}
    | {f"d{n}": (16 + 2 * n, 17 + 2 * n) for n in range(16)}
)


class Operand(NamedTuple):
    """A register, perhaps shifted by `number` bits, or else just the number."""

    register: int | None
    number: int = 0
    shift: str = ""


class Transfer(NamedTuple):
    """A load or store of `registers`, at rising addresses from `base` plus `offset`."""

    loads: bool
    registers: tuple[int, ...]
    base: int
    offset: Operand
    update: int = 0  # added to the base afterwards
    size: int = 4  # bytes for each register
    signed: bool = False
    single: bool = False  # neither a pair nor a list


@dataclass(frozen=True, slots=True)
class Instruction:
    address: int
    size: int
    name: str  # without its condition, its width or the S that sets flags; CMP is a "sub"
    condition: str = ""
    sets_flags: bool = False
    result: int | None = None  # the register that a calculation writes
    operands: tuple[Operand, ...] = ()  # the others
    transfer: Transfer | None = None

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def target(self) -> int | None:
        """Where a branch goes, if the instruction itself says so."""
        return self.operands[-1].number if self.name in ("b", "bl", "cbz", "cbnz") else None

    @property
    def jumps(self) -> bool:
        """Whether it writes the program counter, if its condition holds."""
        if self.transfer:
            return self.transfer.loads and PC in self.transfer.registers
        return self.result == PC or self.name in ("b", "bl", "bx", "blx", "cbz", "cbnz")

    @property
    def falls_through(self) -> bool:
        """Whether the next instruction can follow it at once."""
        return not self.jumps or bool(self.condition) or self.name in ("cbz", "cbnz")


class Code:
    """The instructions of a linked program, each decoded when it is first asked for."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._marked = sorted(program.marks)
        self._decoded: dict[int, Instruction] = {}
        mode = capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS
        self._disassembler = capstone.Cs(capstone.CS_ARCH_ARM, mode)

    def read(self, address: int, size: int) -> bytes:
        """Fewer bytes than `size`, or none, where the program ends."""
        for start, data in self.program.segments.items():
            if start <= address < start + len(data):
                return data[address - start : address - start + size]
        return b""

    def __getitem__(self, address: int) -> Instruction:
        if address not in self._decoded:
            self._decode(address)
        return self._decoded[address]

    def between(self, start: int, stop: int) -> list[Instruction]:
        instructions = [self[start]]
        while instructions[-1].end < stop:
            instructions.append(self[instructions[-1].end])
        return instructions

    def _decode(self, address: int) -> None:
        """An IT is decoded with the instructions that it governs, since it changes their sense."""
        passed = bisect_right(self._marked, address)
        is_code = not passed or self.program.marks[self._marked[passed - 1]]
        data = self.read(address, 2 + 4 * 4) if is_code else b""
        mask = data[0] & 15 if data[1:2] == b"\xbf" else 0
        governed = 5 - (mask & -mask).bit_length() if mask else 0
        self._decoded[address] = Instruction(address, 2, "undefined")
        lines = self._disassembler.disasm_lite(data, address, 1 + governed) if data else ()
        for at, size, mnemonic, text in lines:
            self._decoded[at] = Instruction(at, size, *_parse(mnemonic, text, at != address))


_Parts = tuple[str, str, bool, int | None, tuple[Operand, ...], Transfer | None]


@lru_cache(maxsize=1 << 14)
def _parse(mnemonic: str, text: str, governed: bool) -> _Parts:
    name, condition = mnemonic.partition(".")[0], ""
    if governed or _CONDITIONAL_BRANCH.fullmatch(name):
        name, condition = name[:-2], name[-2:]
    if re.fullmatch("it[te]*", name):
        return "it", "", False, None, (), None
    try:
        if transfer := _transfer(name, text):
            return name, condition, False, None, (), transfer
        operands = _operands(text)
    except (KeyError, ValueError):  # It names a system register, say. Nothing will know this name.
        return f"{name} {text}", condition, False, None, (), None
    if name in _COMPARISONS:
        return _COMPARISONS[name], condition, True, None, operands, None
    if not operands or name in ("b", "bl", "bx", "blx", "cbz", "cbnz"):
        return name, condition, False, None, operands, None
    sets_flags = bool(_SETTING_FLAGS.fullmatch(name))
    name = name[:-1] if sets_flags else name
    return name, condition, sets_flags, operands[0].register, operands[1:], None


def _operands(text: str) -> tuple[Operand, ...]:
    operands: list[Operand] = []
    for word in filter(None, text.split(", ")):
        if shift := _SHIFT.fullmatch(word):
            operands[-1] = Operand(operands[-1].register, int(shift[2] or "1", 0), word[:3])
        elif word.startswith("#"):
            operands.append(Operand(None, int(word[1:], 0)))
        else:
            operands += map(Operand, _NAMES[word])
    return tuple(operands)


def _registers(text: str) -> tuple[int, ...]:
    return tuple(number for word in text.split(", ") if word for number in _NAMES[word])


def _transfer(name: str, text: str) -> Transfer | None:
    if match := _MULTIPLE.fullmatch(name):
        first, _, listed = text.rstrip("}").partition("{")
        registers, stacks = _registers(listed), match[1] in ("push", "pop")
        length = 4 * len(registers) * (-1 if match[1] == "push" or match[2] == "db" else 1)
        base = SP if stacks else _NAMES[first.rstrip("!, ")][0]
        update = length if stacks or "!" in first else 0
        loads = match[1] in ("pop", "ldm")
        return Transfer(loads, registers, base, Operand(None, min(length, 0)), update)

    if not (_SINGLE.fullmatch(name) or name in ("tbb", "tbh")):
        return None
    listed, inside, after = re.split(r"[\[\]]", text)
    base_name, _, index = inside.partition(", ")
    (offset,) = _operands(index or "#0")
    update = offset.number if after == "!" else int(after.removeprefix(", #") or "0", 0)
    registers = _registers(listed) or (PC,)
    return Transfer(
        loads="str" not in name,
        registers=registers,
        base=_NAMES[base_name][0],
        offset=offset,
        update=update,
        size={"b": 1, "h": 2}.get(name[-1], 4),
        signed=name.startswith("ldrs"),
        single=len(registers) == 1,
    )
