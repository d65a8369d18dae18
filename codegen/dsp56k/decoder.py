"""What a DSP56001 instruction word does to registers, to memory and to the flow of control.

The bit patterns are those of the DSP56000 Family Manual, appendix A.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

from earsmith.codegen.dsp56k.assembler import Image

_REGISTERS = dict(
    zip(
        [*range(0x04, 0x28), *range(0x39, 0x40)],
        (
            *("x0", "x1", "y0", "y1", "a0", "b0", "a2", "b2", "a1", "b1", "a", "b"),
            *(f"{bank}{number}" for bank in "rnm" for number in range(8)),
            *("sr", "omr", "sp", "ssh", "ssl", "la", "lc"),
        ),
        strict=True,
    )
)
_X_SIDE, _Y_SIDE = ("x0", "x1", "a", "b"), ("y0", "y1", "a", "b")
_LONG_REGISTERS = ("a1 a0", "b1 b0", "x1 x0", "y1 y0", "a", "b", "a b", "b a")
_CONDITIONS = (
    *("cc", "ge", "ne", "pl", "nn", "ec", "lc", "gt"),
    *("cs", "lt", "eq", "mi", "nr", "es", "ls", "le"),
)

# The parallel operations other than multiplies. A row has one source, which "other" calls the
# other accumulator. What has an "!" takes no source, and "-" is reserved.
_OPERATIONS = (
    ("other", "- tfr addr tst! - cmp subr cmpm"),
    ("other", "add rnd! addl clr! sub - subl not!"),
    ("x", "add adc asr! lsr! sub sbc abs! ror!"),
    ("y", "add adc asl! lsl! sub sbc neg! rol!"),
    *((source, "add tfr or eor sub cmp and cmpm") for source in ("x0", "y0", "x1", "y1")),
)
_FACTORS = ("x0 x0", "y0 y0", "x1 x0", "y1 y0", "x0 y1", "y0 x0", "x1 y0", "y1 x1")
_PERIPHERALS = 0xFFC0


class Mode(IntEnum):
    """The address modes, by their MMM field."""

    MINUS_N = 0  # (Rn)-Nn
    PLUS_N = 1  # (Rn)+Nn
    MINUS_ONE = 2  # (Rn)-
    PLUS_ONE = 3  # (Rn)+
    PLAIN = 4  # (Rn)
    INDEXED = 5  # (Rn+Nn)
    ABSOLUTE = 6
    PREDECREMENT = 7  # -(Rn)


_MODE_BANKS = ("rnm", "rnm", "rm", "rm", "r", "rnm", "", "rm")  # The registers that each reads.


class Address(NamedTuple):
    space: str  # "X", "Y", "L" or "P", or "" if no memory is touched.
    mode: Mode
    number: int  # Of the address register, or the absolute address.


# A register, the 24 bits of an immediate, memory, or None for what is not described further.
Operand: TypeAlias = str | int | Address | None


class Move(NamedTuple):
    source: Operand
    destination: Operand


class Operation(NamedTuple):
    """One of the data ALU's. A multiply that negates its product has a name like "-mac"."""

    name: str
    accumulator: str
    sources: tuple[str, ...] = ()


class BitTest(NamedTuple):
    """The condition that a bit of the instruction's operand has a value."""

    bit: int
    value: int


