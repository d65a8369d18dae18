"""Proving the firmware bit-exact, and holding it to its budgets."""

from collections.abc import Iterable

from earsmith.codegen import budget as costs
from earsmith.codegen import self_test
from earsmith.codegen import verify as bits
from earsmith.design import Design, DesignSource
from earsmith.firmware.baseline import tightened
from earsmith.fixedpoint.formats import IntArray
from earsmith.io.files import StrPath, read_text
from earsmith.io.progress import Progress, reporting
from earsmith.recordings.audio import AudioSource, AudioStream, Recordings, listed, read_audio
from earsmith.recordings.clip import SYNTHETIC_CLIP

_EXCERPT_STARTS_S = (3, 18, 33)  # one in each of the clip's scenes
_EXCERPT_S = 2


def verify(
    audio: Recordings = (),
    design: DesignSource = None,
    *,
    target: str = "host",
    channel: int | None = None,
    compiler: str | None = None,
    cflags: str | None = None,
    progress: Progress | None = None,
) -> bits.Verification:
    """Compare `target` with the simulator on `audio`, or the synthetic clip, and on edge inputs."""
    firmware = Design.load(design).firmware(compiler, cflags)
    rate_hz = firmware.pipeline.sample_rate_hz
    inputs = _open(listed(audio) or [SYNTHETIC_CLIP], rate_hz, channel, progress)
    edges = bits.edge_steps(firmware.pipeline)
    return bits.verify(firmware, target, [*inputs, ("the edge inputs", edges)])


def verify_dump(dump: StrPath, design: DesignSource = None) -> bits.Verification:
    """Compare the text that the self-test printed on a board with the simulator."""
    text = read_text(dump, errors="replace")  # a serial port picks up noise at reset
    return self_test.verify_dump(Design.load(design).firmware(), str(dump), text)


def budget(
    audio: Recordings = (),
    design: DesignSource = None,
    *,
    target: str = "cortex-m4",
    channel: int | None = None,
    compiler: str | None = None,
    cflags: str | None = None,
    baseline: StrPath | None = None,
    progress: Progress | None = None,
) -> costs.Budget:
    """Measure on `audio`, or excerpts of the synthetic clip, and on edge inputs.

    `baseline` is a saved result, whose costs become limits beside those of the design.
    """
    design = Design.load(design)
    limits = design.limits(target)
    if baseline is not None:
        limits = tightened(limits, baseline, target)
    rate_hz = design.pipeline.sample_rate_hz
    inputs = _open(listed(audio) or _excerpts(rate_hz), rate_hz, channel, progress)
    streams = [chunks for _, chunks in inputs]
    firmware = design.firmware(compiler, cflags)
    return costs.measure(firmware, target, streams, limits, design.pipeline_of)


def _excerpts(rate_hz: int) -> list[AudioSource]:
    clip = read_audio(SYNTHETIC_CLIP, rate_hz)
    return [clip[start * rate_hz : (start + _EXCERPT_S) * rate_hz] for start in _EXCERPT_STARTS_S]


def _open(
    sources: list[AudioSource], rate_hz: int, channel: int | None, progress: Progress | None
) -> list[tuple[str, Iterable[IntArray]]]:
    """Each recording's name and chunks. All are opened now, so that a bad one fails at once."""
    streams = [AudioStream(source, rate_hz, channel=channel) for source in sources]
    lengths = [stream.expected_samples or 0 for stream in streams]
    total = sum(lengths) if all(lengths) else None
    return [
        (stream.name, reporting(stream, total, progress, done=sum(lengths[:number])))
        for number, stream in enumerate(streams)
    ]
