import numpy as np

from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.cut import Cut
from support.designs import run_stage, signal

STAGE = Cut("cut", Schedule(), signal(3, 0, 1024), signal(None, -32768, 32767))


def test_the_depth_glides_within_its_limits_and_each_knot_gets_its_share():
    wanted_q8 = np.repeat([512, 32767, -32768], 300)
    (gains_q8,) = run_stage(STAGE, np.tile([0, 300, 1024], (900, 1)), wanted_q8)
    depth_q8 = np.interp(
        np.arange(1, 901), [0, 128, 300, 428, 600, 856], [0, 512, 512, 1024, 1024, 0]
    )
    assert (gains_q8 == np.floor(-np.outer(depth_q8, [0, 300 / 1024, 1]))).all()
