"""Designs with the blocks of the tests' own plugin, and the example plugin's place."""

from pathlib import Path

import earsmith

BLOCKS = Path(__file__).with_name("plugin") / "blocks.py"
EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
AGC = {"audiogram": "N3"}


def plugged(**tables):
    return earsmith.Design.load({"plugins": [str(BLOCKS)], **tables})
