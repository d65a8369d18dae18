"""The chips that firmware is generated for, verified on and measured on.

Every list of targets comes from `TARGETS`, so another Cortex-M core is one more row there. The
command line reads it at start-up, so this module imports nothing heavy.
"""

from typing import Literal, NamedTuple


class TargetSpec(NamedTuple):
    name: str
    language: Literal["C", "assembly"]  # of the firmware that it runs
    emulator: Literal["Unicorn", "Hatari"]
    unit: str  # what its costs count
    units_per_word: int  # its smallest units of memory in one word
    cpu_model: str = ""  # Unicorn's name for it, after UC_CPU_ARM_
    zig_flags: tuple[str, ...] = ()  # select it in the bundled compiler
    gcc_flags: tuple[str, ...] = ()  # and in a user's own


def cortex_m(name: str, *, zig_cpu: str, cpu_model: str) -> TargetSpec:
    """A Cortex-M core, whose `name` is the one that GCC knows it by."""
    return TargetSpec(
        name,
        language="C",
        emulator="Unicorn",
        unit="instructions",
        units_per_word=2,
        cpu_model=cpu_model,
        zig_flags=("-target", "thumb-freestanding-eabi", f"-mcpu={zig_cpu}"),
        gcc_flags=("-mthumb", f"-mcpu={name}"),
    )


TARGETS = {
    target.name: target
    for target in (
        # The M0 and the M0+ have the same instructions.
        cortex_m("cortex-m0plus", zig_cpu="cortex_m0plus", cpu_model="CORTEX_M0"),
        cortex_m("cortex-m4", zig_cpu="cortex_m4", cpu_model="CORTEX_M4"),
        cortex_m("cortex-m33", zig_cpu="cortex_m33+dsp", cpu_model="CORTEX_M33"),
        TargetSpec("dsp56k", "assembly", "Hatari", "instruction cycles", units_per_word=1),
    )
}
DEFAULT_TARGET = "cortex-m4"  # where costs are measured, if nothing names another


def written_in(language: Literal["C", "assembly"]) -> list[str]:
    return [name for name, target in TARGETS.items() if target.language == language]


def emulated_by(emulator: Literal["Unicorn", "Hatari"]) -> list[str]:
    return [name for name, target in TARGETS.items() if target.emulator == emulator]
