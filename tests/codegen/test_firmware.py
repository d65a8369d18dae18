"""A firmware's sources hold what its design uses, and no more."""

import re

from earsmith.codegen.firmware import Firmware
from support.aids import aid
from support.keywords import random_keywords


def test_an_amplifier_alone_holds_nothing_of_the_keyword_spotter():
    spotter = Firmware(random_keywords(0))
    names = {stage.name for stage in spotter.pipeline.control}
    pattern = "|".join(["keyword", *names])
    assert re.search(pattern, spotter.c_sources["ha.c"])
    assert not re.search(pattern, "".join(aid().firmware().sources("dsp56k").values()))
