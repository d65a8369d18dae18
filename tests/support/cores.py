"""The targets that run the generated C under Unicorn."""

from earsmith.codegen.targets import emulated_by

CORTEX_M = emulated_by("Unicorn")