@dataclass
class Instruction:
    """`kind` is "jump", "call", "move", "dual move", "bit", or a mnemonic such as "do" or "tcc"."""

    kind: str = "move"
    moves: tuple[Move, ...] = ()  # They all read before any of them writes.
    operand: Operand = None  # What is counted, tested or jumped through, or a pointer to update.
    operation: Operation | None = None
    condition: str | BitTest | None = None
    short_immediate: int | None = None
    target: int | None = None  # Of a jump or call that names one, or the last address of a DO loop.
    mode: Mode | None = None  # As encoded, so None for a short address and for a dual move.

    @property
    def words(self) -> int:
        extended = self.kind == "do" or isinstance(self.condition, BitTest)
        return 1 + (extended or self.mode is Mode.ABSOLUTE)

    @cached_property
    def loads(self) -> list[str]:
        """The registers that a move or a bit operation writes."""
        return [each for _, each in self.moves if isinstance(each, str)]

    @cached_property
    def reads(self) -> list[str]:
        """The registers that are moved, counted or tested."""
        operands = self.operand, *(source for source, _ in self.moves)
        return [each for each in operands if isinstance(each, str)]

    @cached_property
    def addresses(self) -> list[Address]:
        operands = self.operand, *(each for move in self.moves for each in move)
        return list(dict.fromkeys(each for each in operands if isinstance(each, Address)))

    @property
    def addressing(self) -> set[str]:
        """The Rn, Nn and Mn behind its addresses."""
        return {f"{bank}{at.number}" for at in self.addresses for bank in _MODE_BANKS[at.mode]}

    @property
    def result(self) -> str | None:
        """The accumulator that the operation writes."""
        if self.operation and self.operation.name not in ("tst", "cmp", "cmpm"):
            return self.operation.accumulator
        return None


def decode(word: int, extension: int = 0) -> Instruction | None:
    """Decode a word, given the one after it. None means that it is no instruction."""
    for pattern, describe in _FORMATS:
        mask, fixed = _fixed_bits(pattern)
        if word & mask == fixed:
            fields = {"extension": extension}
            for letter, bit in zip(pattern.replace(" ", ""), f"{word:024b}", strict=True):
                fields[letter] = 2 * fields.get(letter, 0) + int(bit)
            try:
                return _build(describe, fields)
            except KeyError:  # A reserved code.
                return None
    return None


def decode_all(image: Image) -> dict[int, Instruction | None]:
    """Each line of the program that is not data, by its first address."""
    words = image.memory["P"]
    return {
        address: decode(words[address], words.get(address + 1, 0))
        for address, line in image.lines["P"].items()
        if address == line.addresses.start and line.operation not in ("dc", "ds", "dsm")
    }


@cache
def _fixed_bits(pattern: str) -> tuple[int, int]:
    bits = pattern.replace(" ", "")
    mask, fixed = ("".join("01"[bit in ones] for bit in bits) for ones in ("01", "1"))
    return int(mask, 2), int(fixed, 2)


_Fields = dict[str, int]
_Describe = Callable[[_Fields], Instruction]


def _build(describe: _Describe, fields: _Fields) -> Instruction:
    instruction = describe(fields)
    if "M" in fields:
        instruction.mode = Mode(fields["M"])
    if fields.get("o"):
        instruction.operation = _operation(fields["o"])
    if "C" in fields:
        instruction.condition = _CONDITIONS[fields["C"]]
    return instruction


def _operation(code: int) -> Operation:
    row, column = code >> 4, code & 7
    accumulator, other = "ba" if code & 8 else "ab"
    if row >= 8:
        name = "-" * (column >> 2) + ("mpy", "mpyr", "mac", "macr")[column & 3]
        return Operation(name, accumulator, tuple(_FACTORS[row - 8].split()))
    source, names = _OPERATIONS[row]
    if (name := names.split()[column]) == "-":
        raise KeyError(code)
    if name.endswith("!"):
        return Operation(name[:-1], accumulator)
    return Operation(name, accumulator, (other if source == "other" else source,))


def _memory(f: _Fields, space: str | None = None) -> Address | int:
    """The operand that the address fields give, which may be a long immediate."""
    space = "XY"[f["S"]] if space is None else space
    if "M" not in f:
        return Address(space, Mode.ABSOLUTE, f["a"] if "a" in f else _PERIPHERALS + f["p"])
    if f["M"] != Mode.ABSOLUTE:
        return Address(space, Mode(f["M"]), f["R"])
    return f["extension"] if f["R"] & 4 else Address(space, Mode.ABSOLUTE, f["extension"] & 0xFFFF)


def _operand(f: _Fields) -> Operand:
    return _REGISTERS[f["d"]] if "d" in f else _memory(f)


def _transfer(loading: int, register: str, other: Operand) -> Move:
    return Move(other, register) if loading else Move(register, other)


def _moves(*moves: Move) -> Instruction:
    return Instruction(moves=moves)


