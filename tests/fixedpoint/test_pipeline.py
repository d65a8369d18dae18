import copy
import pickle

import pytest
from numpy.testing import assert_array_equal

import earsmith
from earsmith.codegen.firmware import Firmware
from support.every_stage import DESIGNS


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_gives_the_same_code_and_the_same_bits(design, clone, speech):
    def trace(firmware):
        watch = [field.path for field in firmware.pipeline.traced]
        return earsmith.open_engine("sim", firmware).process(speech[:16384], watch=watch).trace

    firmware = DESIGNS[design]()
    expected, twin = trace(firmware), clone(firmware)
    assert Firmware(twin.pipeline).c_sources == firmware.c_sources
    for path, values in trace(twin).items():
        assert_array_equal(values, expected[path], path)
    assert not any(table.values.flags.writeable for table in twin.pipeline.tables)
