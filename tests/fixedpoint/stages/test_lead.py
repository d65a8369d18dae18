import numpy as np

from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.lead import ABSENT, Lead
from earsmith.fixedpoint.stages.slots import Status
from support.designs import signal


def leads(scores, statuses, threshold):
    stage = Lead("lead", Schedule(), signal(None, -32000, 20000), signal(None, -1, 2))
    inputs = [np.array(rows, np.int16)[:, None] for rows in (scores, statuses)]
    state = {stage.threshold: np.array([threshold], np.int32)}
    return stage.run(state, inputs)[0][:, 0].tolist()


def test_only_a_score_over_the_threshold_leads():
    assert leads([-32000, 9, 10, 11, 20000], [Status.LISTENING] * 5, 10) == [0, 0, 0, 1, 19990]


def test_the_greatest_distance_under_a_threshold_does_not_wrap():
    assert leads([-32000], [Status.LISTENING], 32767) == [0]


def test_a_word_is_absent_until_its_slot_listens():
    assert leads([50] * 4, list(Status), 10) == [ABSENT, ABSENT, ABSENT, 40]
