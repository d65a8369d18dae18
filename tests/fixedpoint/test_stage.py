"""What a stage may declare."""

import pytest

from earsmith.fixedpoint.errors import WiringError
from earsmith.fixedpoint.pipeline import Clock
from earsmith.fixedpoint.stage import EVERY_TICK
from earsmith.fixedpoint.stages.delay import Delay


@pytest.mark.parametrize(("length", "span"), [(4, (0, 9)), (None, (0, 2**20))])
def test_a_refit_sets_only_a_single_word(length, span):
    stage = Delay("held", EVERY_TICK, Clock().input)
    with pytest.raises(WiringError, match=r"single value of 16 bits, which held\.count is not"):
        stage.state("count", length, span, "a count", on_refit=0)
