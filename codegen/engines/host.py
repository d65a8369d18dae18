"""The `host` engine: the generated C as it ships, built for this computer and called by cffi."""

import os
import re
from pathlib import Path

import numpy as np
from cffi import FFI
from llvmlite.binding import get_host_cpu_features

from earsmith.codegen.engines.base import (
    Engine,
    command_number,
    readout_number,
    split_record,
    watch_list,
)
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.toolchain import build, host_compiler, is_zig
from earsmith.codegen.user_flags import with_user_flags
from earsmith.fixedpoint.commands import Call
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.stage import Field, Readout

# Otherwise zig first spends a minute building libraries that the firmware never calls.
_ZIG_FLAGS = ["-ffreestanding", "-nostdlib", "-fno-sanitize=all", "-fno-stack-protector"]
_INTERFACE = """
void {prefix}_harness_init(void *state);
int {prefix}_harness_call(void *state, int command, int argument, void *words, int count);
void {prefix}_harness_q31(void *state, void *samples, int ticks, void *watch, void *record, int);
void {prefix}_harness_read(void *state, int readout, void *record);
int {prefix}_harness_state_size(void);
void {prefix}_harness_run(void *state, void *samples, int ticks, void *watch, void *record);
"""


def build_library(firmware: Firmware) -> Path:
    """The firmware and its harness as a shared library."""
    toolchain = firmware.toolchain
    compiler = toolchain.command or host_compiler()
    if sanitiser := _needs_preloading([*compiler, *toolchain.flags]):
        raise EarsmithError(
            f"the {sanitiser} sanitiser cannot start inside a running Python; preload its "
            "library with LD_PRELOAD, or build the generated C into a program of your own"
        )
    flags = ["-O3", "-fPIC", "-Werror=implicit-function-declaration"]
    if is_zig(compiler):
        flags += [*_ZIG_FLAGS, f"-D{firmware.prefix.upper()}_NO_LIBRARY"]
    if not toolchain.command and get_host_cpu_features().get("avx2"):
        flags.append("-mavx2")  # by name, not as -march=native, so that it keys the cache
    flags = ["-shared", *with_user_flags(compiler, flags, toolchain)]
    return build(compiler, flags, firmware.c_test_bench, "host.so")


def _needs_preloading(words: list[str]) -> str | None:
    """A sanitiser whose library would end this process as it was loaded."""
    found = re.search(r"-fsanitize=\S*?\b(address|thread|memory|leak)\b", " ".join(words))
    preloaded = os.environ.keys() & {"LD_PRELOAD", "DYLD_INSERT_LIBRARIES"}
    return found[1] if found and not preloaded else None


class HostEngine(Engine):
    def __init__(self, firmware: Firmware) -> None:
        super().__init__(firmware.pipeline, firmware.lasting)
        prefix, path = firmware.prefix, build_library(firmware)
        self._prefix, self._ffi = prefix, FFI()
        self._ffi.cdef(_INTERFACE.format(prefix=prefix))
        try:
            self._library = self._ffi.dlopen(str(path))
        except OSError as error:
            raise EarsmithError(
                f"cannot load what the compiler built ({error}); check its flags, and that it "
                "builds for this computer"
            ) from error
        size = getattr(self._library, f"{prefix}_harness_state_size")()
        self._state = self._ffi.new("long long[]", size // 8 + 1)
        self._harness_run = getattr(self._library, f"{prefix}_harness_run")
        getattr(self._library, f"{prefix}_harness_init")(self._state)

    def _call(self, call: Call) -> int:
        assert call.image is not None
        given = (
            command_number(self.pipeline, call),
            call.argument,
            self._ffi.from_buffer(call.image),
        )
        function = getattr(self._library, f"{self._prefix}_harness_call")
        return int(function(self._state, *given, len(call.image)))

    def _run_q31(self, frames: IntArray, channel: int, watch: list[Field]) -> dict[Field, IntArray]:
        ticks, pointer = len(frames) // self.pipeline.clock.tick_samples, self._ffi.from_buffer
        record = np.empty((ticks, sum(field.size for field in watch)), np.int32)
        samples, numbers = frames.reshape(-1)[channel:], watch_list(self.pipeline, watch)
        function = getattr(self._library, f"{self._prefix}_harness_q31")
        function(
            self._state, pointer(samples), ticks, pointer(numbers), pointer(record), frames.shape[1]
        )
        return split_record(record, watch)

    def _read(self, readout: Readout) -> IntArray:
        record, number = np.empty(readout.length, np.int32), readout_number(self.pipeline, readout)
        read = getattr(self._library, f"{self._prefix}_harness_read")
        read(self._state, number, self._ffi.from_buffer(record))
        return record

    def _run(self, ticks: IntArray, watch: list[Field]) -> dict[Field, IntArray]:
        record = np.empty((len(ticks), sum(field.size for field in watch)), np.int32)
        pointer, numbers = self._ffi.from_buffer, watch_list(self.pipeline, watch)
        self._harness_run(
            self._state, pointer(ticks), len(ticks), pointer(numbers), pointer(record)
        )
        return split_record(record, watch)
