from dataclasses import replace

import numpy as np
import pytest

import earsmith
from earsmith.codegen.dsp56k.assembler import assemble
from earsmith.codegen.dsp56k.hatari import Job
from earsmith.codegen.engines import open_target
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.verify import verify
from earsmith.fixedpoint.pipeline import Block
from earsmith.fixedpoint.stage import Schedule
from earsmith.fixedpoint.stages.delay import Delay
from support.designs import random_parameters, scene_pipeline, shipped
from support.programs import planted


def test_a_planted_fault_is_found_by_stage(dsp56k_tools, speech):
    faulty = planted(shipped("hmm"), "ha.asm", "tgt     a,b               r1,r2", "tlt a,b r1,r2")
    assert verify(faulty, "dsp56k", [("speech", [speech])]).mismatch.stage == "scene_codeword"


def test_code_that_only_silicon_would_get_wrong_is_refused(dsp56k_tools):
    loop = " do #2,ha_bad\n move x:(r0)+,x0\n move x0,r0\nha_bad\n nop\n"
    faulty = planted(shipped("hmm"), "ha.asm", "\nha_init\n", f"\nha_init\n{loop}")
    with pytest.raises(earsmith.EarsmithError, match="would fail on silicon"):
        open_target("dsp56k", faulty)


def test_a_hung_program_is_an_error(dsp56k_tools, speech):
    faulty = planted(shipped("hmm"), "ha.asm", "\nha_init\n", "\nha_init\n jmp ha_init\n")
    with pytest.raises(earsmith.EarsmithError, match="hung"):
        verify(faulty, "dsp56k", [("speech", [speech[:640]])])


def test_a_missing_tool_is_an_error_with_the_install_line(monkeypatch, speech):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(earsmith.EarsmithError, match="apt-get install a56 hatari"):
        earsmith.budget(speech, {"scene": {}}, target="dsp56k")


def test_a_table_too_large_for_the_chip_is_refused_by_name():
    firmware = Firmware(scene_pipeline(random_parameters(0, sources=32, states=32)))
    with pytest.raises(earsmith.EarsmithError, match=r"not fit the 56k: scene_sources_arrivals"):
        firmware.sources("dsp56k")


def test_a_program_too_large_for_the_chip_is_refused(dsp56k_tools):
    padding = " nop\n" * 4000
    faulty = planted(shipped("hmm"), "ha.asm", "\nha_init\n", f"\nha_init\n{padding}")
    with pytest.raises(earsmith.EarsmithError, match="words of P memory"):
        open_target("dsp56k", faulty)


def test_a_stage_without_assembly_is_refused_by_name():
    pipeline = shipped("hmm").pipeline
    stage = type("OnlyInC", (Delay,), {"kind": "only_in_c"})("novelty", Schedule(), pipeline.levels)
    with pytest.raises(earsmith.EarsmithError, match="novelty has no 56k assembly"):
        Firmware(replace(pipeline, blocks=(Block("extra", (stage,)),))).assembly_sources.get(
            "ha.asm"
        )


def test_the_calling_convention(dsp56k_tools, speech):
    """Separate buffers, a state set by init alone, and the stack depth that the header states."""
    source = shipped("thesis").assembly_sources["ha.asm"]
    caller = (
        " org p:ha_program_end\ncaller move #>$2000,r0\n move #>$3000,r1\n jmp ha_process_block"
    )
    job = Job(assemble(source + caller))
    job.call("ha_init")
    for samples in speech[:512].reshape(-1, 64):
        job.write("X", 0x2000, samples)
        job.call("caller")
        job.read("X", 0x3000, 64)
    results = job.run()
    np.testing.assert_array_equal(np.concatenate(results.reads), speech[:512])
    assert f"Keep {results.stack_depths.max()} levels of the hardware stack free" in source


MODIFIERS = [f"m{number}" for number in range(8)]
SHOW_MODES = "\n".join(
    [
        "show movep x:<<$fffe,x0\n move x0,x:$2000",
        *(f" movec {name},x:${0x2001 + n:x}" for n, name in enumerate(["omr", "sr", *MODIFIERS])),
        " rts\n",
    ]
)
UPSET_MODES = "\n".join(
    ["upset ori #4,omr\n ori #8,mr", *(f" movec #7,{name}" for name in MODIFIERS), " rts\n"]
)


def test_init_sets_the_chip_up_and_the_harness_does_not(dsp56k_tools):
    source = shipped("hmm").assembly_sources["ha.asm"]
    job = Job(assemble(f"{source} org p:ha_program_end\n{SHOW_MODES}{UPSET_MODES}"))
    for routine in "upset", "ha_init":
        job.call(routine)
        job.call("show")
        job.read("X", 0x2000, 11)
    before, after = job.run().reads
    assert (before[0], before[1] & 4, before[2] & 0xC00, before[3]) == (0xFFFF, 4, 0x800, 7)
    assert (after[0], after[1], after[2] >> 8) == (0, before[1] - 4, (before[2] >> 8) - 8)
    assert after[3:].tolist() == [0xFFFF] * 8
