"""The recordings that firmware is verified and measured on."""

from collections.abc import Iterable, Sequence

from earsmith.fixedpoint.formats import IntArray
from earsmith.io.progress import Progress, reporting
from earsmith.recordings.audio import AudioSource, AudioStream
from earsmith.recordings.stereo import channel_for


def open_inputs(
    sources: list[AudioSource],
    rate_hz: int,
    channel: int | None,
    progress: Progress | None,
    ears: Sequence[str] = (),
) -> list[tuple[str, Iterable[IntArray]]]:
    """Each recording's name and chunks. All are opened now, so that a bad one fails at once.

    With `ears`, they are listed as the first ear hears them, and then again for the next.
    """
    wanted = [(source, channel_for(ear, source, channel)) for ear in ears for source in sources]
    wanted = wanted or [(source, channel) for source in sources]
    streams = [AudioStream(source, rate_hz, channel=number) for source, number in wanted]
    lengths = [stream.expected_samples or 0 for stream in streams]
    total = sum(lengths) if all(lengths) else None
    return [
        (stream.name, reporting(stream, total, progress, done=sum(lengths[:number])))
        for number, stream in enumerate(streams)
    ]
