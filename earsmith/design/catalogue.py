"""Finding the blocks that a design may have: Earsmith's own, and those of its plugins."""

import hashlib
import importlib
import inspect
import pkgutil
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

from earsmith.design.spec import BlockSpec
from earsmith.fixedpoint.blame import blaming
from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io.files import input_size

Specs: TypeAlias = tuple[type[BlockSpec], ...]

_BUILT_IN = "earsmith.blocks"


@cache
def built_in_specs() -> Specs:
    """Those in the `spec` module of each block's folder."""
    folders = pkgutil.iter_modules(importlib.import_module(_BUILT_IN).__path__)
    modules = (importlib.import_module(f"{_BUILT_IN}.{folder.name}.spec") for folder in folders)
    return tuple(spec for module in modules for spec in _defined_in(module))


def plugin_specs(plugin: str, folder: Path) -> Specs:
    """Run a plugin: a file that ends in .py, relative to `folder`, or else an importable module."""
    with blaming(f"the plugin {plugin}"):
        module = _run(folder / plugin) if is_file(plugin) else _imported(plugin)
    if not (specs := tuple(_defined_in(module))):
        raise EarsmithError(
            f"the plugin {plugin} has no block; define a subclass of earsmith.BlockSpec in it, "
            "with a `block_name` and a method `build`"
        )
    return specs


def is_file(plugin: str) -> bool:
    return plugin.lower().endswith(".py")


def _imported(name: str) -> ModuleType:
    try:
        if re.fullmatch(r"\w+(\.\w+)*", name):
            return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
    raise EarsmithError(
        f"the plugin {name!r} is no module that Python can import; install it, or name a file "
        "that ends in .py"
    )


def _run(path: Path) -> ModuleType:
    """Once for each place and contents, so that an edited plugin is run again."""
    input_size(path)
    path = path.resolve()
    source = path.read_bytes()
    name = f"earsmith_plugin_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _defined_in(module: ModuleType) -> Iterator[type[BlockSpec]]:
    """A package may define its blocks in modules of its own, and import them."""
    for value in vars(module).values():
        if (
            inspect.isclass(value)
            and issubclass(value, BlockSpec)
            and f"{value.__module__}.".startswith(f"{module.__name__}.")
            and hasattr(value, "block_name")
            and not inspect.isabstract(value)
        ):
            yield value
