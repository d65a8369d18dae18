"""The targets that run the generated C."""

from earsmith.codegen.targets import TARGETS, emulated_by, written_in

CORES = written_in("C")
CORTEX_M = [core for core in emulated_by("Unicorn") if TARGETS[core].architecture == "ARM"]
# These run every stage in test_compiled.py, and the tests of every target only on request.
ON_REQUEST = [core for core in CORES if core not in CORTEX_M]
