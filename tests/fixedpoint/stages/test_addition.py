import numpy as np
import pytest

from earsmith.fixedpoint.errors import HeadroomError
from earsmith.fixedpoint.stage import EVERY_TICK, Field
from earsmith.fixedpoint.stages.addition import Addition


def field(low, high):
    return Field("given", "values", 2, low, high, "what is added")


def test_the_sum_spans_both_ranges():
    stage = Addition("sum", EVERY_TICK, field(-3, 32000), field(-700, 767))
    (rows,) = stage.run({}, [np.int16([[-3, 32000]]), np.int16([[-700, 767]])])
    assert rows.tolist() == [[-703, 32767]] == [[stage.value.low, stage.value.high]]


def test_a_sum_that_may_not_fit_is_refused():
    with pytest.raises(HeadroomError, match=r"sum\.value"):
        Addition("sum", EVERY_TICK, field(0, 32000), field(0, 768))
