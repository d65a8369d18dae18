"""The report as one HTML file: no scripts, and nothing fetched from anywhere."""

import base64
import io
import json
import re
from collections import Counter
from importlib.resources import files
from pathlib import PurePath

import numpy as np
import soundfile
from jinja2 import Environment, StrictUndefined
from matplotlib.figure import Figure

from earsmith.analysis.timeline import Timeline
from earsmith.codegen.budget import TOTAL
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.stage import Field
from earsmith.io.plotting import write_figure
from earsmith.recordings.clip import SYNTHETIC_CLIP

LISTED_EVENTS = 500
_PLAYBACK_RMS, _PLAYBACK_PEAK = 0.05, 0.9  # of full scale


def render(report: object, run: Timeline, figures: dict[str, Figure]) -> str:
    """Fill in the template, which alone reads `report`."""
    jinja = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    jinja.filters |= {"png": _png, "flac": _flac, "grouped": "{:,}".format}
    jinja.tests |= {"limited": lambda budget: any(budget.limits.values()), "signal": _is_signal}
    template = files("earsmith") / "data" / "report.html.j2"
    settings = run.design.settings.model_dump(
        mode="json", exclude_none=True, exclude={"budget", "limits"}
    )
    page = jinja.from_string(template.read_text("utf-8")).render(
        report=report,
        run=run,
        pipeline=run.design.pipeline,
        name=PurePath(run.file).name,
        synthetic=PurePath(run.file).name == SYNTHETIC_CLIP.name,
        figures=figures,
        counts=Counter((event.block, event.label) for event in run.events),
        saturations=sum(each.saturations or 0 for each in run.headroom),
        settings=json.dumps(settings, indent=2, ensure_ascii=False),
        LISTED_EVENTS=LISTED_EVENTS,
        TOTAL=TOTAL,
    )
    return page.encode(errors="replace").decode()  # a file's name may not be valid text


def _is_signal(field: Field) -> bool:
    """A single value without a Q format is a label, a flag or a count, and has no decibels."""
    return field.length is not None or bool(re.search(r"_q\d+$", field.name))


def _png(figure: Figure) -> str:
    file = io.BytesIO()
    write_figure(figure, file, "png")
    return _data_address("image/png", file)


def _flac(samples: IntArray, rate_hz: int) -> str:
    """At a moderate level, whatever the aid's gain, so that pressing play is safe."""
    sound = samples / 32768
    if sound.any():
        sound *= min(
            _PLAYBACK_RMS / np.sqrt(np.mean(sound**2)), _PLAYBACK_PEAK / np.abs(sound).max()
        )
    file = io.BytesIO()
    soundfile.write(file, sound, rate_hz, "PCM_16", format="FLAC")
    return _data_address("audio/flac", file)


def _data_address(kind: str, file: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
