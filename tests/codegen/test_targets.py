"""One row in the table is all that a new core needs."""

import subprocess
import sys

import pytest

import earsmith
from earsmith.codegen.targets import TARGETS, cortex_m

M3 = cortex_m("cortex-m3", zig_cpu="cortex_m3", cpu_model="CORTEX_M3")


@pytest.fixture
def m3(monkeypatch):
    monkeypatch.setitem(TARGETS, M3.name, M3)
    return M3.name


def test_a_new_core_is_verified(m3, speech):
    assert earsmith.verify(speech[:1600], {"scene": {}}, target=m3)


def test_a_new_core_is_measured_as_itself_and_held_to_its_limits(m3, speech):
    design = {"scene": {}, "budget": {m3: {"total": {"words": 1}}}}
    on_m3, on_m4 = (earsmith.budget(speech[:1600], design, target=t) for t in (m3, "cortex-m4"))
    assert [excess.measure for excess in on_m3.excesses] == ["words"]
    assert on_m3.total.mips > on_m4.total.mips  # it has no DSP instructions


@pytest.mark.parametrize("command", ["run", "generate", "verify", "budget"])
def test_a_new_core_is_in_the_help(command):
    script = (
        "from earsmith.codegen.targets import TARGETS, TargetSpec\n"
        f"TARGETS['newcore'] = {M3!r}\n"
        "from earsmith.cli import main\n"
        "main()"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, command, "--help"], text=True)
    assert "dsp56k or newcore." in " ".join(printed.split())
