"""Reading and writing files so that a failure names its cause and loses nothing."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.signals import tidy_termination

StrPath = str | os.PathLike[str]

MAX_TEXT_BYTES = 64 * 2**20

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@contextmanager
def atomic_write(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces `path` if the block succeeds."""
    named = Path(path)
    try:
        if named.is_dir():
            raise EarsmithError(f"cannot write {path}: it is a folder; name a file")
        if named.exists() and not named.is_file():
            # A device or a pipe, such as /dev/null, must be written to and never replaced.
            yield named
            return
        target = Path(os.path.realpath(named))
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary = target.with_name(f".earsmith-{secrets.token_hex(8)}{named.suffix}")
        with tidy_termination():
            try:
                temporary.touch(exist_ok=False)
                yield temporary
                if target.exists():
                    shutil.copymode(target, temporary)
                temporary.replace(target)
            finally:
                temporary.unlink(missing_ok=True)
    except BrokenPipeError:
        raise  # The reader of standard output has left, which is no fault of this file.
    except OSError as error:
        raise EarsmithError(
            f"cannot write {path}: {error.strerror or error}; choose another place"
        ) from error


def write_text(path: StrPath, text: str) -> None:
    """Write UTF-8 atomically, with the same bytes on every system."""
    with atomic_write(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")


def input_size(path: StrPath) -> int:
    """The size in bytes of a file that is about to be read. Anything but a file is refused."""
    named = Path(path)
    try:
        if named.is_dir():
            raise EarsmithError(f"cannot read {path}: it is a folder; name a file in it")
        if named.exists() and not named.is_file():
            raise EarsmithError(f"cannot read {path}: it is a pipe or a device; name a file")
        with named.open("rb") as file:
            return file.seek(0, os.SEEK_END)
    except OSError as error:
        raise EarsmithError(f"cannot read {path}: {error.strerror}; check the path") from error


def read_text(path: StrPath, errors: str = "strict") -> str:
    """Read UTF-8, with or without a byte-order mark, and with any line ending."""
    _require_at_most(path, MAX_TEXT_BYTES)
    try:
        return Path(path).read_text(encoding="utf-8-sig", errors=errors)
    except UnicodeDecodeError as error:
        raise EarsmithError(f"{path} is not UTF-8 text; save it as UTF-8") from error


def decoded(path: StrPath, save_as: str, most_bytes: int = MAX_TEXT_BYTES) -> str:
    """Text as spreadsheets and editors save it. Line endings are left as they are.

    `save_as` is the format to advise if the file is not text.
    """
    from charset_normalizer import from_bytes

    _require_at_most(path, most_bytes)
    # A threshold this high rules out only an encoding that cannot decode the bytes at all. Of the
    # rest the strictest is right: by their looks, a table's few accents and arrows are noise.
    matches = from_bytes(Path(path).read_bytes(), cp_isolation=_ENCODINGS, threshold=1e9)
    match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
    if match is None or "\0" in str(match):
        raise EarsmithError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as {save_as}"
        )
    return str(match)


def _require_at_most(path: StrPath, most_bytes: int) -> None:
    if input_size(path) > most_bytes:
        raise EarsmithError(
            f"{path} is over the limit of {most_bytes >> 20} MB for such a file; "
            "check that it is the one you meant, or save the part that you need"
        )


def refuse_overwrite(output: StrPath, inputs: Iterable[StrPath]) -> None:
    """Refuse an output that is one of the inputs, under any name or link."""
    for source in inputs:
        try:
            same = Path(output).samefile(source)
        except OSError:
            continue
        if same:
            raise EarsmithError(f"{output} would overwrite the input {source}; choose another name")


def check_outputs(outputs: Iterable[StrPath | None], inputs: Collection[StrPath]) -> None:
    """Refuse, before any work, outputs that would replace an input or one another."""
    named = [path for path in outputs if path]
    for number, path in enumerate(named):
        refuse_overwrite(path, inputs)
        if os.path.realpath(path) in map(os.path.realpath, named[:number]):
            raise EarsmithError(f"two outputs would both go to {path}; name a file for each")
