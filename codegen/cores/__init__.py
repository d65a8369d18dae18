"""Building the C for a core, and running and counting its machine code on an emulator."""

from typing import TYPE_CHECKING

from earsmith.codegen.targets import TARGETS

if TYPE_CHECKING:
    from earsmith.codegen.cores.machine import Machine
    from earsmith.codegen.cores.program import Program


def open_machine(core: str, program: "Program") -> "Machine":
    """Only the emulator that is asked for is imported."""
    if TARGETS[core].emulator == "QEMU":
        from earsmith.codegen.cores.qemu import QemuMachine

        return QemuMachine(core, program)
    if TARGETS[core].architecture == "RISC-V":
        from earsmith.codegen.cores.risc_v import RiscVMachine

        return RiscVMachine(core, program)
    from earsmith.codegen.cores.arm import ArmMachine

    return ArmMachine(core, program)