def _memory_move(f: _Fields) -> Instruction:
    return _moves(_transfer(f["W"], _REGISTERS[f["d"]], _memory(f)))


def _register_move(f: _Fields) -> Instruction:
    return _moves(_transfer(f.get("W", 1), _REGISTERS[f["d"]], _REGISTERS[f["e"]]))


def _immediate_move(f: _Fields) -> Instruction:
    """A register of the data ALU that holds a whole fraction takes the byte at its top."""
    register = _REGISTERS[f["d"]]
    value = f["i"] << 16 if register in (*_X_SIDE, *_Y_SIDE) else f["i"]
    return Instruction(moves=(Move(value, register),), short_immediate=f["i"])


def _long_move(f: _Fields) -> Instruction:
    registers = _LONG_REGISTERS[f["L"]].split()
    return _moves(*(_transfer(f["W"], register, _memory(f, "L")) for register in registers))


def _x_and_register_move(f: _Fields) -> Instruction:
    memory = _transfer(f["W"], _X_SIDE[f["e"]], _memory(f, "X"))
    return _moves(memory, Move("ab"[f["d"]], _Y_SIDE[f["f"]]))


def _register_and_y_move(f: _Fields) -> Instruction:
    memory = _transfer(f["W"], _Y_SIDE[f["f"]], _memory(f, "Y"))
    return _moves(Move("ab"[f["d"]], _X_SIDE[f["e"]]), memory)


def _store_and_refill(f: _Fields) -> Instruction:
    accumulator = "ab"[f["d"]]
    return _moves(Move(accumulator, _memory(f)), Move(("x0", "y0")[f["S"]], accumulator))


def _dual_move(f: _Fields) -> Instruction:
    x = Address("X", Mode(f["x"] or Mode.PLAIN), f["P"])
    y = Address("Y", Mode(f["y"] or Mode.PLAIN), f["r"] + (4 if f["P"] < 4 else 0))
    moves = _transfer(f["W"], _X_SIDE[f["e"]], x), _transfer(f["w"], _Y_SIDE[f["f"]], y)
    return Instruction("dual move", moves)


def _peripheral_move(f: _Fields) -> Instruction:
    if "d" in f:
        return Instruction("movep", (_transfer(1 - f["W"], _REGISTERS[f["d"]], None),))
    return Instruction("movep", operand=_memory(f, ""))


def _program_move(f: _Fields) -> Instruction:
    return Instruction("movem", (_transfer(f["W"], _REGISTERS[f["d"]], _memory(f, "P")),))


def _updated_address(f: _Fields) -> Instruction:
    return Instruction("lua", (Move(_memory(f, ""), _REGISTERS[f["d"]]),))


def _conditional_transfer(f: _Fields) -> Instruction:
    moves = (Move(f"r{f['e']}", f"r{f['d']}"),) if "d" in f else ()
    return Instruction("tcc", moves, operation=_operation(f["J"] << 3 | 1))  # As TFR has it.


def _normalise(f: _Fields) -> Instruction:
    counter = Address("", Mode.PLAIN, f["R"])
    return Instruction("norm", operand=counter, operation=Operation("norm", "ab"[f["d"]]))


def _loop(f: _Fields) -> Instruction:
    count = f["h"] << 8 | f["l"] if "h" in f else _operand(f)
    if f["k"]:
        return Instruction("rep", operand=count)
    return Instruction("do", operand=count, target=f["extension"])


def _branch(f: _Fields) -> Instruction:
    kind = "call" if f["s"] else "jump"
    if "b" in f:
        test = BitTest(f["b"], f["v"])
        return Instruction(kind, operand=_operand(f), condition=test, target=f["extension"])
    if "t" in f or f["M"] == Mode.ABSOLUTE:
        return Instruction(kind, target=f.get("t", f["extension"]))
    return Instruction(kind, operand=_memory(f, ""))


def _bit_operation(f: _Fields) -> Instruction:
    operand, only_tests = _operand(f), f["k"] == 3
    return Instruction("bit", () if only_tests else (Move(None, operand),), operand)


def _mask(f: _Fields) -> Instruction:
    return _moves(Move(None, {0: "mr", 1: "ccr", 2: "omr"}[f["d"]]))


