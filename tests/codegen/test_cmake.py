"""`ha.cmake` in the projects that include it."""

import shutil
import subprocess

import pytest

import earsmith

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("qemu")]

HEAD = "cmake_minimum_required(VERSION 3.13)\nproject(product C)\n"
INCLUDE = "include(${CMAKE_SOURCE_DIR}/firmware/ha.cmake)\n"
MAIN = '#include "ha.h"\nint main(void) { static ha_state state; ha_init(&state); return 0; }\n'


@pytest.fixture
def project(tmp_path):
    earsmith.generate(tmp_path / "firmware", {})
    (tmp_path / "main.c").write_text(MAIN)

    def build(files, *options):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        for command in ["-B", "build", *options], ["--build", "build"]:
            subprocess.run(["cmake", *command], cwd=tmp_path, check=True)
        return tmp_path / "build"

    return build


def test_the_sources_get_flags_that_sit_on_an_interface_target(arm_gcc, project):
    lists = """add_library(core INTERFACE)
        target_compile_options(core INTERFACE -mthumb -mcpu=cortex-m4)
        add_library(app STATIC main.c)
        target_link_libraries(app PRIVATE core ha_firmware)"""
    built = project(
        {"CMakeLists.txt": HEAD + INCLUDE + lists},
        *("-DCMAKE_SYSTEM_NAME=Generic", f"-DCMAKE_C_COMPILER={arm_gcc}"),
        "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
    )
    objects = list(built.rglob("ha*.c.obj"))
    attributes = subprocess.check_output(["arm-none-eabi-readelf", "-A", *objects], text=True)
    assert attributes.count("Tag_CPU_arch: v7E-M") == len(objects) == 2


def test_two_folders_include_it_and_one_leaves_the_self_test_out(project):
    program = INCLUDE + "add_executable({0} ../main.c)\ntarget_link_libraries({0} ha_firmware)\n"
    without = "set_target_properties(b PROPERTIES HA_NO_SELF_TEST ON)"
    built = project(
        {
            "CMakeLists.txt": HEAD + "add_subdirectory(a)\nadd_subdirectory(b)",
            "a/CMakeLists.txt": program.replace("{0}", "a"),
            "b/CMakeLists.txt": program.replace("{0}", "b") + without,
        }
    )
    assert [b"ha_self_test" in (built / name / name).read_bytes() for name in "ab"] == [True, False]


def test_another_design_with_the_same_prefix_is_not_taken_for_the_first(project, tmp_path, capfd):
    shutil.copytree(tmp_path / "firmware", tmp_path / "other")
    with pytest.raises(subprocess.CalledProcessError):
        project({"CMakeLists.txt": HEAD + INCLUDE + "include(other/ha.cmake)"})
    assert "give each design its own prefix" in " ".join(capfd.readouterr().err.split())
