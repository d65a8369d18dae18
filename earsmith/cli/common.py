"""Options and displays that the commands share."""

import logging
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from earsmith.codegen.targets import TARGETS
from earsmith.io.progress import Progress

DesignOption: TypeAlias = Annotated[
    Path | None,
    typer.Option(
        "--design",
        "-d",
        metavar="FILE",
        help="The design. Default: ./earsmith.toml, else the shipped scene classifier.",
    ),
]
ChannelOption: TypeAlias = Annotated[
    int | None,
    typer.Option(metavar="N", help="Read only this channel, from 1. Default: the live ones' mean."),
]
EarOption: TypeAlias = Annotated[
    str | None, typer.Option("--ear", help="left or right, if the design is for both.")
]
PersonOption: TypeAlias = Annotated[
    str | None, typer.Option(help="A name or an ID, if the file holds several people.")
]
DateOption: TypeAlias = Annotated[
    str | None, typer.Option(help="A test's date, or latest, if the file holds several.")
]
FeedbackPathOption: TypeAlias = Annotated[
    Path | None,
    typer.Option(
        "--feedback-path",
        metavar="FILE",
        help="The ear's impulse response: an audio file, or a CSV at the design's rate.",
    ),
]
JsonOption: TypeAlias = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PlotOption: TypeAlias = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Draw the result, as PNG, SVG or PDF.")
]

_QUIET_S = 0.5  # work that ends sooner shows no bar
_LOG_EVERY_S = 10


class _HeldNotes(logging.Handler):
    """The log's notes wait until the work is under way, so that a refusal stays one line."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()
        self._waiting: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage() not in self._seen:
            self._seen.add(record.getMessage())
            self._waiting.append(record)

    def take(self, level: int = logging.INFO) -> list[str]:
        """Those of at least `level`. The others are dropped."""
        taken, self._waiting = self._waiting, []
        return [record.getMessage() for record in taken if record.levelno >= level]


held_notes = _HeldNotes()


def note(*messages: str) -> None:
    """Print the notes that were held back, and then `messages`, on standard error."""
    for message in (*held_notes.take(), *messages):
        print(f"earsmith: {message}", file=sys.stderr)


@contextmanager
def progress_bar(what: str) -> Iterator[Progress]:
    """On standard error: a bar on a terminal, or else a line every few seconds."""
    terminal = sys.stderr.isatty()
    due = time.monotonic() + (_QUIET_S if terminal else _LOG_EVERY_S)
    bar = task = None

    def report(done: int, total: int | None) -> None:
        nonlocal due, bar, task
        if time.monotonic() < due:
            return
        note()
        if not terminal:
            due = time.monotonic() + _LOG_EVERY_S
            if total:
                note(f"{what}: {done / total:.0%}")
            return
        if bar is None or task is None:
            from rich import console, markup, progress

            bar = progress.Progress(
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            task = shown.enter_context(bar).add_task(markup.escape(what), total=total)
        bar.update(task, completed=done, total=total)

    with ExitStack() as shown:
        yield report


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first row is the heading, and the first column holds names."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *cells in rows:
        numbers = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        print("  ".join([name.ljust(widths[0]), *numbers]).rstrip())


def targets_help(*others: str) -> str:
    """The choices of an option that takes `others` or any target."""
    *most, last = *others, *TARGETS
    return f"{', '.join(most)} or {last}."
