"""What each Thumb instruction does to what is known of a core. Any other instruction is refused."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from earsmith.codegen.cortex_m import values
from earsmith.codegen.cortex_m.cycles import misalignment
from earsmith.codegen.cortex_m.state import Cell, Flags, State, given
from earsmith.codegen.cortex_m.thumb import LR, PC, SP, Code, Instruction, Operand, Transfer
from earsmith.codegen.cortex_m.values import WORD, Value, add, constant, extend, multiply, subtract


class RefusalError(Exception):
    """Why no bound can be proven, in words that follow the name of a stage."""


def _half(a: Value, which: str) -> Value:
    return values.shift("asr", a, constant(16)) if which == "t" else extend(a, 16, signed=True)


def _multiply_halves(halves: str, a: Value, b: Value, *addend: Value) -> Value:
    product = multiply(_half(a, halves[0]), _half(b, halves[1]))
    return add(product, *addend) if addend else product


def _extend_and_add(bits: int, signed: bool, a: Value, b: Value) -> Value:
    return add(a, extend(b, bits, signed))


def _extract(signed: bool, a: Value, first: Value, width: Value) -> Value:
    return extend(values.shift("lsr", a, first), width.low, signed)


def _insert(old: Value, new: Value, first: Value, width: Value) -> Value:
    kept = values.bitwise_and(old, constant(~((1 << width.low) - 1 << first.low)))
    return values.bitwise_or(kept, values.shift("lsl", extend(new, width.low, False), first))


_SHIFTS = ("lsl", "lsr", "asr", "ror")
_HALVES = ("bb", "bt", "tb", "tt")
_EXTENSIONS = {("u", "b"): (8, False), ("u", "h"): (16, False)}
_EXTENSIONS |= {("s", "b"): (8, True), ("s", "h"): (16, True)}

# Their first operand is the result's register, if the instruction names only one other.
_BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "add": add,
    "addw": add,
    "sub": subtract,
    "subw": subtract,
    "rsb": lambda a, b: subtract(b, a),
    "mul": multiply,
    "and": values.bitwise_and,
    "orr": values.bitwise_or,
    "eor": values.bitwise_xor,
    "bic": lambda a, b: values.bitwise_and(a, values.invert(b)),
    "orn": lambda a, b: values.bitwise_or(a, values.invert(b)),
    "movt": lambda a, b: add(extend(a, 16, signed=False), constant(b.low << 16)),
    "udiv": partial(values.divide, signed=False),
    "sdiv": partial(values.divide, signed=True),
    **{name: partial(values.shift, name) for name in _SHIFTS},
}
_OTHERS: dict[str, Callable[..., Value]] = {
    "mov": lambda a: a,
    "movw": lambda a: a,
    "mvn": values.invert,
    "clz": values.leading_zeros,
    "mla": lambda a, b, c: add(c, multiply(a, b)),
    "mls": lambda a, b, c: subtract(c, multiply(a, b)),
    "ssat": lambda bits, a: values.saturate(a, bits.low, signed=True),
    "usat": lambda bits, a: values.saturate(a, bits.low, signed=False),
    "sbfx": partial(_extract, True),
    "ubfx": partial(_extract, False),
    **{f"{s}xt{w}": partial(extend, bits=n, signed=x) for (s, w), (n, x) in _EXTENSIONS.items()},
    **{f"{s}xta{w}": partial(_extend_and_add, *form) for (s, w), form in _EXTENSIONS.items()},
    **{f"{op}{x}": partial(_multiply_halves, x) for op in ("smul", "smla") for x in _HALVES},
}
# These work on signals. Nothing is known of their results, and they leave N, Z, C and V alone.
_OPAQUE = re.compile(
    r"(s|sh|u|uh|q|uq)(add8|add16|sub8|sub16|asx|sax)|qd?(add|sub)|[su]sat16|[su]xta?b16|usada?8"
    r"|sm(uad|usd|lad|lsd)x?|sm(ul|la)w[bt]|smm(ul|la|ls)r?|sel|pkh(bt|tb)|rbit|rev(16|sh)?|rrx"
)
_LONG = re.compile(r"[su]m(ull|lal)|smlal[bt][bt]|sml[as]ldx?|umaal")  # these write two registers


class Executor:
    """Runs single instructions, and notes which addresses they touch and how deep the stack gets.

    A store whose address is not known exactly must stay within one of `arrays`.
    """

    def __init__(self, code: Code, arrays: Sequence[range], splits_accesses: bool) -> None:
        self._code, self._variables, self._arrays = code, code.program.variables, arrays
        self._splits_accesses = splits_accesses
        self.read: set[int] = set()
        self.written: set[tuple[int, int]] = set()  # from, and up to
        self.lowest_sp = WORD

    def execute(self, instruction: Instruction, state: State) -> None:
        """Take its condition to hold. A jump leaves its target in the program counter."""
        name, registers = instruction.name, state.registers
        stack_pointer = registers[SP]
        if instruction.transfer:
            self._transfer(instruction, instruction.transfer, state)
        elif name in ("b", "bl", "bx", "blx", "cbz", "cbnz"):
            registers[PC] = _operand(instruction, instruction.operands[-1], state)
            if name in ("bl", "blx"):
                registers[LR] = constant(instruction.end | 1)
        elif name not in ("it", "nop"):
            _calculate(instruction, state)
        if registers[SP] is not stack_pointer:
            if not registers[SP].known:
                raise RefusalError("takes an amount of stack that depends on data")
            self.lowest_sp = min(self.lowest_sp, registers[SP].low)

    def _transfer(self, instruction: Instruction, transfer: Transfer, state: State) -> None:
        registers, size = state.registers, transfer.size
        is_table = instruction.name in ("tbb", "tbh")
        base = registers[transfer.base]
        if transfer.base == PC:
            base = constant(instruction.address + 4 if is_table else _literals(instruction))
        address = add(base, _operand(instruction, transfer.offset, state))
        if transfer.single and self._splits_accesses:
            state.cycles += max(misalignment(each, size) for each in address.members[:4])
        for number, register in enumerate(transfer.registers):
            if number:
                address = add(address, constant(4))
            if transfer.loads:
                registers[register] = self._load(state, address, size, transfer.signed)
            else:
                self._store(state, address, Cell(size, registers[register]))
        if transfer.update:
            registers[transfer.base] = add(base, constant(transfer.update))
        if is_table:
            halfwords = registers[PC]
            registers[PC] = add(constant(instruction.address + 4), add(halfwords, halfwords))

    def _load(self, state: State, address: Value, size: int, signed: bool) -> Value:
        if address.known:
            self.read.add(at := address.low)
            if (cell := state.memory.get(at)) and cell.size >= size:
                return cell.value if size == 4 else extend(cell.value, 8 * size, signed)
            data = self._code.read(at, size)
            if len(data) == size and not any(at in span for span in self._variables):
                return constant(int.from_bytes(data, "little", signed=signed))
        return values.of_width(8 * size, signed)

    def _store(self, state: State, address: Value, cell: Cell) -> None:
        start, stop = address.low, address.high + cell.size
        if not (address.known or any(start in x and stop <= x.stop for x in self._arrays)):
            raise RefusalError("stores at an index that the code does not hold within the state")
        state.forget(start, stop)
        self.written.add((start, stop))
        if address.known:
            state.memory[start] = cell


def _literals(instruction: Instruction) -> int:
    """The address from which an instruction counts its way to a constant."""
    return instruction.address + 4 & ~3


def _operand(instruction: Instruction, operand: Operand, state: State) -> Value:
    register, number, shift = operand
    if register is None:
        return constant(number)
    value = constant(instruction.address + 4) if register == PC else state.registers[register]
    return values.shift(shift, value, constant(number)) if shift else value


def _calculate(instruction: Instruction, state: State) -> None:
    name, registers, written = instruction.name, state.registers, instruction.result
    operands = [_operand(instruction, each, state) for each in instruction.operands]
    if len(operands) == 1 and (name in _BINARY or name in ("adc", "sbc")):
        operands.insert(0, _operand(instruction, Operand(written), state))
    elif name in ("add", "addw", "sub", "subw") and instruction.operands[0].register == PC:
        operands[0] = constant(_literals(instruction))

    if name == "bic" and _clears_negatives(instruction):
        result = values.saturate(operands[0], 31, signed=False)
    elif name in _BINARY:
        result = _BINARY[name](*operands)
    elif name in _OTHERS:
        result = _OTHERS[name](*operands)
    elif name in ("adc", "sbc"):
        carry = Value(0 if given(state.flags, "lo") else 1, 1 if given(state.flags, "hs") else 0)
        partly = add(*operands) if name == "adc" else add(subtract(*operands), constant(-1))
        result = add(partly, carry)
    elif name == "adr":
        result = add(constant(_literals(instruction)), *operands)
    elif name in ("bfi", "bfc") and written is not None:
        result = _insert(registers[written], *[constant(0), *operands][-3:])
    elif name == "vmov" and len(operands) in (1, 3):  # one register, or two at once
        result = operands[len(operands) // 2]
        if len(operands) == 3 and (second := instruction.operands[0].register) is not None:
            registers[second] = operands[2]
    elif _LONG.fullmatch(name) and (upper := instruction.operands[0].register) is not None:
        result, registers[upper] = _long_product(name, *operands[1:])
    elif _OPAQUE.fullmatch(name):
        result = Value()
    elif name in ("udf", "trap", "bkpt", "undefined"):
        raise RefusalError("can reach a trap")
    else:
        raise RefusalError(f"has an instruction that the proof does not cover, `{name}`")

    if instruction.sets_flags:
        state.flags = _flags(name, result, operands)
    if written is not None:
        registers[written] = result


def _clears_negatives(instruction: Instruction) -> bool:
    """Whether a BIC is x & ~(x >> 31), which is how compilers take the greater of x and 0."""
    return instruction.operands[1:] == (Operand(instruction.operands[0].register, 31, "asr"),)


def _long_product(name: str, a: Value, b: Value) -> tuple[Value, Value]:
    """The lower word and the upper. Compilers divide by a constant with these."""
    if name not in ("umull", "smull"):
        return Value(), Value()
    signed = name == "smull"
    uppers = [x * y >> 32 for x in a.limits(signed) for y in b.limits(signed)]
    return multiply(a, b), Value(min(uppers), max(uppers))


def _flags(name: str, result: Value, operands: list[Value]) -> Flags:
    if name in ("sub", "rsb"):
        left, right = operands if name == "sub" else reversed(operands)
        return Flags(result, (left, right))
    if name == "add" and operands[1].known and operands[1].low % (WORD // 2):
        # Adding any constant but 0 and -2^31 sets the flags as subtracting its negative does.
        return Flags(result, (operands[0], constant(-operands[1].low)))
    if name in ("lsl", "lsr") and all(x.known for x in operands) and 0 < operands[1].low <= 32:
        number, bits = (x.low for x in operands)
        return Flags(result, carry=bool(number >> (32 - bits if name == "lsl" else bits - 1) & 1))
    return Flags(result)
