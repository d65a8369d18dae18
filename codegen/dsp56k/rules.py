"""Faults in assembled code that a56 accepts and Hatari runs, and that silicon would not forgive.

The pipeline rules are the instruction sequence restrictions of the DSP56000 Family Manual,
appendix A. LA is the address of a DO loop's last word.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from earsmith.codegen.dsp56k.assembler import WORD_MASK, Image, SourceLine
from earsmith.codegen.dsp56k.decoder import Instruction, decode_all
from earsmith.codegen.dsp56k.memory_map import external_word, is_usable

_STACK = {"sp", "ssh", "ssl"}
_LOOP_STATE = _STACK | {"la", "lc"}
_STATUS = {"sr", "mr"}

# What may not be loaded just before an instruction of each kind. Nor may SSH be read there.
_NOT_LOADED_BEFORE = {
    "do": _LOOP_STATE,
    "enddo": _LOOP_STATE | _STATUS,
    "rti": _STACK | _STATUS | {"ccr"},
    "rts": _STACK,
}
_CHANGES_FLOW = {"jump", "call", "rep", "rti", "rts", "stop", "wait"}
_NOT_AT_LA = _CHANGES_FLOW | {"reset"}
_NOT_REPEATED = _CHANGES_FLOW | {"do", "enddo", "swi"}

_DUAL_MOVE_OPERAND = re.compile(r"[xy]:\(r\d\)(?:\+n\d|\+|-)?(?=[\s,]|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Violation:
    space: str
    address: int
    line: SourceLine
    rule: str
    advice: str

    def __str__(self) -> str:
        return f"{self.space}:${self.address:04X}, {self.line}: {self.advice} [{self.rule}]"


@dataclass(frozen=True)
class _Placed:
    line: SourceLine
    does: Instruction

    def breaks(self, rule: str, advice: str) -> Violation:
        return Violation("P", self.line.addresses.start, self.line, rule, advice)


_Code = dict[int, _Placed]  # By the address of each of an instruction's words.


def check(image: Image) -> list[Violation]:
    """Every violation in an image, in the order of its source."""
    found = [*_memory(image), *_constants(image)]
    code: _Code = {}
    for address, does in decode_all(image).items():
        line = image.lines["P"][address]
        if does:
            code |= dict.fromkeys(line.addresses, _Placed(line, does))
        else:
            found.append(Violation("P", address, line, "encoding", "this is no instruction"))

    instructions = [each for address, each in code.items() if address == each.line.addresses.start]
    loops = [each for each in instructions if each.does.kind == "do"]
    for each in instructions:
        found += (*_encoding(each), *_operands(each))
    for first, second in _consecutive(instructions, code):
        found += _sequence(first, second)
    for loop in loops:
        found += (*_loop_end(loop, code), *_loop_entries(loop, instructions))
    return sorted(dict.fromkeys(found), key=lambda violation: violation.line.number)


def _memory(image: Image) -> Iterator[Violation]:
    owners: dict[int, tuple[str, SourceLine]] = {}
    for space, lines in image.lines.items():
        for address, line in lines.items():
            start = line.addresses.start
            if not is_usable(space, range(address, address + 1)):
                yield Violation(space, start, line, "memory-range", "firmware may not lie here")
            elif (word := external_word(space, address)) is not None:
                other_space, other = owners.setdefault(word, (space, line))
                if other_space != space:
                    advice = f"this shares external RAM with {other_space}, line {other.number}"
                    yield Violation(space, start, line, "memory-alias", advice)


def _constants(image: Image) -> Iterator[Violation]:
    for space, lines in image.lines.items():
        for address, line in lines.items():
            for value in line.values if address == line.addresses.start else ():
                low, high = (-1, 1) if isinstance(value, float) else (-(2**23), WORD_MASK + 1)
                if not low <= value < high:
                    advice = f"{value} does not fit a word, and a56 wraps it"
                    yield Violation(space, address, line, "constant-range", advice)


def _encoding(each: _Placed) -> Iterator[Violation]:
    line, does = each.line, each.does
    if does.kind == "dual move" and len(_DUAL_MOVE_OPERAND.findall(line.operands)) != 2:
        yield each.breaks("dual-move-mode", "a dual move has only (Rn), (Rn)+, (Rn)- and (Rn)+Nn")
    if does.short_immediate is not None:
        (written,) = line.values
        loaded = does.moves[0].source
        meant = round(written * 2**23) if isinstance(written, float) else written
        asked_for_top_byte = "#<" in line.operands and meant == does.short_immediate
        if loaded != meant & WORD_MASK and not asked_for_top_byte:
            yield each.breaks("short-immediate", f"this loads ${loaded:06X}; write #>")


def _operands(each: _Placed) -> Iterator[Violation]:
    does = each.does
    if does.kind in ("do", "rep") and each.line.values == (0,):
        yield each.breaks("zero-count", "a count of 0 runs 65,536 times")
    if "ssh" in does.reads and (does.kind == "do" or does.loads == ["ssh"]):
        yield each.breaks("stack-operand", "SSH cannot be popped and pushed at once")
    if any(register[0] == does.result for register in does.loads):
        yield each.breaks("double-write", "the operation and the move write the same accumulator")


def _consecutive(instructions: list[_Placed], code: _Code) -> Iterator[tuple[_Placed, _Placed]]:
    """Each pair that can run back to back, bar those that start with a taken branch.

    A jump, call or return loads nothing and so is itself the delay that its target may need.
    """
    for each in instructions:
        if following := code.get(each.line.addresses.stop):
            yield each, following
            if each.does.kind == "rep":
                yield following, following
            if each.does.kind == "do" and (last := code.get(each.does.target or 0)):
                yield last, following


def _sequence(first: _Placed, second: _Placed) -> Iterator[Violation]:
    loads, kind = set(first.does.loads), second.does.kind
    after = f"line {first.line.number}"
    for register in sorted(loads & second.does.addressing):
        advice = f"{register} is not ready until one instruction after its load on {after}"
        yield second.breaks("address-delay", advice)
    if kind in _NOT_LOADED_BEFORE and _disturbs(first.does, _NOT_LOADED_BEFORE[kind]):
        yield second.breaks("control-delay", f"put an instruction between {after} and this")
    if "sp" in loads and {"ssh", "ssl"} & set(second.does.reads):
        yield second.breaks("control-delay", f"the stack has not yet followed SP, set on {after}")
    if first.does.kind == "rep" and (kind in _NOT_REPEATED or len(second.line.addresses) > 1):
        yield second.breaks("rep-target", "REP takes one word that does not change the flow")


def _disturbs(does: Instruction, registers: set[str]) -> bool:
    return "ssh" in does.reads or not registers.isdisjoint(does.loads)


def _body(loop: _Placed) -> range:
    assert loop.does.target is not None
    return range(loop.line.addresses.stop, loop.does.target + 1)


def _loop_end(loop: _Placed, code: _Code) -> Iterator[Violation]:
    body = _body(loop)
    last = code.get(body.stop - 1)
    if not body or last is None or last.line.addresses.stop != body.stop:
        yield loop.breaks("loop-end", "the loop must end just after one of its own instructions")
        return
    if last.does.kind in _NOT_AT_LA:
        yield last.breaks("loop-end", "a DO loop cannot end with this; add a NOP after it")
    # The chip compares LA with the address that it fetches, two words ahead of what it runs.
    for address in body[-3:]:
        each = code.get(address)
        if (
            each
            and each.line.addresses.start == address
            and (each.does.kind == "do" or _disturbs(each.does, _LOOP_STATE | _STATUS))
        ):
            yield each.breaks("loop-tail", "this cannot be in the last three words of a DO loop")


def _loop_entries(loop: _Placed, instructions: list[_Placed]) -> Iterator[Violation]:
    body = _body(loop)
    for each in instructions:
        if each.does.kind == "call" and each.does.target == body.stop - 1:
            yield each.breaks("call-to-loop-end", "the last word of a DO loop cannot be called")
        nested = each.does.kind == "do" and each.line.addresses.start in body
        if nested and _body(each).stop >= body.stop:
            advice = f"this loop must end before that of line {loop.line.number}; add a NOP"
            yield each.breaks("loop-nesting", advice)
