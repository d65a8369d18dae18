"""Lets an engine link and run the C under its user's flags, instrumentation included."""

from collections.abc import Iterator, Sequence

from earsmith.codegen.templates import environment
from earsmith.codegen.toolchain import Toolchain, build, is_zig

_STACK_PROTECTION = {
    "-fno-stack-protector": "0",
    "-fstack-protector": "1",
    "-fstack-protector-strong": "2",
    "-fstack-protector-all": "3",
}


def with_user_flags(compiler: Sequence[str], own: Sequence[str], user: Toolchain) -> list[str]:
    """The hooks that instrumented code calls, an engine's `own` flags, and then the user's."""
    if user == Toolchain():
        return list(own)
    source = environment("ha").get_template("c/hooks.c.j2").render()
    options = [*own, *_machine_flags(user.flags), "-ffunction-sections", "-fdata-sections", "-w"]
    hooks = build(compiler, [*options, "-c"], {"hooks.c": source}, "hooks.o")
    if any(flag.startswith("-fsanitize=") for flag in user.flags):
        own = [flag for flag in own if flag != "-fno-sanitize=all"]  # zig lets it win in any order
    return [str(hooks), *own, *(_for_zig(user.flags) if is_zig(compiler) else user.flags)]


def _machine_flags(flags: Sequence[str]) -> list[str]:
    """Those on which all the objects of one program must agree."""
    return [
        flag
        for previous, flag in zip(["", *flags], flags, strict=False)
        if previous == "-target"
        or (flag.startswith(("-m", "-target", "--target=")) and flag != "-mllvm")
    ]


def _for_zig(flags: Sequence[str]) -> Iterator[str]:
    for flag in flags:
        if flag in _STACK_PROTECTION:  # zig refuses it without a C library, but its clang does not
            yield from ("-Xclang", "-stack-protector", "-Xclang", _STACK_PROTECTION[flag])
        else:
            yield flag
    if "-pg" in flags:
        yield "-fno-omit-frame-pointer"
