import numpy as np
import pytest

from earsmith.fixedpoint.errors import ShapeError
from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.gather import Gather
from support.designs import run_stage, signal


def gather(picks):
    return Gather("gather", Schedule(), signal(4, -32768, 32767), picks)


def test_elements_may_be_reordered_repeated_and_left_out():
    (result,) = run_stage(gather([3, 0, 0, 2, 3]), [[10, 11, 12, 13], [-32768, 0, -1, 32767]])
    expected = [[13, 10, 10, 12, 13], [32767, -32768, -32768, -1, 32767]]
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("pick", [-1, 4])
def test_a_pick_beyond_either_end_is_refused(pick):
    with pytest.raises(ShapeError, match=f"within 0 to 3, but can reach {pick}"):
        gather([0, pick])
