"""Fields that share storage in the C state."""

import re

import pytest

import earsmith
from earsmith.codegen.engines import open_engine, open_target
from earsmith.codegen.scratch import Scratch
from earsmith.codegen.verify import verify
from support.programs import planted


@pytest.fixture(scope="module")
def firmware():
    return earsmith.Design.load({"scene": {}, "agc": {"audiogram": "N3"}}).firmware()


def test_only_fields_that_are_never_in_use_together_share(firmware):
    assert [[field.path for field in slot] for slot in Scratch(firmware.pipeline).slots] == [
        ["spectrum.power", "agc_filter.value"],
        ["agc_channels.excess_q8", "agc_knots.value", "agc_onset.taps"],
        ["agc_target.value", "agc_law.change_q8"],
    ]


def test_a_field_that_a_later_tick_reads_keeps_its_place(firmware):
    (evidence,) = (x for x in firmware.pipeline.fields if x.path == "scene_evidence.value")
    assert evidence.scratch
    assert evidence not in Scratch(firmware.pipeline).places


def test_costs_are_those_of_the_smaller_state(firmware):
    shared, apart = (open_target("cortex-m4", x) for x in (firmware, firmware.traceable))
    assert apart.memory().state - shared.memory().state == 64 + 16 + 16 + 8


def test_an_overwritten_field_is_watched_only_where_it_is_kept(firmware, speech):
    kept, simulated = (open_engine(name, firmware) for name in ("host", "sim"))
    rows = [
        x.process(speech, ["spectrum.power"]).trace["spectrum.power"] for x in (kept, simulated)
    ]
    assert (rows[0] == rows[1]).all()
    with pytest.raises(earsmith.EarsmithError, match=r"no field 'spectrum\.power' to watch"):
        open_engine("host", firmware, traceable=False).process(speech, ["spectrum.power"])


def test_verify_names_a_fault_in_scratch(firmware, speech):
    faulty = planted(firmware, "ha.c", "= 13957", "= 13956")
    mismatch = verify(faulty, "host", [("speech", [speech])]).mismatch
    assert (mismatch.stage, mismatch.field) == ("spectrum", "power")


def test_verify_finds_a_fault_that_only_sharing_brings_out(firmware, speech):
    """Turning a bit of the spectrum over and back harms only the audio that lies in its place."""
    call, turn = "ha_agc_true_peak(&state", "state->scratch_1.spectrum_power[0] ^= 1 << 20;"
    (line,) = re.findall(rf"{re.escape(call)}[^;]*;", firmware.c_sources["ha.c"])
    faulty, inputs = planted(firmware, "ha.c", line, turn + line + turn), [("it", [speech[:640]])]
    assert verify(faulty.traceable, "host", inputs)
    assert verify(faulty, "host", inputs).mismatch.stage == "agc_true_peak"
