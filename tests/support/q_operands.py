"""The operators of Q15 and Q31, and operands that reach their corners."""

import itertools
from functools import cache

import numpy as np

from earsmith.fixedpoint import Q15, Q31

# By name in C: the bits of each operand. None is an accumulator, of whatever width it has.
OPERATORS = {
    f"q{bits - 1}_{name}": widths
    for bits in (16, 32)
    for name, widths in {
        "add": (bits, bits),
        "sub": (bits, bits),
        "mul": (bits, bits),
        "mac": (32, bits, bits),
        "neg": (bits,),
        "abs": (bits,),
        "saturate": (None,),
    }.items()
} | {"q15_from_q31": (32,), "q15_to_q31": (16,)}


def split(operator):
    """The format and the method that a name in C stands for."""
    q, _, method = operator.partition("_")
    return {"q15": Q15, "q31": Q31}[q], method


def in_python(operator, *arguments):
    return getattr(*split(operator))(*arguments)


def edges(bits):
    """Each power of two and its neighbours, of both signs, out to the rails."""
    values = {s * 2**k + d for s in (-1, 1) for k in range(bits) for d in (-1, 0, 1)}
    return sorted(x for x in values if -(2 ** (bits - 1)) <= x < 2 ** (bits - 1))


@cache
def operands(operator, accumulator_bits=32):
    """One row per operand: every pair of edges, then random words of every size."""
    widths = [bits or accumulator_bits for bits in OPERATORS[operator]]
    if widths == [16]:
        return np.arange(Q15.MIN, Q15.MAX + 1)[None]
    choices = [edges(bits) for bits in widths]
    if len(widths) == 3:
        choices[0] = [Q31.MIN, -1, 0, Q31.MAX]
    rng, count = np.random.default_rng(0), 10_000
    random = [
        rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), count)
        >> rng.integers(bits, size=count) * rng.integers(2, size=count)
        for bits in widths
    ]
    return np.hstack([np.array(list(itertools.product(*choices))).T, random])
