"""XML as a stream, under a size limit, and without entities."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO
from xml.etree.ElementTree import Element, ParseError, iterparse

from defusedxml import DefusedXmlException
from defusedxml import ElementTree as guarded  # noqa: N813

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.files import input_size


def root_name(path: Path) -> str:
    """Entities can be declared only before the root, so this also refuses a file with any."""
    with _opened(path) as file:
        _, root = next(guarded.iterparse(file, events=["start"]))
    return name(root)


def elements(path: Path, names: set[str], max_bytes: int) -> Iterator[Element]:
    """Each outermost element with one of these local names. No other is kept in memory."""
    if input_size(path) > max_bytes:
        raise EarsmithError(
            f"{path} is over the limit of {max_bytes >> 20:,} MB for such an export; "
            "export less, or save the audiogram as CSV"
        )
    root_name(path)  # The guarded parser is several times slower, so it reads only that far.
    parents: list[Element] = []
    wanted = 0  # how many of the parents are
    with _opened(path) as file:
        for event, element in iterparse(file, events=["start", "end"]):
            is_wanted = element.tag.rpartition("}")[2] in names
            if event == "start":
                parents.append(element)
                wanted += is_wanted
                continue
            parents.pop()
            wanted -= is_wanted
            if is_wanted and not wanted:
                yield element
            if parents and not wanted:
                del parents[-1][:]


def name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def text(element: Element, child: str) -> str:
    """The text of a child in any namespace, or of a path such as 'a/b'. It is empty if missing."""
    return element.findtext("/".join(f"{{*}}{step}" for step in child.split("/")), "").strip()


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except DefusedXmlException as error:
        raise EarsmithError(
            f"{path} declares XML entities, which are never expanded; export it again without them"
        ) from error
    except (ParseError, LookupError, ValueError) as error:
        raise EarsmithError(f"{path} is not valid XML ({error}); export it again") from error
