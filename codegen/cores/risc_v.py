"""A 32-bit RISC-V core under Unicorn."""

from collections.abc import Sequence

import unicorn
from unicorn import riscv_const as riscv
from unicorn.unicorn_py3.unicorn import Uc

from earsmith.codegen.cores.unicorn_machine import RETURN, UnicornMachine


class RiscVMachine(UnicornMachine):
    _PC, _SP, _RESULT = riscv.UC_RISCV_REG_PC, riscv.UC_RISCV_REG_SP, riscv.UC_RISCV_REG_A0

    def _new_cpu(self, model: str) -> Uc:
        number = getattr(riscv, f"UC_CPU_RISCV32_{model}")
        return Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32, number)

    def _prepare_call(self, start: int, arguments: Sequence[int]) -> int:
        for register, argument in enumerate(arguments):
            self._cpu.reg_write(riscv.UC_RISCV_REG_A0 + register, argument)
        self._cpu.reg_write(riscv.UC_RISCV_REG_GP, self._program.global_pointer)
        self._cpu.reg_write(riscv.UC_RISCV_REG_RA, RETURN)
        return start

    def _is_wide(self, halfword: int) -> bool:
        return halfword & 3 == 3
