"""A function's basic blocks, and an order in which to visit them that keeps paths in step.

A block comes after all that lead to it, except in a loop. A loop's blocks stand together, with its
head last. So all the paths through one trip have met at the head before the next trip starts, and a
counter has one value on all of them. Any order would give a true bound, but few would give one.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import TypeAlias

from earsmith.codegen.cortex_m.thumb import Code, Instruction

_Edges: TypeAlias = Mapping[int, Sequence[int]]


class Flow:
    """`functions` are the addresses at which other functions start."""

    def __init__(self, code: Code, entry: int, functions: Container[int]) -> None:
        self._code, self._entry, self._functions = code, entry, functions
        self._computed: dict[int, set[int]] = defaultdict(set)
        self._survey()

    def calls(self, instruction: Instruction, target: int) -> bool:
        """Whether a jump enters a function. A BL may also be a long jump within this one."""
        return target in self._functions and (target != self._entry or instruction.name == "bl")

    def add_jump(self, instruction: Instruction, target: int) -> None:
        """Note where a jump has led. If that is new, the blocks and their order change."""
        if target not in self._successors(instruction):
            self._computed[instruction.address].add(target)
            self._survey()

    def _successors(self, instruction: Instruction) -> list[int]:
        if instruction.name in ("undefined", "udf", "trap"):
            return []
        following = [instruction.end] if instruction.falls_through else []
        if not instruction.jumps:
            return following
        target = instruction.target
        if target is not None and not self.calls(instruction, target):
            following.append(target)
        elif instruction.name in ("bl", "blx"):
            following = [instruction.end]
        return following + sorted(self._computed[instruction.address])

    def _survey(self) -> None:
        code, starts = self._code, {self._entry}
        successors: dict[int, list[int]] = {}
        unseen = [self._entry]
        while unseen:
            if (address := unseen.pop()) in successors:
                starts.add(address)
                continue
            instruction = code[address]
            successors[address] = following = self._successors(instruction)
            unseen += following
            if instruction.jumps or (instruction.condition and not code[instruction.end].condition):
                starts.update(following)  # paths part at a jump, and meet again after an IT block

        self.blocks: dict[int, list[Instruction]] = {}
        for start in starts:
            block = self.blocks[start] = [code[start]]
            while successors[block[-1].address] == [block[-1].end] and block[-1].end not in starts:
                block.append(code[block[-1].end])
        self._edges = {start: successors[block[-1].address] for start, block in self.blocks.items()}
        self.loops: dict[int, set[int]] = {
            start: set() for start in starts
        }  # the heads around each
        order = self._order(self._entry, self._edges)
        self.ranks = {start: rank for rank, start in enumerate(order)}

    def _order(self, first: int, edges: _Edges) -> Iterator[int]:
        for component in _components(first, edges):
            if not _is_loop(component, edges):
                yield from component
                continue
            head = self._head(component, edges)
            for start in component:
                self.loops[start].add(head)
            yield from list(self._order(head, _one_trip(component, head, edges)))[1:]
            yield head

    def _head(self, loop: list[int], edges: _Edges) -> int:
        """The block at which paths wait for each other. GCC makes loops with several ways in.

        Every trip must pass it, and paths that come in should reach it before they test a counter.
        """
        inside = set(loop)
        entries = {to for at, each in self._edges.items() if at not in inside for to in each}
        entries = inside & (entries | {self._entry})

        def faults(head: int) -> tuple[bool, int]:
            trip = _one_trip(loop, head, edges)
            ahead = [each for entry in entries - {head} for each in _components(entry, trip)]
            bypassed = any(_is_loop(each, trip) and entries & set(each) for each in ahead)
            tests = {at for each in ahead for at in each if not inside.issuperset(self._edges[at])}
            return bypassed, len(tests)

        return min(loop, key=faults) if len(entries) > 1 else loop[0]


def _is_loop(component: list[int], edges: _Edges) -> bool:
    return len(component) > 1 or component[0] in edges[component[0]]


def _one_trip(loop: list[int], head: int, edges: _Edges) -> _Edges:
    rest = set(loop) - {head}
    return {at: [to for to in edges[at] if to in rest] for at in loop}


def _components(first: int, edges: _Edges) -> Iterator[list[int]]:
    """The strongly connected components in topological order, each led by the way into it."""
    finished, seen, path = [], {first}, [(first, iter(edges[first]))]
    sources = defaultdict(list)
    while path:
        node, rest = path[-1]
        for following in rest:
            sources[following].append(node)
            if following not in seen:
                seen.add(following)
                path.append((following, iter(edges[following])))
                break
        else:
            finished.append(path.pop()[0])
    for head in reversed(finished):
        if head in seen:
            seen.remove(head)
            component = [head]
            for node in component:
                new = seen.intersection(sources[node])
                seen -= new
                component += new
            yield component
