import numpy as np
import pytest

from earsmith.fixedpoint.errors import HeadroomError, ShapeError
from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.lookup import Lookup
from support.designs import run_stage, signal


def lookup(rows, indices=(0, 2)):
    return Lookup("lookup", Schedule(), signal(1, *indices), np.array(rows))


def test_each_index_gives_its_row_of_twelve_bits():
    stage = lookup([[0, 4095], [7, 8], [2048, 1]])
    (result,) = run_stage(stage, [2, 0, 0, 1])
    np.testing.assert_array_equal(result, [[2048, 1], [0, 4095], [0, 4095], [7, 8]])
    assert (stage.value.low, stage.value.high) == (0, 4095)


@pytest.mark.parametrize(("entry", "error"), [(-1, ShapeError), (4096, HeadroomError)])
def test_an_entry_beyond_twelve_bits_is_refused(entry, error):
    with pytest.raises(error, match="table lookup_rows"):
        lookup([[0], [entry], [0]])


@pytest.mark.parametrize(("indices", "message"), [((-1, 2), "can reach -1"), ((0, 3), "4 rows")])
def test_an_index_that_can_miss_the_table_is_refused(indices, message):
    with pytest.raises(ShapeError, match=message):
        lookup([[0], [1], [2]], indices)
