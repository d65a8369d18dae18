"""How long work tells its caller how far it has come."""

from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

Progress: TypeAlias = Callable[[int, int | None], None]  # done, and the total if it is known

Chunk = TypeVar("Chunk", bound=Sized)
Item = TypeVar("Item")


def reporting(
    chunks: Iterable[Chunk], total: int | None, progress: Progress | None, done: int = 0
) -> Iterator[Chunk]:
    """Pass `chunks` on, and report their summed length as each is finished with."""
    for chunk in chunks:
        yield chunk
        done += len(chunk)
        if progress:
            progress(done, total)


@dataclass
class Tally:
    """One measure of progress over several loops."""

    progress: Progress | None = None
    total: int | None = None
    done: int = 0

    def count(self, items: Iterable[Item]) -> Iterator[Item]:
        """Pass `items` on, and report each as it is finished with."""
        for item in items:
            yield item
            self.done += 1
            if self.progress:
                self.progress(self.done, self.total)
