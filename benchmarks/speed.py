"""Processor time and peak memory of each feature, through the command line and through the API.

A feature that takes audio gets one second, a large input, and a tenth of that; the benchmark fails
if time or memory grows faster than the input. Those that need real recordings run if
EARSMITH_CORPUS is set. Arguments choose features by the start of their names.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr

import earsmith
from earsmith.cli.common import print_table
from earsmith.fixedpoint.pipeline import SAMPLE_RATE_HZ
from earsmith.io.plotting import save_figure
from earsmith.recordings.audio import audio_writer

HOUR_S = 3600
TIMING_SLACK = 1.5  # for a busy machine
STREAMING_SLACK = 1.2  # `run` promises that its memory does not grow at all
AID = '[scene]\n[agc]\naudiogram = "N3"\n'
EVERYTHING = AID + '[telephone]\n[keyword]\nmodels = ["word.json"]\n'

# A child's peak memory starts at its parent's, so each command has a small parent of its own.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
units_per_mb = 2**20 if sys.platform == "darwin" else 2**10
print(used.ru_utime + used.ru_stime, used.ru_maxrss / units_per_mb)
"""


class Feature(NamedTuple):
    name: str
    arguments: str  # of the command, with {} for the input
    call: Callable[[Any], object]  # the same through the API
    sizes: Sequence[int] = (0,)  # 0 if it has none
    unit: str = ""
    make_input: Callable[[int], object] = int


class Cost(NamedTuple):
    command_s: float
    api_s: float
    peak_mb: float


@cache
def recording(seconds: int) -> str:
    """The synthetic clip over and over, at changing speeds and levels."""
    clip, rng = earsmith.read_audio(earsmith.SYNTHETIC_CLIP), np.random.default_rng(0)
    versions = [at_speed(clip, speed) for speed in np.linspace(0.9, 1.1, 7)]
    path, left = Path(f"{seconds}.wav"), seconds * SAMPLE_RATE_HZ
    with audio_writer(path, SAMPLE_RATE_HZ) as append:
        while left:
            piece = versions[rng.integers(len(versions))][:left] >> int(rng.integers(2))
            append(piece)
            left -= len(piece)
    return str(path)


def at_speed(samples: np.ndarray, speed: float) -> np.ndarray:
    return np.asarray(soxr.resample(samples, SAMPLE_RATE_HZ * speed, SAMPLE_RATE_HZ))


