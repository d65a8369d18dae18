"""The files that make the generated C a library to drop into a project."""

from earsmith.codegen import self_test
from earsmith.codegen.budget import Budget
from earsmith.codegen.c_source import c_environment
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.prefix import with_prefix

_FILES = ("ha.cmake", "ha.mk", "ha_README.md", "ha_example.c", "ha_self_test.c")


def render_library(firmware: Firmware, costs: Budget | None = None) -> dict[str, str]:
    """File names and contents. Every name has the prefix, so that designs can share a folder."""
    jinja = c_environment(firmware.pipeline, firmware.prefix)
    checksums, kept_checksums = (
        self_test.checksums(self_test.golden_record(build)).tolist()
        for build in (firmware, firmware.traceable)
    )
    return {
        with_prefix(name, firmware.prefix): jinja.get_template(f"library/{name}.j2").render(
            self_test=self_test, checksums=checksums, kept_checksums=kept_checksums, costs=costs
        )
        for name in _FILES
    }
