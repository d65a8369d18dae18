from dataclasses import replace

import numpy as np
import pytest

from earsmith.codegen.engines import open_engine
from earsmith.fixedpoint.errors import HeadroomError
from earsmith.fixedpoint.pipeline import Clock
from earsmith.fixedpoint.stages.output import Output
from support.every_stage import DESIGNS


def test_the_end_of_the_chain_is_the_output(target, speech):
    firmware = DESIGNS["chain"]()
    output = firmware.pipeline.output
    rows = open_engine(target, firmware).process(speech[:640], [output]).trace[output]
    assert np.array_equal(rows.ravel(), speech[:640])


def test_audio_that_is_too_wide_is_refused():
    clock = Clock()
    with pytest.raises(HeadroomError, match="the output"):
        Output("out", replace(clock.input, high=32768), clock.output)
