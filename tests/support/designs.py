"""Designs for tests: the shipped ones, random ones of any size, and single stages."""

from dataclasses import replace

import numpy as np

import earsmith
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.verify import edge_stream, verify
from earsmith.fixedpoint.blocks.frontend import FRAME, frontend
from earsmith.fixedpoint.blocks.scene import Scene, SceneParameters, scene_block
from earsmith.fixedpoint.pipeline import Block
from earsmith.fixedpoint.stage import Field, Schedule


def random_parameters(seed, **sizes):
    rng = np.random.default_rng(seed)
    limits = {"features": 7, "taps": 14, "codewords": 20, "sources": 4, "states": 6, "scenes": 5}
    n = {name: int(rng.integers(1, limit + 1)) for name, limit in limits.items()} | sizes

    def probabilities(*shape):
        values = rng.random(shape) ** 4 + 0.03
        return values / values.sum(axis=-1, keepdims=True)

    def scene(number):
        sources = rng.integers(n["sources"], size=rng.integers(1, widest + 1))
        return Scene(f"scene {number}", tuple(sources.tolist()), probabilities(*2 * [len(sources)]))

    widest = rng.integers(1, 4)
    taps = rng.normal(size=max(2, n["taps"]))
    return SceneParameters(
        cepstra=rng.normal(size=(n["features"], 16)) / 4,
        delta_taps=taps - taps.mean(),
        quiet_db_spl=rng.uniform(30, 65),
        codebook=rng.normal(size=(n["codewords"], n["features"])) * rng.uniform(1, 8),
        transitions=probabilities(n["sources"], n["states"], n["states"]),
        emissions=200.0 ** -rng.random((n["sources"], n["states"], n["codewords"] + 1)),
        scenes=tuple(scene(number) for number in range(max(2, n["scenes"]))),
        frames_per_decision=int(rng.choice([1, 2, 4, 8])),
        switch_probability=2.0 ** -rng.choice([3, 20, 200]),
        margin_bits=rng.uniform(0, 2),
        settle_s=rng.uniform(0, 0.2),
    )


def scene_pipeline(parameters, schedule=FRAME):
    front = frontend(schedule)
    return replace(front, blocks=(scene_block(front, parameters, 110),))


def random_pipeline(seed):
    """Every third one takes a spectrum each tick."""
    return scene_pipeline(random_parameters(seed), Schedule() if seed % 3 == 2 else FRAME)


def shipped(model):
    return earsmith.Design.load({"scene": {"model": model}}).firmware()


def with_edges(firmware, samples, ticks_each=16):
    """`samples`, then the start of each edge input."""
    edges = [edge[: 64 * ticks_each] for edge in edge_stream(firmware.pipeline)]
    return np.concatenate([samples, *edges])


def assert_exact(firmware, target, samples):
    result = verify(firmware, target, [("the test's input", [samples])])
    assert result, str(result)


def assert_stages_exact(front, stages, target, samples):
    """Behind the front end, on `samples` and the edge inputs."""
    firmware = Firmware(replace(front, blocks=(Block("test", tuple(stages)),)))
    assert_exact(firmware, target, with_edges(firmware, samples))


def run_stage(stage, *inputs):
    """The stage's outputs from power-on, for one row of each input per step."""
    state = {field: np.full(field.size, field.initial, field.dtype) for field in stage.fields}
    state |= {setting: setting.values.copy() for setting in stage.settings}
    fields = stage.inputs.values()
    rows = [np.array(x, f.dtype).reshape(-1, f.size) for x, f in zip(inputs, fields, strict=True)]
    return stage.run(state, rows)


def signal(length, low, high):
    return Field("test", "signal", length, low, high, "an input")
