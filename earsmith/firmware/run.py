"""Running a design on a recording, in constant memory."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any

import numpy as np

from earsmith.blocks.agc.migration import convert_fitting
from earsmith.blocks.spectra.estimates import SceneSpectra, read_spectra
from earsmith.codegen.engines import open_engine
from earsmith.codegen.engines.base import Engine, Event
from earsmith.design import Design, DesignSource
from earsmith.fixedpoint.formats import IntArray
from earsmith.io.files import StrPath, atomic_write, check_outputs
from earsmith.io.progress import Progress, reporting
from earsmith.recordings.audio import AudioSource, AudioStream, audio_writer


@dataclass(frozen=True)
class Run:
    file: str
    seconds: float
    events: list[Event]
    clipped: int  # input samples at full scale or beyond
    saturations: dict[str, int]  # values held by each clamp; only the simulator counts them
    spectra: dict[str, SceneSpectra] | None  # at the end, by scene; None without [spectra]
    audio: IntArray | None = None
    momentary: frozenset[str] = frozenset()  # the blocks whose events are instants
    interrupted: bool = False  # Ctrl-C ended standard input

    def to_json(self) -> dict[str, Any]:
        events = [asdict(event) for event in self.events]
        result: dict[str, Any] = {"file": self.file, "seconds": self.seconds, "events": events}
        if self.spectra is not None:
            result["spectra"] = {scene: asdict(found) for scene, found in self.spectra.items()}
        return result

    def label_track(self) -> str:
        """As Audacity imports it: a label lasts until its block's next, or is a point."""
        lines, ends = [], dict.fromkeys((event.block for event in self.events), self.seconds)
        for event in reversed(self.events):
            end_s = event.time_s if event.block in self.momentary else ends[event.block]
            lines.append(f"{event.time_s:.6f}\t{end_s:.6f}\t{event.label}\n")
            ends[event.block] = event.time_s
        return "".join(reversed(lines))


def run(
    audio: AudioSource,
    design: DesignSource = None,
    *,
    engine: str = "sim",
    sample_rate_hz: int | None = None,
    channel: int | None = None,
    fitting: StrPath | IntArray | None = None,
    output: StrPath | None = None,
    labels: StrPath | None = None,
    keep_audio: bool = False,
    on_event: Callable[[Event], None] = lambda event: None,
    progress: Progress | None = None,
) -> Run:
    """Run the firmware from power-on over a recording.

    Args:
        audio: A file, an array of samples, or "-" for standard input. Ctrl-C ends standard input,
            and the run is completed with what had arrived.
        design: A `Design`, its file or folder, or a dict of its tables. By default
            ./earsmith.toml or, if there is none, the shipped design.
        engine: "sim" for the simulator, "host" for the C on this computer, or a chip to emulate,
            such as "cortex-m4" or "dsp56k". All give the same bits.
        sample_rate_hz: The rate of an array or of raw PCM, if it is not the design's.
        channel: The channel of the recording to take, counted from 1.
        fitting: A parameter image to load first, as a file or as its words.
        output: A file to write the processed audio to.
        labels: A file to write the events to, as an Audacity label track.
        keep_audio: Put the processed audio into the result too.
        on_event: Called with each event as it is found.
        progress: Called with the samples done so far, and their total if that is known.

    Returns:
        The events, and the counts of clipped samples and of saturations.
    """
    design = Design.load(design)
    rate_hz = design.pipeline.sample_rate_hz
    stream = AudioStream(audio, rate_hz, source_rate_hz=sample_rate_hz, channel=channel)
    inputs = [*design.files, *(x for x in (audio, fitting) if isinstance(x, str | PathLike))]
    check_outputs([output, labels], inputs)
    running = open_engine(engine, design.firmware(), traceable=False)
    if fitting is not None:
        running.load_fitting(convert_fitting(fitting, design))

    events: list[Event] = []
    kept: list[IntArray] = []

    def announce(new_events: list[Event]) -> None:
        events.extend(new_events)
        for event in new_events:
            on_event(event)

    with ExitStack() as files:
        if stream.live:
            files.enter_context(stream.live.ended_by_ctrl_c())
        sinks: list[Callable[[Any], None]] = [kept.append] if keep_audio else []
        # Opened first, so that a bad place for the labels fails before the work, not after it.
        label_file = files.enter_context(atomic_write(labels)) if labels else None
        if output:
            sinks.append(files.enter_context(audio_writer(output, rate_hz)))
        chunks = reporting(stream, stream.expected_samples, progress)
        for new_events, samples in _process(running, chunks, bool(sinks)):
            for sink in sinks:
                sink(samples)
            announce(new_events)
        seconds = stream.samples / rate_hz
        processed = np.concatenate(kept) if keep_audio else None
        spectra = read_spectra(running) if "spectra" in design.pipeline.readouts else None
        saturations = running.saturations
        announce(running.finish(seconds))
        classifiers = design.pipeline.classifiers
        momentary = frozenset(name for name, each in classifiers.items() if each.momentary)
        result = Run(
            stream.name,
            seconds,
            events,
            stream.clipped,
            saturations,
            spectra,
            processed,
            momentary,
            interrupted=bool(stream.live and stream.live.interrupted),
        )
        if label_file:
            label_file.write_text(result.label_track(), encoding="utf-8")
    return result


def _process(
    engine: Engine, chunks: Iterator[IntArray], with_audio: bool
) -> Iterator[tuple[list[Event], IntArray]]:
    """Each chunk's events and audio. The audio is as long as the input, to the sample."""
    field, samples = engine.pipeline.output, 0

    def step(chunk: IntArray) -> tuple[list[Event], IntArray]:
        done = engine.process(chunk, [field] if with_audio else [])
        return done.events, done.trace.get(field, field.rows(0)).astype(np.int16).ravel()

    for chunk in chunks:
        samples += len(chunk)
        yield step(chunk)
    if with_audio and (rest := samples % field.size):
        late, audio = step(np.zeros(field.size - rest, np.int16))
        yield engine.closing(late, samples / engine.pipeline.sample_rate_hz), audio[:rest]