def synthetic_takes() -> list[np.ndarray]:
    """A scrap of the synthetic clip, at ten speeds."""
    word = earsmith.read_audio(earsmith.SYNTHETIC_CLIP)[SAMPLE_RATE_HZ:][:13_000]
    speeds = np.linspace(0.95, 1.05, 10)
    return [np.pad(at_speed(word, speed), SAMPLE_RATE_HZ // 2) for speed in speeds]


def write_takes() -> list[str]:
    takes = {f"take{number}.wav": take for number, take in enumerate(synthetic_takes())}
    for name, take in takes.items():
        soundfile.write(name, take, SAMPLE_RATE_HZ)
    return list(takes)


def on_audio(name: str, arguments: str, call: Callable[[str], object], most_s: int) -> Feature:
    return Feature(name, arguments, call, (1, most_s // 10, most_s), "s", recording)


def features(takes: list[str]) -> Iterator[Feature]:
    e = earsmith
    yield on_audio("run", "run {}", e.run, 10 * HOUR_S)
    yield on_audio(
        "run, host", "run {} --engine host", lambda x: e.run(x, engine="host"), 10 * HOUR_S
    )
    yield on_audio(
        "run, everything on",
        "run {} -d all.toml -o out.wav",
        lambda x: e.run(x, "all.toml", output="out.wav"),
        HOUR_S,
    )
    yield on_audio("verify, host", "verify {}", e.verify, 600)
    yield on_audio("budget, M4", "budget {}", e.budget, 60)
    yield on_audio("analyze", "analyze {} {}", lambda x: e.analyze(x, x), 600)
    yield on_audio(
        "report",
        "report {} -o report.html --target cortex-m4",
        lambda x: e.report(x, targets=["cortex-m4"]).save("report.html"),
        HOUR_S,
    )
    folders = (f"new{number}" for number in count())
    yield Feature("init", "init {}", e.init, make_input=lambda _: next(folders))
    yield Feature("generate", "generate -d all.toml -o c", lambda _: e.generate("c", "all.toml"))
    yield Feature("fit", "fit N3", lambda _: e.fit("N3"))
    yield Feature("measure", "measure -d aid.toml", lambda _: e.measure("aid.toml"))
    yield Feature(
        "enroll",
        f"enroll {' '.join(takes)} --name word -o new.json",
        lambda _: e.enroll(takes, "word"),
    )
    yield Feature(
        "ear plot",
        "ear plot {} -o ear.png",
        lambda x: save_figure(e.cochleograms(x).plot(), "ear.png"),
        (3,),
        "s",
        recording,
    )


def features_on(corpus: Path) -> Iterator[Feature]:
    e, data = earsmith, shlex.quote(str(corpus))
    trials = (1, 100, 1000), "trials a class"
    yield Feature(
        "eval scene",
        f"eval scene {data} --trials {{}}",
        lambda n: e.evaluate_scene(corpus, trials=n),
        *trials,
    )
    yield Feature(
        "eval telephone",
        f"eval telephone {data} --trials {{}}",
        lambda n: e.evaluate_telephone(corpus, trials=n),
        *trials,
    )
    whole: dict[str, tuple[str, Callable[[Path], object]]] = {
        "eval keyword": ("", e.evaluate_keyword),
        "eval features": ("", e.study_features),
        "train scene": ("-o new.json", e.train_scene),
        "train telephone": ("-o new.json", e.train_telephone),
        "ear train": ("-o new.json", e.train_recogniser),
        "ear table": ("", e.phone_table),
        "ear compare": ("-d aid.toml", lambda folder: e.compare_listeners(folder, "aid.toml")),
    }
    for name, (options, call) in whole.items():
        yield Feature(name, f"{name} {data} {options}", call, make_input=lambda _: corpus)


def processor_s() -> float:
    """Compilers and emulators count too."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def cost(feature: Feature, size: int) -> Cost:
    given, start = feature.make_input(size), processor_s()
    feature.call(given)
    api_s = processor_s() - start
    arguments = [
        str(feature.make_input(size)) if word == "{}" else word
        for word in shlex.split(feature.arguments)
    ]
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "earsmith", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{feature.name} failed:\n{done.stderr}")
    command_s, peak_mb = map(float, done.stdout.split())
    return Cost(command_s, api_s, peak_mb)


def outgrows(feature: Feature, costs: Sequence[Cost]) -> bool:
    sizes = feature.sizes
    if len(sizes) < 2:
        return False
    allowed = sizes[-1] / sizes[-2]
    command, api, memory = np.divide(costs[-1], costs[-2])
    allowed_memory = STREAMING_SLACK if feature.name.startswith("run") else allowed
    return bool(max(command, api) > allowed * TIMING_SLACK or memory > allowed_memory)


def main(names: tuple[str, ...]) -> None:
    corpus = os.environ.get("EARSMITH_CORPUS")
    further = list(features_on(Path(corpus).resolve())) if corpus else []
    rows, too_steep = [["feature", "input", "command, s", "API, s", "command, MB"]], []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        takes = write_takes()
        earsmith.enroll(takes, "word").model.save("word.json")
        Path("aid.toml").write_text(AID)
        Path("all.toml").write_text(EVERYTHING)
        for feature in (*features(takes), *further):
            if names and not feature.name.startswith(names):
                continue
            feature.call(feature.make_input(feature.sizes[0]))  # fills the caches
            costs = [cost(feature, size) for size in feature.sizes]
            for size, (command_s, api_s, peak_mb) in zip(feature.sizes, costs, strict=True):
                given = f"{size:,} {feature.unit}" if size else ""
                rows.append(
                    [feature.name, given, f"{command_s:.2f}", f"{api_s:.3f}", f"{peak_mb:.0f}"]
                )
            if outgrows(feature, costs):
                too_steep.append(feature.name)
    print_table(rows)
    if too_steep:
        sys.exit(f"time or memory grows faster than the input: {'; '.join(too_steep)}")


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
