from dataclasses import replace

import pytest

from earsmith.codegen.engines.host import build_library
from earsmith.codegen.toolchain import Toolchain, bundled_compiler
from support.aids import aid

DLL, MACH_O = b"MZ", b"\xcf\xfa\xed\xfe"


@pytest.mark.parametrize(
    ("system", "magic"),
    [
        ("x86_64-windows-gnu", DLL),
        ("aarch64-macos", MACH_O),
        pytest.param("aarch64-windows-gnu", DLL, marks=pytest.mark.slow),
        pytest.param("x86_64-macos", MACH_O, marks=pytest.mark.slow),
    ],
)
def test_the_library_links_for_other_systems(system, magic):
    toolchain = Toolchain((*bundled_compiler(), "-target", system))
    library = build_library(replace(aid().firmware(), toolchain=toolchain)).read_bytes()
    assert library.startswith(magic)
    for name in b"init", b"call", b"q31", b"run", b"state_size":
        assert b"ha_harness_" + name + b"\0" in library
    assert magic == DLL or b"libSystem" in library  # macOS loads no library that does not name it
