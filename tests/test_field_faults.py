"""Faults that firmware tools are known for, where no one module's tests would show them."""

import json
import os
import pkgutil
import re
import shutil
import signal
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
import soundfile

import earsmith
from earsmith.analysis.labels import read_labels
from earsmith.cli import app
from earsmith.codegen import templates
from earsmith.codegen.cortex_m.machine import Machine
from earsmith.codegen.cortex_m.program import cross_compile
from earsmith.codegen.engines import CORTEX_M
from earsmith.codegen.firmware import Firmware
from earsmith.codegen.toolchain import Toolchain, bundled_compiler
from earsmith.codegen.verify import verify
from earsmith.fixedpoint import image, stages
from earsmith.fixedpoint.image import Verdict
from support import cli, programs
from support.aids import ALGORITHMS, PROGRAMS, aid, amplified, tone
from support.designs import shipped, with_edges
from support.keywords import random_keywords
from support.recordings import endless_wav


def beside_agc(algorithm, model, offsets, **tables):
    agc = {"audiogram": "N3", "algorithm": algorithm, "programs": offsets}
    return earsmith.Design.load({"scene": {"model": model}, "agc": agc} | tables).firmware()


EVERY_STAGE = {
    "default": lambda: beside_agc("two-source", "default", PROGRAMS, spectra={}, telephone={}),
    "mlp": lambda: beside_agc("multiband", "mlp", {}),
    "thesis": lambda: beside_agc("dual-front-end", "thesis", {}),
    "keywords": lambda: Firmware(random_keywords(0)),
}


@pytest.fixture(params=EVERY_STAGE)
def firmware(request):
    return EVERY_STAGE[request.param]()


def assert_exact(firmware, target, samples):
    result = verify(firmware, target, [("the test's input", [samples])])
    assert result, str(result)


def test_these_designs_leave_no_stage_out():
    used = {type(s).__module__ for make in EVERY_STAGE.values() for s in make().pipeline.stages}
    assert used == {m.name for m in pkgutil.iter_modules(stages.__path__, f"{stages.__name__}.")}


@pytest.mark.slow
@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("engine", ["host", *CORTEX_M])
def test_no_compiler_or_optimisation_changes_a_bit(
    gcc, arm_gcc, firmware, engine, compiler, level, speech
):
    gnu = "gcc" if engine == "host" else arm_gcc
    command = (gnu,) if compiler == "gcc" else bundled_compiler()
    built = replace(firmware, toolchain=Toolchain(command, (level,)))
    assert_exact(built, engine, with_edges(built, speech[:16000]))


@pytest.mark.parametrize("limit", ["low", "high"])
def test_counters_that_start_at_a_limit_stay_in_range(firmware, limit, speech):
    """A day of running can bring a counter no further than this."""
    pipeline = firmware.pipeline
    counters = [f for stage in pipeline.stages for f in stage.memory if f.length is None]
    for field in counters:
        object.__setattr__(field, "initial", getattr(field, limit))
    trace = earsmith.open_engine("sim", firmware).process(speech, counters).trace
    assert [f.path for f, x in trace.items() if x.min() < f.low or x.max() > f.high] == []
    assert_exact(firmware, "host", speech)


SCALES = """
#include <stdio.h>
#include "ha_ops.h"
int main(void)
{
    int x;
    while (scanf("%d", &x) == 1) printf("%ld ", (long)ha_scale_q15(x, 16384));
    return 0;
}
"""


