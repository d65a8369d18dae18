import os
import select
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import earsmith
from earsmith.codegen.toolchain import build, bundled_compiler, host_compiler
from support.programs import output_of

PRINTS = '#include <stdio.h>\n#include "n.h"\nint main(void) { printf("%d", N + M); return 0; }'


def test_a_changed_source_or_flag_is_never_served_stale():
    def result(n, m):
        return output_of(host_compiler(), [f"-DM={m}"], {"a.c": PRINTS, "n.h": f"#define N {n}\n"})

    assert [result(1, 10), result(2, 10), result(2, 20)] == [b"11", b"12", b"22"]


def test_builders_share_a_cache_in_an_awkward_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("EARSMITH_CACHE", str(tmp_path / "my caché"))
    sources = {"a.c": PRINTS, "n.h": "#define N 1\n#define M 2\n"}
    with ThreadPoolExecutor(4) as pool:
        built = set(pool.map(lambda _: build(host_compiler(), [], sources, "a"), range(4)))
    assert built == set((tmp_path / "my caché" / "builds").iterdir())
    assert len(built) == 1


def test_without_a_system_compiler_the_bundled_one_is_used(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    assert host_compiler() == bundled_compiler()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compiler": "no-such-cc"}, "cannot run the compiler no-such-cc"),
        ({"cflags": "--no-such-flag"}, "failed:"),
        ({"cflags": "'"}, "cannot split"),
    ],
)
def test_a_bad_compiler_is_an_error_and_never_a_pass(options, message, speech):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.verify(speech, {}, **options)


# Its second pass holds a pipe open, and interrupts the caller once it is at work.
SLOW_COMPILER = """#!/bin/sh
[ "$1" = --version ] && exit
(exec 3>"$PIPE"; touch "$TMPDIR/half.s"; sleep 0.1; kill -USR1 $PPID; sleep 60) &
wait
"""


def test_an_interrupted_build_leaves_no_file_and_no_process(tmp_path, monkeypatch):
    compiler, pipe = tmp_path / "cc", tmp_path / "pipe"
    compiler.write_text(SLOW_COMPILER)
    compiler.chmod(0o755)
    os.mkfifo(pipe)
    monkeypatch.setenv("PIPE", str(pipe))
    monkeypatch.setenv("EARSMITH_CACHE", str(tmp_path / "cache"))
    usual = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        try:
            with pytest.raises(KeyboardInterrupt):
                build([str(compiler)], [], {"a.c": ""}, "a")
        finally:
            signal.signal(signal.SIGUSR1, usual)
        assert select.select([reader], [], [], 30)[0]  # the pipe's writer has ended
    assert list((tmp_path / "cache" / "builds").iterdir()) == []
