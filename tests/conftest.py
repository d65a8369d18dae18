import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import earsmith
from earsmith.codegen.dsp56k.tools import INSTALL_LINE, missing_tools
from earsmith.codegen.targets import TARGETS

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def lacking(reason):
    """Skip for want of something outside the project. In CI nothing may skip."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def corpus():
    """The folder of real recordings, which is not part of the project."""
    folder = os.environ.get("EARSMITH_CORPUS")
    if not folder:
        lacking("set EARSMITH_CORPUS to the folder of real recordings")
    return Path(folder)


@pytest.fixture(scope="session")
def dsp56k_tools():
    if missing := missing_tools():
        lacking(f"needs {' and '.join(missing)}: {INSTALL_LINE}")


@pytest.fixture(scope="session")
def gcc():
    if not (shutil.which("gcc") and shutil.which("g++")):
        lacking("needs gcc and g++: sudo apt-get install g++")


@pytest.fixture(params=[*TARGETS])
def chip(request):
    """Each target that has costs."""
    if request.param == "dsp56k":
        request.getfixturevalue("dsp56k_tools")
    return request.param


@pytest.fixture(params=["host", *TARGETS])
def target(request):
    """Each engine that must agree with the simulator."""
    if request.param == "dsp56k":
        request.getfixturevalue("dsp56k_tools")
    return request.param


@pytest.fixture(scope="session")
def clip():
    """The synthetic clip: 14 s of clean speech, then 15 s in traffic and 15 s in babble."""
    return earsmith.read_audio(earsmith.SYNTHETIC_CLIP)


@pytest.fixture(scope="session")
def speech(clip):
    """Two seconds of the synthetic clip, across the start of the traffic."""
    return clip[13 * 16000 : 15 * 16000]


def program(name, package=None):
    if not shutil.which(name):
        lacking(f"needs {name}: sudo apt-get install {package or name}")
    return name


@pytest.fixture(scope="session")
def arm_gcc():
    return program("arm-none-eabi-gcc", "gcc-arm-none-eabi")


@pytest.fixture(scope="session")
def chromium():
    return program("chromium")


@pytest.fixture(scope="session")
def cppcheck():
    return program("cppcheck")


@pytest.fixture(scope="session")
def qemu():
    """With CMake, which builds what it runs."""
    program("cmake")
    return program("qemu-system-arm")
