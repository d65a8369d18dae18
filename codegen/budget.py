"""What each block costs on a target, measured by running the target's machine code.

A block costs what the firmware costs with it, glue included, less what it costs without it.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from earsmith.codegen.engines import open_target
from earsmith.codegen.engines.base import GLUE, Memory, Target, Ticker
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.targets import TARGETS
from earsmith.codegen.verify import edge_stream
from earsmith.fixedpoint.formats import IntArray
from earsmith.fixedpoint.pipeline import FRAME_TICKS, Block, Pipeline

MEASURES = ("mips", "mips_worst_frame", "words", "data_words")
TOTAL = "total"

_Profiles: TypeAlias = Mapping[Target, dict[str, IntArray]]
_NO_MEMORY = Memory(0, 0, 0, 0, {})


@dataclass(frozen=True)
class Cost:
    mips: float  # the mean over the most expensive input
    mips_worst_frame: float
    words: int  # program, tables, state and stack
    data_words: int  # tables and state
    by_space: dict[str, int]
    stage_mips: dict[str, float]  # each stage's share of `mips`
    stage_data_words: dict[str, int]  # each stage's values, before any packing or padding

    def to_json(self) -> dict[str, Any]:
        measures = {name: getattr(self, name) for name in MEASURES}
        return measures | self.by_space | {"stages": self.stage_mips}


@dataclass(frozen=True)
class Excess:
    block: str
    measure: str
    measured: float
    limit: float
    most_expensive: dict[str, float]  # stages, in falling order of cost

    def __str__(self) -> str:
        unit = "MIPS" if self.measure.startswith("mips") else "values"
        stages = ", ".join(
            f"{name} ({cost:.4g} {unit})" for name, cost in self.most_expensive.items()
        )
        return (
            f"{self.block} is over budget: {self.measure} is {self.measured:g}, and the limit is "
            f"{self.limit:g}. Most expensive stages: {stages}"
        )


@dataclass(frozen=True)
class Budget:
    """Costs against limits, by block and measure. It is false if any limit is exceeded."""

    target: str
    unit: str
    tools: dict[str, str]
    blocks: dict[str, Cost]
    total: Cost
    limits: Mapping[str, Mapping[str, float]]

    def __bool__(self) -> bool:
        return not self.excesses

    @property
    def excesses(self) -> list[Excess]:
        found = []
        for block, cost in (self.blocks | {TOTAL: self.total}).items():
            for measure, limit in self.limits.get(block, {}).items():
                if (measured := getattr(cost, measure)) > limit:
                    shares = cost.stage_mips if "mips" in measure else cost.stage_data_words
                    ranked = sorted(shares.items(), key=lambda share: -share[1])[:3]
                    found.append(Excess(block, measure, measured, limit, dict(ranked)))
        return found

    def to_json(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "unit": self.unit,
            **self.tools,
            "blocks": {name: cost.to_json() for name, cost in self.blocks.items()},
            "total": self.total.to_json(),
            "limits": self.limits,
            "over_budget": [str(excess) for excess in self.excesses],
        }


class _Account:
    """The running difference in cost between two builds."""

    def __init__(self, build: Target, baseline: Target | None, frame_ticks: int) -> None:
        self._build, self._baseline, self._frame_ticks = build, baseline, frame_ticks
        others = {stage.name for stage in baseline.pipeline.stages} if baseline else set()
        self._stages = [stage for stage in build.pipeline.stages if stage.name not in others]
        self._recent = np.zeros(frame_ticks - 1, np.int64)
        self._worst = self._ticks = 0
        self._sums = np.zeros(len(self._stages) + 1, np.int64)
        self._highest_means = np.zeros(len(self._sums))

    def add(self, profiles: _Profiles, ticks: slice) -> None:
        own = {name: counts[ticks] for name, counts in profiles[self._build].items()}
        work = np.sum(list(own.values()), axis=0)
        if self._baseline:
            work -= np.sum(list(profiles[self._baseline].values()), axis=0)[ticks]
        stages = [own[stage.name].sum() for stage in self._stages]
        self._sums += [*stages, work.sum() - sum(stages)]
        self._ticks += len(work)
        joined = np.concatenate([self._recent, work])
        frames = np.convolve(joined, np.ones(self._frame_ticks, np.int64), "valid")
        self._worst, self._recent = max(self._worst, int(frames.max())), joined[len(work) :]

    def end_input(self) -> None:
        if self._ticks and self._sums.sum() / self._ticks > self._highest_means.sum():
            self._highest_means = self._sums / self._ticks
        self._sums[:] = self._ticks = 0

    def cost(self, units_per_word: int) -> Cost:
        def mips(per_tick: float) -> float:
            return round(float(per_tick) / self._build.pipeline.tick_s / 1e6, 6)

        def words(units: int) -> int:
            return -(-units // units_per_word)

        more, less = self._build.memory(), self._baseline.memory() if self._baseline else _NO_MEMORY
        data = more.tables + more.state - less.tables - less.state
        names = [*(stage.name for stage in self._stages), GLUE]
        owners = self._build.pipeline.tables
        return Cost(
            mips=mips(self._highest_means.sum()),
            mips_worst_frame=mips(self._worst / self._frame_ticks),
            words=words(data + more.program - less.program + max(more.stack - less.stack, 0)),
            data_words=words(data),
            by_space={k: max(n - less.by_space.get(k, 0), 0) for k, n in more.by_space.items()},
            stage_mips=dict(zip(names, map(mips, self._highest_means), strict=True)),
            stage_data_words={
                stage.name: sum(field.size for field in stage.fields)
                + sum(setting.values.size for setting in stage.settings)
                + sum(table.values.size for table in stage.tables if owners[table] is stage)
                for stage in self._stages
            },
        )


def measure(
    firmware: Firmware,
    target: str,
    inputs: Iterable[Iterable[IntArray]],
    limits: Mapping[str, Mapping[str, float]],
    pipeline_of: Callable[[Collection[str]], Pipeline],
) -> Budget:
    """Play each stream of chunks in turn, and then each edge input, to every build needed.

    `pipeline_of` wires the design with only the blocks of some names.
    """
    pipeline, tick_samples = firmware.pipeline, firmware.pipeline.clock.tick_samples
    whole = open_target(target, firmware)
    builds = {frozenset(block.name for block in pipeline.blocks): whole}

    def build(blocks: Iterable[Block]) -> Target:
        if (kept := frozenset(block.name for block in blocks)) not in builds:
            builds[kept] = open_target(target, replace(firmware, pipeline=pipeline_of(kept)))
        return builds[kept]

    spectrum_ticks = pipeline.writers[pipeline.levels].schedule.period
    accounts = {pipeline.frontend.name: _Account(build([]), None, spectrum_ticks)}
    for block in pipeline.blocks:
        needed, frame_ticks = pipeline.needed_by(block), FRAME_TICKS if block.classifier else 1
        accounts[block.name] = _Account(build([*needed, block]), build(needed), frame_ticks)
    accounts[TOTAL] = _Account(whole, None, 1)

    def profile(ticks: IntArray) -> _Profiles:
        return {each: each.profile(ticks) for each in builds.values()}

    def charge(pieces: Iterable[tuple[_Profiles, slice]]) -> None:
        for profiles, ticks in pieces:
            for account in accounts.values():
                account.add(profiles, ticks)
        for account in accounts.values():
            account.end_input()

    for chunks in inputs:  # Whole cycles of the schedule give a fair mean.
        whole_cycles = filter(len, map(Ticker(tick_samples, pipeline.cycle_ticks), chunks))
        charge((profile(ticks), slice(None)) for ticks in whole_cycles)
    edges = np.stack(edge_stream(pipeline))
    edge_profiles = profile(edges.reshape(-1, tick_samples))  # at once: an emulator starts slowly
    length = edges.shape[1] // tick_samples
    for number in range(len(edges)):
        charge([(edge_profiles, slice(number * length, (number + 1) * length))])

    spec = TARGETS[target]
    costs = {name: account.cost(spec.units_per_word) for name, account in accounts.items()}
    total = costs.pop(TOTAL)
    return Budget(target, spec.unit, whole.tools(), costs, total, limits)
