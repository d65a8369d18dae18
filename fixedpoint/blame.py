"""Turns a fault in a user's code into one message, with the user's last line that ran."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earsmith.fixedpoint.errors import EarsmithError


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """A fault in which no user's code had a part is a bug of ours, and is raised as it is."""
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not _is_library(frame.filename)]
        if not theirs and not isinstance(error, SyntaxError):
            raise
        where = f" at {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
        kind = "" if isinstance(error, EarsmithError) else f"{type(error).__name__}: "
        raise EarsmithError(f"{what} failed{where}: {kind}{error}") from error


def _is_library(file: str) -> bool:
    ours = *sys.modules["earsmith"].__path__, str(Path(__file__).parent)
    roots = *ours, sys.prefix, sys.base_prefix
    return file.startswith("<") or any(map(Path(file).is_relative_to, roots))