def _plain(kind: str) -> _Describe:
    return lambda _: Instruction(kind)


# The first match counts. M and R are an address mode and its pointer, a and p a short address and
# a peripheral's, S the space, W whether a register is written, d and e registers, o a parallel
# operation, C a condition, i a short immediate, t a short target, b and v a bit and its value,
# and a dot is a bit that is not described.
_FORMATS: tuple[tuple[str, _Describe], ...] = (
    ("1wyyeeff WrrxxPPP oooooooo", _dual_move),
    ("0100L0LL W1MMMRRR oooooooo", _long_move),
    ("0100L0LL W0aaaaaa oooooooo", _long_move),
    ("01ddSddd W1MMMRRR oooooooo", _memory_move),
    ("01ddSddd W0aaaaaa oooooooo", _memory_move),
    ("00100000 00000000 oooooooo", _plain("move")),
    ("00100000 010MMRRR oooooooo", lambda f: Instruction(operand=_memory(f, ""))),
    ("001000ee eeeddddd oooooooo", _register_move),
    ("001ddddd iiiiiiii oooooooo", _immediate_move),
    ("0001eedf W0MMMRRR oooooooo", _x_and_register_move),
    ("0001deff W1MMMRRR oooooooo", _register_and_y_move),
    ("0000100d S0MMMRRR oooooooo", _store_and_refill),
    ("0000100. W1dddddd 00......", _peripheral_move),
    ("0000100. .1MMMRRR ........", _peripheral_move),
    ("0000110s ....tttt tttttttt", _branch),
    ("0000111s CCCCtttt tttttttt", _branch),
    ("0000101s 11MMMRRR 100.....", _branch),
    ("0000101s 11MMMRRR 101.CCCC", _branch),
    ("0000101s 11dddddd 00vbbbbb", _branch),
    ("0000101s 01MMMRRR 1Svbbbbb", _branch),
    ("0000101s 00aaaaaa 1Svbbbbb", _branch),
    ("0000101s 10pppppp 1Svbbbbb", _branch),
    ("0000101k 11dddddd 01k.....", _bit_operation),
    ("0000101k 01MMMRRR 0Sk.....", _bit_operation),
    ("0000101k 00aaaaaa 0Sk.....", _bit_operation),
    ("0000101k 10pppppp 0Sk.....", _bit_operation),
    ("00000111 W1MMMRRR 10dddddd", _program_move),
    ("00000111 W0aaaaaa 00dddddd", _program_move),
    ("00000110 llllllll 10k0hhhh", _loop),
    ("00000110 11dddddd 00k00000", _loop),
    ("00000110 01MMMRRR 0Sk00000", _loop),
    ("00000110 00aaaaaa 0Sk00000", _loop),
    ("00000101 iiiiiiii 10dddddd", _immediate_move),  # MOVEC
    ("00000101 W1MMMRRR 0Sdddddd", _memory_move),
    ("00000101 W0aaaaaa 0Sdddddd", _memory_move),
    ("00000100 W1eeeeee 10dddddd", _register_move),
    ("00000100 010MMRRR 000ddddd", _updated_address),
    ("00000011 CCCC0eee 0JJJJddd", _conditional_transfer),
    ("00000010 CCCC0000 0JJJJ000", _conditional_transfer),
    ("00000001 11011RRR 0001d101", _normalise),
    ("00000001 10000000 01..d000", lambda f: Instruction(operation=Operation("div", "ab"[f["d"]]))),
    ("00000000 ........ 1.1110dd", _mask),  # ANDI and ORI
    ("00000000 00000000 00000000", _plain("nop")),
    ("00000000 00000000 00000100", _plain("rti")),
    ("00000000 00000000 00000101", _plain("illegal")),
    ("00000000 00000000 00000110", _plain("swi")),
    ("00000000 00000000 00001100", _plain("rts")),
    ("00000000 00000000 10000100", _plain("reset")),
    ("00000000 00000000 10000110", _plain("wait")),
    ("00000000 00000000 10000111", _plain("stop")),
    ("00000000 00000000 10001100", _plain("enddo")),
)
