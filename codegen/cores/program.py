"""Cross-compiling for a core, and reading the linked program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from earsmith.codegen.targets import TARGETS
from earsmith.codegen.toolchain import (
    CompilerError,
    Toolchain,
    build,
    bundled_compiler,
    is_zig,
    version,
)
from earsmith.codegen.user_flags import with_user_flags
from earsmith.fixedpoint.errors import EarsmithError

# zig keeps a frame pointer and checks for undefined behaviour unless it is told not to.
_ZIG_FLAGS = ("-fomit-frame-pointer", "-fno-sanitize=all", "-g")
_FLAGS = (
    "-O2",
    "-fno-unroll-loops",
    "-ffreestanding",
    "-fno-function-sections",
    "-fno-unwind-tables",
)


@dataclass(frozen=True)
class Program:
    """A linked image. Addresses are those of the bytes, without the Thumb bit."""

    compiler: str
    segments: dict[int, bytes]
    variables: list[range]  # the firmware has none, but coverage counters are such
    offset_table: int  # 0 unless the code is position-independent
    global_pointer: int  # 0 unless RISC-V code expects one
    functions: dict[str, range]
    objects: dict[str, range]
    code_bytes: int
    constant_bytes: int
    marks: dict[int, bool]  # the addresses at which instructions start (True), or data among them

    def function_at(self, address: int) -> str:
        names = (name for name, span in self.functions.items() if address in span)
        return next(names, hex(address))

    def sizes(self, without: str) -> tuple[int, int]:
        """Bytes of code and of constants, less the symbols whose names start with `without`."""
        code, constants = (
            sum(len(span) for name, span in symbols.items() if name.startswith(without))
            for symbols in (self.functions, self.objects)
        )
        return self.code_bytes - code, self.constant_bytes - constants


def cross_compile(
    core: str,
    sources: Mapping[str, str],
    entry: str,
    toolchain: Toolchain,
    keep: Sequence[str] = (),
) -> Program:
    """Link `sources` with no start-up code: only `entry`, `keep`, and what those need."""
    target, compiler = TARGETS[core], toolchain.command or bundled_compiler()
    if is_zig(compiler):
        flags = [*target.zig_flags, *_ZIG_FLAGS]
    else:
        flags = [*target.gcc_flags, "-nostartfiles", "-Wl,--gc-sections"]
        if {"-p", "-pg"} & set(toolchain.flags) and "-nostdlib" not in flags:
            flags += ["-nolibc", "-lc"]  # GCC would ask for a profiled C library, which few have
    flags = with_user_flags(compiler, [*flags, *_FLAGS], toolchain)
    roots = [f"-Wl,-e,{entry}", *(f"-Wl,-u,{name}" for name in keep)]
    path = _link(compiler, [*roots, *flags], sources)
    try:
        return _read(
            path, target.architecture, " ".join([version(compiler), "-O2", *toolchain.flags])
        )
    except ELFError as error:
        raise EarsmithError(
            f"{compiler[0]} did not link an ELF file for {core}: {error}"
        ) from error


def _link(compiler: Sequence[str], flags: list[str], sources: Mapping[str, str]) -> Path:
    """zig takes ten seconds to make a core's library of helpers, so it is left out if possible."""
    try:
        return build(compiler, flags, sources, "firmware.elf")
    except CompilerError as error:
        if not (is_zig(compiler) and "-nostdlib" in flags and "undefined symbol" in str(error)):
            raise
    return build(compiler, [flag for flag in flags if flag != "-nostdlib"], sources, "firmware.elf")


def _read(path: Path, architecture: str, compiler: str) -> Program:
    with path.open("rb") as file:
        elf = ELFFile(file)
        table = elf.get_section_by_name(".symtab")
        is_for_it = (elf.get_machine_arch(), elf.elfclass) == (architecture, 32)
        if not (is_for_it and isinstance(table, SymbolTableSection)):
            raise ELFError("it is for another processor, or has no symbols")
        symbols: dict[str, dict[str, range]] = {"STT_FUNC": {}, "STT_OBJECT": {}}
        marks = {}
        for symbol in table.iter_symbols():
            if symbol.name.startswith(("$t", "$d")):
                marks[symbol["st_value"]] = symbol.name.startswith("$t")
            if (kind := symbol["st_info"]["type"]) in symbols:
                start = symbol["st_value"] & ~(kind == "STT_FUNC")
                symbols[kind][symbol.name] = range(start, start + symbol["st_size"])
        code = constants = 0
        for section in elf.iter_sections("SHT_PROGBITS"):
            if section["sh_flags"] & SH_FLAGS.SHF_EXECINSTR:
                code += section["sh_size"]
            elif section["sh_flags"] & SH_FLAGS.SHF_ALLOC:
                constants += section["sh_size"]
        loaded = list(elf.iter_segments("PT_LOAD"))
        segments = {segment["p_vaddr"]: segment.data() for segment in loaded}
        variables = [
            range(segment["p_vaddr"], segment["p_vaddr"] + segment["p_memsz"])
            for segment in loaded
            if segment["p_flags"] & P_FLAGS.PF_W
        ]
        got = elf.get_section_by_name(".got")
        offset_table = got["sh_addr"] if got else 0
        pointers = table.get_symbol_by_name("__global_pointer$")
        global_pointer = pointers[0]["st_value"] if pointers else 0
    functions, objects = symbols["STT_FUNC"], symbols["STT_OBJECT"]
    return Program(
        compiler,
        segments,
        variables,
        offset_table,
        global_pointer,
        functions,
        objects,
        code,
        constants,
        marks,
    )
