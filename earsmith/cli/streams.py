"""Standard output and error that cannot stop a command before it has written its files."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO, cast


class _Tolerant:
    """Drops what is written once the reader has left, as `head` does."""

    def __init__(self, stream: TextIO) -> None:
        self.reader_left = False
        self._stream = stream

    def write(self, text: str) -> int:
        with self._dropping():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._dropping():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _dropping(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            self.reader_left = True
            with Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def tolerant_streams() -> Iterator[None]:
    """A letter that the stream's encoding lacks is escaped, and a closed pipe is no error."""
    with ExitStack() as undo:
        for stream, redirect in ((sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr)):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")
                tolerant = _Tolerant(stream)
                undo.enter_context(redirect(cast(TextIO, tolerant)))
                undo.callback(tolerant.flush)
        yield


def reader_left() -> bool:
    return isinstance(sys.stdout, _Tolerant) and sys.stdout.reader_left
