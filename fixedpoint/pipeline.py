"""Stages wired into blocks, and blocks into the whole firmware."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from earsmith.fixedpoint.stage import Field, Setting, Stage, Table
from earsmith.fixedpoint.stages.spectra import Spectra

TICK_SAMPLES = 64
FRAME_TICKS = 2  # classifiers see one frame of 128 samples at a time
SAMPLE_RATE_HZ = 16_000  # the default, and that at which sounds are mixed
SAMPLE_RATES_HZ = (SAMPLE_RATE_HZ, 15_625)


class _Port(Field):
    """Audio that enters or leaves. Fields are compared by identity, so copies share these two."""

    def __reduce__(self) -> str:
        return "SAMPLES" if self is SAMPLES else "OUTPUT"


SAMPLES: Field = _Port("input", "samples", TICK_SAMPLES, -32768, 32767, "this tick's audio")
OUTPUT: Field = _Port(
    "output", "samples", TICK_SAMPLES, -32768, 32767, "the caller's output buffer"
)


@dataclass(frozen=True)
class Classifier:
    """How a block's decision is read: `label` indexes `labels`, or is -1 while there is none."""

    labels: tuple[str, ...]
    label: Field
    scores_q8: Field | None = None  # log2 of each label's probability over the likeliest one's
    momentary: bool = False  # a label marks an instant, however long it is held


@dataclass(frozen=True)
class Block:
    """What a user switches on. Within a tick, its stages run in the order given."""

    name: str
    stages: tuple[Stage, ...]
    classifier: Classifier | None = None
    gains_q8: Field | None = None  # what it would have the audio amplified by
    meaning: str = ""  # whatever else a fitting for this block takes for granted


@dataclass(frozen=True)
class Pipeline:
    """The front end, which ends at `levels`, and the blocks behind it."""

    frontend: Block
    levels: Field
    blocks: tuple[Block, ...] = ()
    sample_rate_hz: int = SAMPLE_RATE_HZ

    @property
    def tick_s(self) -> float:
        return TICK_SAMPLES / self.sample_rate_hz

    @cached_property
    def stages(self) -> list[Stage]:
        return [*self.frontend.stages, *self.control, *self.audio_path]

    @cached_property
    def fields(self) -> list[Field]:
        """The firmware's state. OUTPUT is not part of it."""
        return [field for field in self.writers if field is not OUTPUT]

    @property
    def output(self) -> Field:
        """The audio that leaves the firmware."""
        return OUTPUT if OUTPUT in self.writers else SAMPLES

    @cached_property
    def audio_path(self) -> list[Stage]:
        """The stages that need samples, beyond the front end. They run last, on every tick."""
        path, carrying = [], {SAMPLES}
        for stage in (stage for block in self.blocks for stage in block.stages):
            if not carrying.isdisjoint(stage.inputs.values()):
                path.append(stage)
                carrying.update(stage.outputs)
        return path

    @cached_property
    def control(self) -> list[Stage]:
        """The stages behind the front end that need only band levels."""
        return [s for block in self.blocks for s in block.stages if s not in self.audio_path]

    @cached_property
    def settings(self) -> list[Setting]:
        return [setting for stage in self.stages for setting in stage.settings]

    @cached_property
    def traced(self) -> list[Field]:
        """All that an engine can be asked to watch, in the order in which a tick writes it."""
        return [*self.fields, self.output]

    @cached_property
    def tables(self) -> dict[Table, Stage]:
        """Each table, with the first stage that uses it."""
        return {table: stage for stage in reversed(self.stages) for table in stage.tables}

    @cached_property
    def writers(self) -> dict[Field, Stage]:
        return {field: stage for stage in self.stages for field in stage.fields}

    @property
    def classifiers(self) -> dict[str, Classifier]:
        return {block.name: block.classifier for block in self.blocks if block.classifier}

    @cached_property
    def spectra(self) -> Spectra | None:
        return next((stage for stage in self.stages if isinstance(stage, Spectra)), None)

    @property
    def cycle_ticks(self) -> int:
        """The schedule repeats after this many ticks."""
        return max(stage.schedule.period for stage in self.stages)

    def needed_by(self, block: Block) -> list[Block]:
        """The other blocks whose outputs reach `block`, directly or not."""
        needed = [block]
        for other in reversed(self.blocks):
            readers = [stage for each in needed for stage in each.stages]
            read = {self.writers.get(f) for stage in readers for f in stage.inputs.values()}
            if other not in needed and not read.isdisjoint(other.stages):
                needed.append(other)
        return needed[1:]

    def keeping(self, blocks: Collection[Block]) -> "Pipeline":
        return replace(self, blocks=tuple(block for block in self.blocks if block in blocks))
