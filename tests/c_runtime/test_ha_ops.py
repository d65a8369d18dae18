"""The operators of `ha_ops.h`, compiled alone."""

from support import programs
from support.aids import aid

SCALES = """
#include <stdio.h>
#include "ha_ops.h"
int main(void)
{
    int x;
    while (scanf("%d", &x) == 1) printf("%ld ", (long)ha_scale_q15(x, 16384));
    return 0;
}
"""


def test_halving_in_c_floors_negative_values_and_ties(gcc):
    values = [-1, -3, 1, 3, -32767, -32768, -32769, -(2**24), 2**24 - 1]
    headers = {name: text for name, text in aid().firmware().c_sources.items() if name != "ha.c"}
    typed = " ".join(map(str, values)).encode()
    printed = programs.output_of(["gcc"], programs.SANITISERS, headers | {"a.c": SCALES}, typed)
    assert list(map(int, printed.split())) == [value // 2 for value in values]
