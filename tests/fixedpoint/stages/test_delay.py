import numpy as np

from earsmith.fixedpoint.blocks.frontend import frontend
from earsmith.fixedpoint.simulator import Simulator
from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.delay import Delay
from support.designs import run_stage, signal


def test_the_copy_is_exact_to_the_rails():
    delay = Delay("delay", Schedule(), signal(3, -32768, 32767))
    x = [[-32768, 0, 32767], [1, -1, -32767]]
    assert run_stage(delay, x)[0].tolist() == x
    assert (delay.held.low, delay.held.high) == (-32768, 32767)


def test_it_holds_the_older_half_of_each_frame():
    pipeline = frontend(Schedule(2, 1))
    (delay,) = (stage for stage in pipeline.stages if isinstance(stage, Delay))
    ticks = np.arange(6 * 64, dtype=np.int16).reshape(6, 64)
    trace = Simulator(pipeline).run(ticks, [delay.held])
    np.testing.assert_array_equal(trace[delay.held], ticks[[0, 0, 2, 2, 4, 4]])