def test_halving_in_c_floors_negative_values_and_ties(gcc):
    values = [-1, -3, 1, 3, -32767, -32768, -32769, -(2**24), 2**24 - 1]
    headers = {name: text for name, text in aid().firmware().c_sources.items() if name != "ha.c"}
    typed = " ".join(map(str, values)).encode()
    printed = programs.output_of(["gcc"], programs.SANITISERS, headers | {"a.c": SCALES}, typed)
    assert list(map(int, printed.split())) == [value // 2 for value in values]


def test_an_amplifier_alone_holds_nothing_of_the_keyword_spotter():
    spotter = Firmware(random_keywords(0))
    names = {stage.name for stage in spotter.pipeline.control}
    pattern = "|".join(["keyword", *names])
    assert re.search(pattern, spotter.c_sources["ha.c"])
    assert not re.search(pattern, "".join(aid().firmware().sources("dsp56k").values()))


REFITS = """
#include "ha.h"
int refit(ha_state *state, const ha_word *words, size_t count, ha_sample *x) {
    int verdict, tick;
    ha_init(state);
    verdict = ha_load_fitting(state, words, count);
    for (tick = 0; tick < 8; tick++) ha_process_block(state, x + 64 * tick, x + 64 * tick);
    return verdict;
}
"""


def test_a_fitting_and_its_audio_may_lie_at_any_even_address_on_the_m0plus(speech):
    design, samples = aid(), speech[20_000:20_512]
    words = image.encode(aid("S2").pipeline)
    expected = earsmith.run(samples, design, fitting=words, keep_audio=True).audio
    sources = design.firmware().c_sources | {"a.c": REFITS}
    cpu = Machine("cortex-m0plus", cross_compile("cortex-m0plus", sources, "refit", Toolchain()))
    state, fitting, audio = (cpu.allocate(8192) for _ in range(3))
    for offset in (0, 2, 4, 6):
        cpu.write(fitting + offset, words)
        cpu.write(audio + offset, samples)
        verdict = cpu.call("refit", state, fitting + offset, len(words), audio + offset)
        actual = np.empty_like(samples)
        cpu.read_into(actual, audio + offset)
        assert verdict == Verdict.LOADED
        np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_speech_after_digital_silence_is_no_louder_than_after_a_quiet_room(algorithm, clip):
    design, speech = aid(algorithm=algorithm), clip[: 2 * 16000]
    room = np.rint(np.random.default_rng(0).normal(0, 3, 160_000)).astype(np.int16)  # 30 dB SPL
    after_zeros, after_room = (
        np.abs(amplified(design, np.concatenate([before, speech]))[len(room) :]).max()
        for before in (0 * room, room)
    )
    assert abs(20 * np.log10(after_zeros / after_room)) < 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_loud_start_after_a_corrupt_fitting_keeps_the_ceiling(algorithm):
    design = aid("N5", algorithm=algorithm, max_output_db_spl=100)
    engine, output = earsmith.open_engine("sim", design.firmware()), design.pipeline.output
    words = image.encode(design.pipeline)
    words[-3] = 32767  # the ceiling
    assert engine.load_fitting(words) is Verdict.CORRUPT
    peak = np.abs(engine.process(tone(2000, 90, 0.5), [output]).trace[output].astype(int)).max()
    assert 10 ** (-2 / 20) < peak / (32768 * 2**0.5 * 10 ** ((100 - 120) / 20)) <= 1


def test_an_edited_template_takes_effect_in_the_same_process(tmp_path, monkeypatch, speech):
    def matches():
        return bool(verify(shipped("hmm"), "host", [("speech", [speech[:640]])]))

    package = "earsmith.firmware_templates"
    copy = Path(shutil.copytree(files(package), tmp_path / "templates"))
    monkeypatch.setattr(templates, "files", lambda name: copy if name == package else files(name))
    assert matches()
    template = copy / "c" / "ha.c.j2"
    template.write_text(template.read_text().replace("field.initial }}", "field.initial - 1 }}"))
    assert not matches()


@pytest.fixture
def folder(tmp_path, monkeypatch, speech):
    monkeypatch.chdir(tmp_path)
    soundfile.write("in.wav", speech, 16000)
    Path("loss.csv").write_text("Hz,left\n500,30\n1000,40\n2000,50\n")
    Path("manifest.csv").write_text("path,class\nin.wav,speech\n")
    Path("earsmith.toml").write_text('[scene]\n[agc]\naudiogram = "loss.csv"\n')
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=lambda stop: stop.name
)
def test_a_command_stopped_halfway_leaves_earlier_files_whole(folder, stop, clip):
    speech = clip[:48_000]
    for name in ("out.wav", "out.txt"):
        Path(name).write_text("earlier")
    before = contents(folder)
    with cli.started("run", "-", "-o", "out.wav", "--labels", "out.txt") as process:
        # Raw PCM and a WAV are waited for in different places.
        process.stdin.write(endless_wav(speech) if stop == signal.SIGHUP else speech.tobytes())
        process.stdin.flush()
        assert b"scene" in process.stdout.readline()
        process.send_signal(stop)
        assert process.wait(timeout=60) == -stop
    after = contents(folder)
    assert before.items() <= after.items()
    assert stop == signal.SIGKILL or after == before


def test_generating_again_completes_an_interrupted_folder(tmp_path, monkeypatch):
    def write_three(path, text):
        if next(turns) == 3:
            raise KeyboardInterrupt
        earsmith.files.write_text(path, text)

    designs, turns = (aid(), aid(scene=True, programs=PROGRAMS)), iter(range(4))
    for name, design in zip(("old", "new"), designs, strict=True):
        earsmith.generate(tmp_path / name, design)
    old, new = contents(tmp_path / "old"), contents(tmp_path / "new")
    with monkeypatch.context() as patch:
        patch.setattr("earsmith.firmware.generate.write_text", write_three)
        with pytest.raises(KeyboardInterrupt):
            earsmith.generate(tmp_path / "old", designs[1])
    assert contents(tmp_path / "old").items() <= old.items() | new.items()
    earsmith.generate(tmp_path / "old", designs[1])
    assert contents(tmp_path / "old") == new


