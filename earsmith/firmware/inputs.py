"""The recordings that firmware is verified and measured on."""

from collections.abc import Iterable

from earsmith.fixedpoint.formats import IntArray
from earsmith.io.progress import Progress, reporting
from earsmith.recordings.audio import AudioSource, AudioStream


def open_inputs(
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
