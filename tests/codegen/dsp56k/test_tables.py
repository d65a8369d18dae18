"""The memory that a stage gets on the 56k from its declarations alone."""

from dataclasses import replace

import numpy as np
import pytest

import earsmith
from earsmith.codegen.firmware import Firmware
from earsmith.fixedpoint import image
from earsmith.fixedpoint.blocks.frontend import frontend
from earsmith.fixedpoint.pipeline import TICK_SAMPLES, Block
from support.tally import Tally


@pytest.mark.parametrize("target", ["dsp56k"], indirect=True)
def test_a_plugins_tables_settings_and_initial_values_are_as_declared(target):
    front = frontend()
    tally = Tally("tally", front.levels)
    pipeline = replace(front, blocks=(Block("tally", [tally]),))
    engine = earsmith.open_engine(target, Firmware(pipeline))

    def after_a_tick():
        trace = engine.process(np.zeros(TICK_SAMPLES, np.int16), tally.fields).trace
        return [trace[field][-1].tolist() for field in tally.state_fields]

    assert after_a_tick() == [[15, 7, 19], [-(2**28) - 3] * 2, [0]]
    engine.load_fitting(image.encode(pipeline, {"tally_extra_q15": np.array([20])}))
    assert after_a_tick() == [[38, 22, 46], [-(2**28) - 3] * 2, [1]]
