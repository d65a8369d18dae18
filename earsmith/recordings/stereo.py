"""A recording as two ears hear it: channel 1 on the left, and channel 2 on the right.

A mono recording, or the one channel that is asked for, goes to both.
"""

from typing import Any

from numpy.typing import NDArray

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.recordings.audio import AudioSource, AudioStream
from earsmith.recordings.decoding import Piece


class StereoStream(AudioStream):
    """Chunks are frames x 2. Each column is what an `AudioStream` gives of that channel alone."""

    _FRAME_SHAPE = (2,)

    def channel_of(self, ear: str) -> int | None:
        """That which an `AudioStream` must be given to hear what this ear does."""
        if self._channel is not None or self.channels == 1:
            return self._channel
        return 1 if ear == "left" else 2

    def _mixed(self, piece: Piece, as_floats: bool) -> NDArray[Any]:
        if self._channel is not None or piece.frames.shape[1] == 1:
            return super()._mixed(piece, as_floats)[:, None].repeat(2, axis=1)
        self._check_channel(piece.frames.shape[1])
        return self._converted(piece.frames, piece, as_floats)

    def _check_channel(self, channels: int) -> None:
        if self._channel is None and channels > 2:
            raise EarsmithError(
                f"{self.name} has {channels} channels, and the design has two ears; give a stereo "
                "recording, or play one channel to both with --channel N"
            )
        super()._check_channel(channels)


def channel_for(ear: str, source: AudioSource, channel: int | None) -> int | None:
    """The channel that one ear hears, for work that reads the recording anew for each ear."""
    stream = StereoStream(source, channel=channel)
    if stream.live:
        raise EarsmithError(f"{stream.name} can be read only once; save it as a file first")
    return stream.channel_of(ear)
