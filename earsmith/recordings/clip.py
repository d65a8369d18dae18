"""The recording that ships with the package, for the demo and as a default input."""

from pathlib import Path

SYNTHETIC_CLIP = Path(__file__).parents[1] / "data" / "synthetic_scenes.flac"
