"""The instruction cycles of each DSP56001 instruction, with no wait states.

The figures are those of the family manual's timing summary, halved: it counts the clock.
"""

from collections.abc import Set

from earsmith.codegen.dsp56k.decoder import BitTest, Instruction, Mode

CLOCKS_PER_CYCLE = 2

_CYCLES = {"jump": 2, "call": 2, "rts": 2, "rep": 2, "bit": 2, "lua": 2, "do": 3, "movem": 3}
_SLOW_MODES = (Mode.INDEXED, Mode.PREDECREMENT, Mode.ABSOLUTE)


def cycles(does: Instruction, off_chip: Set[str]) -> int:
    """`off_chip` has the spaces that it reaches beyond the chip, with "P" if it is fetched there.

    They share one bus, so each after the first takes a cycle. A branch costs the same either way.
    """
    tests_a_bit = isinstance(does.condition, BitTest)
    bus = max(len(off_chip) - 1, 0)
    return _CYCLES.get(does.kind, 1) + tests_a_bit + (does.mode in _SLOW_MODES) + bus
