import numpy as np

from earsmith.blocks.keyword.enrolment.warping import best_paths, warp
from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.chain import Chain
from support.designs import run_stage, signal

PENALTIES = np.array([2, 0, 1, 4])
TERMS = np.random.default_rng(0).integers(-50, 50, (3, 60, 6))


def test_training_scores_a_word_as_the_firmware_does():
    stage = Chain("chain", Schedule(), signal(6, -3200, 3200), signal(1, 0, 0), PENALTIES)
    (firmware,) = run_stage(stage, 64 * TERMS[0], np.zeros(60))
    np.testing.assert_array_equal(warp(TERMS[0] * 1.0, PENALTIES)[5:, -1], firmware[5:, 0])


def test_a_path_adds_up_to_its_score():
    scores, paths = best_paths(TERMS * 1.0, PENALTIES, 10)
    for terms, score, path in zip(TERMS, scores, paths, strict=True):
        assert terms[path, range(6)].sum() - PENALTIES[np.diff(path) - 1].sum() == score
