"""Q15 and Q31 against exact arithmetic and fxpmath, from Python and from kernels."""

import math
import os
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from fxpmath import Fxp

from earsmith.fixedpoint import Q15, Q31
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.jit import kernel
from support.q_operands import OPERATORS, edges, in_python, operands, split

each_format = pytest.mark.parametrize("q", [Q15, Q31], ids=repr)
each_operator = pytest.mark.parametrize("operator", OPERATORS)

# What each operator means, on real numbers.
MEANINGS = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "mac": lambda total, a, b: total + a * b,
    "neg": lambda x: -x,
    "abs": abs,
} | dict.fromkeys(["saturate", "from_q31", "to_q31"], lambda x: x)


def result_format(operator):
    q, method = split(operator)
    return Q31 if method in ("mac", "to_q31") else q


def fraction_bits(operator):
    return [bits - 1 if bits else split(operator)[0].fraction_bits for bits in OPERATORS[operator]]


@each_operator
def test_the_exact_result_is_floored_once_and_saturated_once(operator):
    rows, result = operands(operator, 64), result_format(operator)
    # Python's own integers, with 62 fractional bits: enough for any product.
    exact = [
        row.astype(object) << (62 - bits)
        for row, bits in zip(rows, fraction_bits(operator), strict=True)
    ]
    method = split(operator)[1]
    if method in ("mul", "mac"):
        exact[-2:] = exact[-2] >> 31, exact[-1] >> 31
    floored = MEANINGS[method](*exact) >> (62 - result.fraction_bits)
    actual = in_python(operator, *rows)
    assert actual.dtype == result.dtype
    np.testing.assert_array_equal(actual, np.clip(floored, result.MIN, result.MAX))


