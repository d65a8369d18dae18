"""A bound on one call's instructions, cycles and stack, from running its machine code on no data.

Only the call's arguments, the constants in flash and a few given words are known. Where a condition
cannot be decided both ways are taken, and paths that meet keep the greater cost. Loops are followed
trip by trip, so their counts need no annotations.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from earsmith.codegen.cortex_m.cycles import CycleModel
from earsmith.codegen.cortex_m.execution import Executor, RefusalError
from earsmith.codegen.cortex_m.flow import Flow
from earsmith.codegen.cortex_m.state import Cell, Flags, State
from earsmith.codegen.cortex_m.thumb import LR, PC, REGISTERS, SP, Code, Instruction
from earsmith.codegen.cortex_m.values import Value, constant
from earsmith.codegen.costs import GLUE, UnboundedError

STACK = range(0x3000_0000, 0x3010_0000)
MOST_TRIPS = 1024  # of a loop that data may end
MOST_INSTRUCTIONS = 1_000_000  # that are followed for one call
_MOST_CASES = 256  # of a jump table
_MOST_DEPTH = 32  # of calls
_HOME = 0x1FFF_FFF0  # where the call returns to
_ARGUMENTS = (0, 1, 2, 3, SP, LR)
_PIC_BASE = 9

_Shape: TypeAlias = tuple[int, ...]
_Exits: TypeAlias = dict[int, State]  # by the address at which a function's caller goes on


class Worst(NamedTuple):
    instructions: int
    cycles: int
    stack_bytes: int
    words: dict[int, int | None]  # the given words afterwards, if they are known


class _Summary(NamedTuple):
    """What a stage does when it is given certain arguments."""

    relied_on: dict[int, _Shape | None]  # the caller's memory that it reads
    written: list[tuple[int, int]]  # and that which it writes
    before: list[Value]  # the registers
    exits: _Exits
    lowest_sp: int


class Prover:
    """`stages` gives each stage's name by that of its function, and `arrays` are as `Executor`'s.

    A stage is followed once for each set of arguments, however many ticks call it.
    """

    def __init__(
        self,
        code: Code,
        model: CycleModel,
        stages: Mapping[str, str],
        arrays: Sequence[range] = (),
    ) -> None:
        self._code, self._model = code, model
        self._program = program = code.program
        self._starts = {span.start for span in program.functions.values()}
        self._stages = {  # Compilers name a specialised copy of a function `name.something`.
            span.start: stages[name.partition(".")[0]]
            for name, span in program.functions.items()
            if name.partition(".")[0] in stages
        }
        self._executor = Executor(code, [*arrays, STACK], model.splits_accesses)
        self._passed = (*_ARGUMENTS, _PIC_BASE) if program.offset_table else _ARGUMENTS
        self._flows: dict[int, Flow] = {}
        self._prices: dict[tuple[int, int, int, bool], int] = {}
        self._summaries: dict[tuple[int | _Shape, ...], list[_Summary]] = defaultdict(list)

    def worst(self, function: str, arguments: Sequence[int], words: Mapping[int, int]) -> Worst:
        """`words` are those of RAM that are known, by address. No stage may write to them."""
        registers = [Value() for _ in range(REGISTERS)]
        registers[: len(arguments)] = map(constant, arguments)
        registers[SP], registers[LR] = constant(STACK.stop), constant(_HOME | 1)
        if self._program.offset_table:
            registers[_PIC_BASE] = constant(self._program.offset_table)
        memory = {address: Cell(4, constant(word)) for address, word in words.items()}
        self._given, self._stage, self._depth, self._followed = set(words), GLUE, 0, 0
        self._address = entry = self._program.functions[function].start
        self._executor.lowest_sp = STACK.stop
        try:
            exits = self._follow(entry, State(registers, Flags(Value()), memory))
            if exits.keys() != {_HOME}:
                raise RefusalError("does not return to its caller")
        except RefusalError as refusal:
            raise UnboundedError(self._stage, f"{refusal} ({self._where()})") from None
        state = exits[_HOME]
        cells = {address: state.memory.get(address) for address in words}
        after = {
            address: cell.value.low if cell and cell.size == 4 and cell.value.known else None
            for address, cell in cells.items()
        }
        return Worst(state.instructions, state.cycles, STACK.stop - self._executor.lowest_sp, after)

    def _where(self) -> str:
        for name, span in self._program.functions.items():
            if self._address in span:
                return f"at {name}+{self._address - span.start:#x}"
        return f"at {self._address:#x}"

    def _call(self, entry: int, state: State) -> _Exits:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise RefusalError("has a recursion whose depth depends on data")
        is_stage = entry in self._stages and self._stage == GLUE
        exits = self._call_stage(entry, state) if is_stage else self._follow(entry, state)
        self._depth -= 1
        return exits

    def _call_stage(self, entry: int, state: State) -> _Exits:
        """The stage is told only its arguments, and its caller learns only its registers."""
        sp = state.registers[SP].low
        shared = {at: cell for at, cell in state.memory.items() if self._is_shared(at, sp)}
        summaries = self._summaries[(entry, *(state.registers[n].shape for n in self._passed))]
        for summary in summaries:
            if all(_shape(shared.get(at)) == shape for at, shape in summary.relied_on.items()):
                break
        else:
            summaries.append(summary := self._summarise(entry, state.registers, shared))

        self._executor.lowest_sp = min(self._executor.lowest_sp, summary.lowest_sp)
        kept = dict(zip(summary.before, state.registers, strict=True))
        exits = {}
        for address, end in summary.exits.items():
            registers = [kept.get(each) or Value(*each.shape) for each in end.registers]
            costs = state.instructions + end.instructions, state.cycles + end.cycles
            exits[address] = State(registers, Flags(Value()), shared.copy(), *costs)
            for start, stop in summary.written:
                exits[address].forget(start, stop)
        return exits

    def _is_shared(self, address: int, sp: int) -> bool:
        return sp <= address < STACK.stop or address in self._given

    def _summarise(self, entry: int, registers: list[Value], shared: dict[int, Cell]) -> _Summary:
        executor, sp = self._executor, registers[SP].low
        before = [Value() for _ in registers]
        for number in self._passed:
            before[number] = Value(*registers[number].shape)
        memory = {at: Cell(cell.size, Value(*cell.value.shape)) for at, cell in shared.items()}
        executor.read, executor.written = set(), set()
        lowest_sp, executor.lowest_sp = executor.lowest_sp, sp

        self._stage = self._stages[entry]
        exits = self._follow(entry, State(before.copy(), Flags(Value()), memory))
        if any(start - 4 < at < stop for at in self._given for start, stop in executor.written):
            raise RefusalError("can overwrite the place in the schedule")
        self._stage = GLUE

        relied_on = {at: _shape(shared.get(at)) for at in executor.read if self._is_shared(at, sp)}
        written = [(start, stop) for start, stop in executor.written if stop > sp]
        summary = _Summary(relied_on, written, before, exits, executor.lowest_sp)
        executor.lowest_sp = lowest_sp
        return summary

    def _follow(self, entry: int, state: State) -> _Exits:
        """Take every path through a function."""
        if entry not in self._flows:
            self._flows[entry] = Flow(self._code, entry, self._starts)
        flow, home = self._flows[entry], state.registers[LR].low & ~1
        waiting = {entry: state}
        exits: _Exits = {}
        doubtful: dict[int, int] = {}  # by a loop's head: the trips since some path left the loop
        while waiting:
            self._address = start = min(waiting, key=flow.ranks.__getitem__)
            if start in doubtful:
                doubtful[start] += 1
                if doubtful[start] > MOST_TRIPS:
                    raise RefusalError("has a loop whose count depends on data")
            last = flow.blocks[start][-1]
            for address, after, returns in list(self._leave(flow, start, waiting.pop(start), home)):
                if not returns:
                    flow.add_jump(last, address)
                here, there = flow.loops[start], set() if returns else flow.loops[address]
                for head in here - there:
                    doubtful.setdefault(head, 0)
                for head in there - here:
                    doubtful.pop(head, None)
                if (states := exits if returns else waiting).setdefault(
                    address, after
                ) is not after:
                    states[address].join(after)
        return exits

    def _leave(
        self, flow: Flow, start: int, state: State, home: int
    ) -> Iterator[tuple[int, State, bool]]:
        """Each way on from a block, after any call, and whether that is out of the function."""
        block = flow.blocks[start]
        last = block[-1]
        for after, jumped in self._run_cases(block, state):
            target = after.registers[PC].low & ~1 if jumped else last.end
            after.instructions += len(block)
            after.cycles += self._price(block, target, jumped)
            if jumped and flow.calls(last, target) and (target != home or last.name == "bl"):
                is_tail_call = last.name not in ("bl", "blx")
                for address, returned in self._call(target, after).items():
                    yield address, returned, is_tail_call
            else:
                yield target, after, jumped and last.target is None and _returns(last, target, home)

    def _price(self, block: list[Instruction], target: int, jumped: bool) -> int:
        key = block[0].address, len(block), target, jumped
        if key not in self._prices:
            self._prices[key] = self._model.run(block, self._code[target], jumped).most
        return self._prices[key]

    def _run_cases(self, block: list[Instruction], state: State) -> list[tuple[State, bool]]:
        """Run a block. If it ends in a jump table, run it for each value of the index."""
        if not block[-1].jumps or block[-1].target is not None:
            return self._run(block, state)

        def decided(ends: list[tuple[State, bool]]) -> bool:
            return all(after.registers[PC].known for after, jumped in ends if jumped)

        if decided(ends := self._run(block, state.copy())):
            return ends
        for index in state.registers[:SP]:
            if 1 < len(index.members) <= _MOST_CASES:
                ends = []
                for number in index.members:
                    (case := state.copy()).narrow(index, constant(number))
                    ends += self._run(block, case)
                if decided(ends):
                    return ends
        raise RefusalError("jumps to an address that depends on data")

    def _run(self, block: list[Instruction], state: State) -> list[tuple[State, bool]]:
        """The states in which a block can end, and whether it has jumped in each."""
        self._followed += len(block)
        if self._followed > MOST_INSTRUCTIONS:
            raise RefusalError(f"does not end within {MOST_INSTRUCTIONS:,} instructions")
        running = [state]
        skipping: list[State] = []
        for instruction in block:
            self._address = instruction.address
            running += skipping
            skipping = []
            if instruction.condition or instruction.name in ("cbz", "cbnz"):
                forks = [_fork(instruction, each) for each in running]
                running = [yes for yes, _ in forks if yes]
                skipping = [no for _, no in forks if no]
            for each in running:
                self._executor.execute(instruction, each)
        return [(each, block[-1].jumps) for each in running] + [(each, False) for each in skipping]


def _fork(instruction: Instruction, state: State) -> tuple[State | None, State | None]:
    """The state in which an instruction takes effect, and that in which it does not."""
    if (tested := None if instruction.condition else instruction.operands[0].register) is None:
        return state.fork(instruction.condition)
    flags, state.flags = state.flags, Flags(state.registers[tested])  # CBZ keeps the flags
    forks = state.fork("eq" if instruction.name == "cbz" else "ne")
    for each in filter(None, forks):
        each.flags = flags
    return forks


def _returns(jump: Instruction, target: int, home: int) -> bool:
    """GCC's helpers for jump tables return to the case, and not to where they were called."""
    return target == home or (jump.name == "bx" and jump.operands[0].register == LR)


def _shape(cell: Cell | None) -> _Shape | None:
    return cell and (cell.size, *cell.value.shape)
