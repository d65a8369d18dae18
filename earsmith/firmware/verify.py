"""Proving the firmware bit-exact with the simulator."""

from earsmith.codegen import self_test
from earsmith.codegen import verify as bits
from earsmith.design import Design, DesignSource
from earsmith.firmware.inputs import open_inputs
from earsmith.io.files import StrPath, read_text
from earsmith.io.progress import Progress
from earsmith.recordings.audio import Recordings, listed
from earsmith.recordings.clip import SYNTHETIC_CLIP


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
    """Compare a target with the simulator, bit for bit, on recordings and on edge inputs.

    Args:
        audio: A file or an array of samples, or several. By default the synthetic clip.
        design: A `Design`, its file or folder, or a dict of its tables. By default
            ./earsmith.toml or, if there is none, the shipped design.
        target: "host" for the C on this computer, or a chip such as "cortex-m4" or "dsp56k".
        channel: The channel of each recording to take, counted from 1.
        compiler: The command of a C compiler to build with, such as "arm-none-eabi-gcc".
        cflags: More flags for the compiler, such as "-Os".
        progress: Called with the samples done so far, and their total if that is known.

    Returns:
        A result that is false if anything differs, and then prints the first difference.
    """
    firmware = Design.load(design).firmware(compiler, cflags)
    rate_hz = firmware.pipeline.sample_rate_hz
    inputs = open_inputs(listed(audio) or [SYNTHETIC_CLIP], rate_hz, channel, progress)
    edges = bits.edge_steps(firmware.pipeline)
    return bits.verify(firmware, target, [*inputs, ("the edge inputs", edges)])


def verify_dump(dump: StrPath, design: DesignSource = None) -> bits.Verification:
    """Compare the text that the self-test printed on a board with the simulator."""
    text = read_text(dump, errors="replace")  # a serial port picks up noise at reset
    return self_test.verify_dump(Design.load(design).firmware(), str(dump), text)