@each_operator
def test_fxpmath_agrees(operator):
    rows, result = operands(operator), result_format(operator)
    rows = np.hstack([rows[:, :2], rows[:, :: rows.shape[1] // 500]])
    values = [
        Fxp(row, True, width or 32, bits, raw=True)
        for row, width, bits in zip(rows, OPERATORS[operator], fraction_bits(operator), strict=True)
    ]
    exact, bits = MEANINGS[split(operator)[1]](*values), result.fraction_bits
    if exact.n_word >= 64:  # where fxpmath ignores `rounding`, but its shift still floors
        exact.config.shifting = "trunc"
        floored = (exact >> (exact.n_frac - bits)).val.astype(np.int64)
        exact = Fxp(floored, True, 40, bits, raw=True)
    expected = Fxp(exact, True, bits + 1, bits, rounding="floor", overflow="saturate")
    np.testing.assert_array_equal(in_python(operator, *rows), expected.val)


@each_operator
def test_single_integers_give_the_same_as_an_int(operator):
    rows = operands(operator)[:, ::97]
    for columns in (rows.T.tolist(), rows.T):
        results = [in_python(operator, *column) for column in columns]
        assert {type(result) for result in results} == {int}
        assert results == in_python(operator, *rows).tolist()


@each_format
def test_minus_one_has_no_opposite(q):
    assert q.mul(q.MIN, q.MIN) == q.neg(q.MIN) == q.abs(q.MIN) == 2**q.fraction_bits - 1
    assert q.mac(-1, q.MIN, q.MIN) == Q31.MAX
    assert q.mac(Q31.MIN, q.MIN, q.MIN) == 0


@each_format
def test_arrays_broadcast_and_narrow_ones_do_not_wrap(q):
    column = np.array([[q.MIN], [q.MAX]], q.dtype)
    assert q.add(column, [-1, 1]).tolist() == [[q.MIN, q.MIN + 1], [q.MAX - 1, q.MAX]]
    assert q.sub(np.array([0], np.uint8), 200).tolist() == [-200]
    assert (q.mul([], 1).shape, q.mul([], 1).dtype) == ((0,), q.dtype)


@each_format
def test_saturate_takes_any_integer(q):
    assert (q.saturate(-(10**30)), q.saturate(10**30)) == (q.MIN, q.MAX)
    assert q.saturate(np.array([5, 2**64 - 1], np.uint64)).tolist() == [5, q.MAX]
    assert q.saturate(np.array([-128], np.int8)).tolist() == [-128]


@each_format
def test_from_float_rounds_ties_upwards_and_saturates(q):
    one = 2**q.fraction_bits
    ties = (np.array(edges(q.fraction_bits + 2)) + 0.5) / one
    x = np.concatenate([ties, np.nextafter(ties, -9), np.nextafter(ties, 9), [-1e308, 1e308]])
    nearest = [math.floor(Fraction(value) * one + Fraction(1, 2)) for value in x]
    assert q.from_float(x).tolist() == [min(max(word, -one), one - 1) for word in nearest]
    assert [q.from_float(value) for value in (-math.inf, 0, 1, math.inf)] == [-one, 0, *[q.MAX] * 2]


@each_format
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_from_float_agrees_with_fxpmath(q, dtype):
    x, bits = np.random.default_rng(0).uniform(-1.2, 1.2, 1000).astype(dtype), q.fraction_bits
    expected = Fxp(x.astype(float) + 2.0 ** -(bits + 1), True, bits + 1, bits, rounding="floor")
    assert q.from_float(x).dtype == q.dtype
    np.testing.assert_array_equal(q.from_float(x), expected.val)


@each_format
def test_to_float_is_exact(q):
    words, bits = np.array(edges(q.fraction_bits + 1)), q.fraction_bits
    np.testing.assert_array_equal(q.to_float(words), Fxp(words, True, bits + 1, bits, raw=True)())
    np.testing.assert_array_equal(q.from_float(q.to_float(words)), words)
    assert (repr(q.to_float(q.MIN)), repr(q.from_float(-1.0))) == ("-1.0", repr(q.MIN))


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        (Q15.from_float, [[0.5, math.nan]], "Q15 has no word for NaN"),
        (Q15.from_float, ["0.5"], "takes real numbers, not '0.5'"),
        (Q31.from_float, [[1j]], "takes real numbers, not an array of complex128"),
        (Q15.mul, [0.5, 1], "takes integers, not 0.5; convert fractions with Q15.from_float"),
        (Q31.add, [1, np.ones(2)], "Q31 takes integers, not an array of float64"),
        (Q15.saturate, [1.0], "takes integers, not 1.0"),
        (Q15.neg, [None], "takes integers, not None"),
        (Q15.add, [32768, 0], "32768 is outside Q15's range of -32768 to 32767; scale it down"),
        (Q15.to_float, [[0, -32769]], "-32769 is outside Q15's range"),
        (Q31.mul, [2**64, 0], f"{2**64} is outside Q31's range"),
        (Q31.abs, [np.array([2**64 - 1], np.uint64)], f"{2**64 - 1} is outside Q31's range"),
        (Q15.mac, [2**31, 0, 0], "outside Q31's range"),
    ],
)
def test_bad_operands_are_refused(method, arguments, message):
    with pytest.raises(EarsmithError, match=message):
        method(*arguments)


def every_operator(sums, a15, b15, a31, b31, out):
    for i in range(len(out)):
        total, a, b, c, d = sums[i], a15[i], b15[i], a31[i], b31[i]
        out[i, 0], out[i, 1] = Q15.add(a, b), Q31.add(c, d)
        out[i, 2], out[i, 3] = Q15.sub(a, b), Q31.sub(c, d)
        out[i, 4], out[i, 5] = Q15.mul(a, b), Q31.mul(c, d)
        out[i, 6], out[i, 7] = Q15.mac(total, a, b), Q31.mac(total, c, b=d)
        out[i, 8], out[i, 9] = Q15.neg(a), Q31.neg(c)
        out[i, 10], out[i, 11] = Q15.abs(a), Q31.abs(c)
        out[i, 12], out[i, 13] = Q15.saturate(c), Q31.saturate(np.int64(c) * 3)
        out[i, 14], out[i, 15] = Q15.from_q31(c), Q15.to_q31(a)
        out[i, 16], out[i, 17] = Q15.mul(a, Q15.MIN), Q31.MAX >> Q15.fraction_bits


def test_a_kernel_gives_the_same_bits_as_python():
    sums, a31, b31 = operands("q31_mac").astype(np.int32)
    a15, b15 = (np.resize(row, len(sums)).astype(np.int16) for row in operands("q15_mul"))
    rows = sums, a15, b15, a31, b31
    compiled, expected = np.zeros((len(sums), 18), np.int64), np.zeros((1, 18, len(sums)), np.int64)
    kernel(every_operator)(*rows, compiled)
    every_operator(*(row[None] for row in rows), expected)  # one step, on whole arrays
    np.testing.assert_array_equal(compiled, expected[0].T)


@kernel
def halve(x):
    return Q15.mul(x, 16384)


@pytest.mark.parametrize(
    ("x", "message"),
    [(32768, "an operand is outside Q15's range"), (2.0, "Q15 takes integers, not float64")],
)
def test_a_kernel_refuses_bad_operands(x, message):
    with pytest.raises(EarsmithError, match=message):
        halve(x)


PLUGIN = """
import sys
import earsmith.fixedpoint
assert not {"numpy", "numba", "fxpmath"} & set(sys.modules)
from earsmith.fixedpoint import Q15
from earsmith.fixedpoint.jit import kernel

@kernel
def square(x):
    return Q15.mul(x, x)

print(square(-32768), len(square.stats.cache_hits))
"""


def test_the_package_imports_lightly_and_a_kernel_is_kept_for_the_next_process(tmp_path):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    environment = os.environ | {"EARSMITH_CACHE": str(tmp_path)}
    command = [sys.executable, tmp_path / "plugin.py"]
    printed = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert printed == ["32767 0\n", "32767 1\n"]