@pytest.mark.parametrize(
    ("command", "victim"),
    [
        ("run in.wav -o link.wav", "in.wav"),
        ("run in.wav --plot link.png", "loss.csv"),
        ("fit -o link.bin", "earsmith.toml"),
        ("measure -o link.json", "loss.csv"),
        ("analyze in.wav in.wav -o link.png", "in.wav"),
        ("enroll in.wav --name word -o link.json", "in.wav"),
        ("enroll in.wav --name word -o link.json", "loss.csv"),
        ("train scene manifest.csv -o link.json", "in.wav"),
        ("train scene manifest.csv -o link.json", "loss.csv"),
        ("ear compare manifest.csv --plot link.png", "in.wav"),
        ("train telephone manifest.csv -o link.json", "manifest.csv"),
        ("eval scene manifest.csv --plot link.png", "manifest.csv"),
        ("eval keyword manifest.csv --plot link.png", "in.wav"),
        ("ear plot in.wav -o link.png", "in.wav"),
        ("ear compare in.wav --plot link.png", "loss.csv"),
        pytest.param("report in.wav --target host -o link.html", "in.wav", marks=pytest.mark.slow),
    ],
)
def test_no_command_writes_over_its_input(folder, command, victim):
    arguments = command.split()
    Path(arguments[-1]).symlink_to(victim)
    before = contents(folder)
    with pytest.raises(earsmith.EarsmithError, match="would overwrite the input"):
        app(arguments)
    assert contents(folder) == before


def test_training_may_replace_only_the_model_that_it_trains():
    design = earsmith.Design.load({"scene": {"model": "a.json"}, "telephone": {"model": "b.json"}})
    assert [path.name for path in design.files_besides("scene")] == ["b.json"]


@pytest.mark.slow
def test_two_processes_fill_one_empty_cache_at_once(folder):
    env = os.environ | {"EARSMITH_CACHE": str(folder / "cache")}
    with ThreadPoolExecutor(2) as pool:
        printed = list(pool.map(lambda _: cli.earsmith("verify", "in.wav", env=env), range(2)))
    assert all("bit-exact" in each for each in printed)
    assert [path.is_file() for path in (folder / "cache" / "builds").iterdir()] == [True]
    assert "bit-exact" in cli.earsmith("verify", "in.wav", env=env)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"keyword": {"models": ["absent.json"] * 17}}, "keyword.models: .* at most 16 "),
        (
            {"agc": {"audiogram": "N3", "programs": {f"p{n}": 0 for n in range(10_000)}}},
            "agc.programs: .* at most 64 ",
        ),
    ],
)
def test_an_oversized_design_is_refused_before_anything_is_built(tables, message):
    with pytest.raises(earsmith.EarsmithError, match=message):
        earsmith.Design.load(tables)


@pytest.mark.parametrize(
    ("model", "key"),
    [("default", "scenes"), ("hmm", "codebook"), ("hmm", "sources"), ("telephone", "projections")],
)
def test_an_oversized_model_is_refused_with_its_limit(tmp_path, model, key):
    data = earsmith.SceneModel.load(model).model_dump()
    (tmp_path / "big.json").write_text(json.dumps(data | {key: data[key][:1] * 1000}))
    with pytest.raises(earsmith.EarsmithError, match=rf"{key}: .* at most \d+ items"):
        earsmith.SceneModel.load(tmp_path / "big.json")


@pytest.mark.parametrize("space", ["\u00a0", "\u202f"])
def test_a_label_track_with_grouped_thousands_and_split_accents_reads_the_same(tmp_path, space):
    (tmp_path / "a.txt").write_text(f"0,5\t1{space}244,5\tcafe\u0301\n", encoding="utf-8")
    assert read_labels(tmp_path / "a.txt") == [(0.5, 1244.5, "caf\u00e9")]


@pytest.mark.parametrize(("on_disk", "listed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_manifest_finds_a_file_whose_accents_are_stored_the_other_way(tmp_path, on_disk, listed):
    (tmp_path / unicodedata.normalize(on_disk, "café.wav")).touch()
    text = unicodedata.normalize(listed, "path,class\ncafé.wav,babble\n")
    (tmp_path / "manifest.csv").write_text(text, encoding="utf-8")
    (recording,) = earsmith.Dataset.open(tmp_path).recordings
    assert recording.path.exists()
