"""Which folders of a data set are classes, and which are splits."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.splits import TRAIN, role, roles_among, split_name

Names: TypeAlias = tuple[str, ...]  # of the folders from the root down, in their plain spelling

_HIDDEN = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, list[Path]]]:
    """Each folder and its files, without hidden ones. A link is followed unless it leads back."""
    real = Path(os.path.realpath(folder))
    if any(each.is_relative_to(real) for each in above):
        return
    try:
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith(_HIDDEN))
        inner = [path for path in entries if _is_folder(path)]
    except OSError as error:
        raise EarsmithError(
            f"cannot read {error.filename}: {error.strerror}; check the path, or mend the link"
        ) from error
    yield folder, sorted(set(entries).difference(inner))
    for path in inner:
        yield from walk(path, (*above, real))


def _is_folder(path: Path) -> bool:
    """Raises for a link to a folder that is gone, whose recordings would be missed unnoticed."""
    if path.is_symlink() and not path.suffix:
        os.stat(os.path.realpath(path), follow_symlinks=False)  # noqa: PTH116
    return path.is_dir()


class Layout:
    """The folders under `root`, of which those in `filled` hold recordings themselves."""

    def __init__(self, root: Path, folders: Iterable[Names], filled: Collection[Names]) -> None:
        self._root, self._filled = root, set(filled)
        self._inner, self._inner_filled = _children(folders), _children(filled)
        self._roles = {names: roles_among(inner) for names, inner in self._inner.items()}
        self._found: dict[Names, dict[str, str]] = {}

    def place(self, names: Names) -> tuple[str, str]:
        """A folder's class and split. Either is "" if no folder down to it gives one."""
        split = ""
        for depth, name in enumerate(names):
            splits = self._splits_above_classes(names[:depth])
            if name not in splits:
                return name, self.split_within(names, depth + 1, split)
            split = _held_out_first(split, splits[name])
        return "", split

    def split_within(self, names: Names, start: int = 0, split: str = "", skip: str = "") -> str:
        """The split that the folders from depth `start` on name, where none is a class."""
        for depth, name in enumerate(names[start:], start):
            if name != skip and (its_role := self._roles[names[:depth]].get(name)):
                split = _held_out_first(split, split_name(name, its_role))
        return split

    def _splits_above_classes(self, parent: Names) -> dict[str, str]:
        if parent not in self._found:
            self._found[parent] = self._find_splits(parent)
        return self._found[parent]

    def _find_splits(self, parent: Names) -> dict[str, str]:
        """The splits among the folders in `parent`. The others are classes, as "train" may be."""
        inner, filled = self._inner[parent], self._inner_filled[parent]
        nests = {name for name in filled if self._inner_filled[*parent, name]}
        if len(folds := [name for name in inner if re.fullmatch(r"(fold|split)_?\d+", name)]) > 1:
            raise EarsmithError(
                f"{self._root}: {min(folds)!r} and {max(folds)!r} are folds, not classes; move "
                "their recordings into train/CLASS and test/CLASS, or list them in a manifest"
            )
        roles = roles_among([name for name in inner if name in nests or role(name)])
        trains = {name for name in roles if roles[name] == TRAIN}
        if trains == roles.keys() and not filled <= trains & nests:
            self._require_class(parent, trains)
            return {}
        others = {name: name for name in inner} if trains else {}
        return others | {name: split_name(name, roles[name]) for name in roles}

    def _require_class(self, parent: Names, trains: Iterable[str]) -> None:
        for name in () if parent else trains:
            inner = self._inner_filled[name,]
            if len(inner) > 1 and (name,) not in self._filled and not self._roles[name,]:
                raise EarsmithError(
                    f"{self._root}: the folder {name!r} may be a class, or a split with the "
                    f"classes {', '.join(sorted(inner)[:3])}; rename it if it is a class, and "
                    "else call the held-out folder beside it test"
                )


def _children(folders: Iterable[Names]) -> defaultdict[Names, set[str]]:
    children = defaultdict[Names, set[str]](set)
    for names in folders:
        for depth, name in enumerate(names):
            children[names[:depth]].add(name)
    return children


def _held_out_first(outer: str, inner: str) -> str:
    return inner if outer in ("", TRAIN) else outer
