"""The design file, and how its tables become blocks. It knows no block by name."""

from earsmith.design.design import FILE_NAME, Design, DesignSource, init
from earsmith.design.spec import BlockContext, BlockSpec, Place

__all__ = [
    "FILE_NAME",
    "BlockContext",
    "BlockSpec",
    "Design",
    "DesignSource",
    "Place",
    "init",
]
