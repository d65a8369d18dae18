import numpy as np

from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.program import PLAIN, Program
from support.bench import bench, grid
from support.designs import run_stage, signal


def test_a_choice_holds_without_a_label_and_the_plain_one_passes_on_the_earlier():
    stage = Program("it", Schedule(), signal(None, -1, 1), np.array([2, PLAIN]), signal(None, 0, 1))
    (programs,) = run_stage(stage, [-1, 0, -1, 1, -1], [1] * 5)
    assert programs.ravel().tolist() == [1, 2, 2, 1, 1]


def test_boundary_values(engine):
    steps = grid(label=[-1, 0, 1, 2], choice=[0, 1, 2])
    assert bench("agc_by_scene").mismatch(engine, steps) is None
