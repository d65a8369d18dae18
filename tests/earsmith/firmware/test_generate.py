import hashlib

import pytest

import earsmith
from earsmith.io.files import write_text
from support.aids import PROGRAMS, aid
from support.folders import contents

HMM, THESIS = {"scene": {"model": "hmm"}}, {"scene": {"model": "thesis"}}


def names(paths):
    return sorted(path.name for path in paths)


def test_the_same_design_gives_the_same_bytes_with_their_hashes(tmp_path):
    for name in "ab":
        earsmith.generate(tmp_path / name, HMM, target="dsp56k")
    files = contents(tmp_path / "a")
    assert files == contents(tmp_path / "b")
    listed = dict(line.split()[::-1] for line in files.pop("ha.sha256").decode().splitlines())
    assert listed == {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    assert all(b"any condition" in files[n] for n in files if n != "ha_memory.txt")


def test_check_finds_what_is_stale_and_writes_nothing(tmp_path):
    earsmith.generate(tmp_path, HMM)
    before = contents(tmp_path)
    assert earsmith.generate(tmp_path, HMM, check=True).stale == []
    stale = earsmith.generate(tmp_path, THESIS, check=True).stale
    assert names(stale) == ["ha.c", "ha.sha256", "ha_self_test.c", "ha_state.h"]
    assert contents(tmp_path) == before


def test_generating_again_sets_edits_aside_and_removes_what_is_no_longer_needed(tmp_path):
    earsmith.generate(tmp_path / "fresh", HMM)
    earsmith.generate(tmp_path / "used", THESIS, target="dsp56k")
    (tmp_path / "used" / "ha.c").write_text("edited")
    (backup,) = earsmith.generate(tmp_path / "used", HMM).backups
    assert backup.read_text() == "edited"
    backup.unlink()
    assert contents(tmp_path / "used") == contents(tmp_path / "fresh")


def test_the_users_own_word_types_are_kept(tmp_path):
    earsmith.generate(tmp_path, HMM)
    (tmp_path / "ha_types.h").write_text("mine")
    assert names(earsmith.generate(tmp_path, THESIS).kept) == ["ha_types.h"]
    assert (tmp_path / "ha_types.h").read_text() == "mine"


@pytest.mark.parametrize("name", ["ha.h", "ha.sha256"])
def test_a_file_that_is_not_ours_stops_everything(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(earsmith.EarsmithError, match=f"{name} was not generated"):
        earsmith.generate(tmp_path, HMM)
    assert contents(tmp_path) == {name: b"mine"}


def test_the_readme_of_a_cortex_m_target_has_its_measured_costs(tmp_path):
    earsmith.generate(tmp_path, {}, target="cortex-m4")
    total = earsmith.budget(design={}, target="cortex-m4").total
    row = f"| total | {total.mips:.3f} | {total.mips_worst_frame:.3f} | "
    assert f"{row}{total.by_space['flash_bytes']} |" in (tmp_path / "ha_README.md").read_text()


@pytest.mark.parametrize("prefix", ["ha", "aid"])
@pytest.mark.parametrize("check", [False, True])
def test_the_shipped_design_never_takes_the_place_of_the_users(
    tmp_path, monkeypatch, prefix, check
):
    earsmith.generate(tmp_path, {"prefix": prefix, "agc": {"audiogram": "N3"}})
    before = contents(tmp_path)
    monkeypatch.chdir(tmp_path)
    for design in (None, earsmith.Design.load()):
        with pytest.raises(earsmith.EarsmithError, match=f"{prefix}.c comes from another design"):
            earsmith.generate(".", design, check=check)
    assert contents(tmp_path) == before


def test_the_shipped_design_may_replace_itself_beside_other_checksums(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "image.sha256").write_text(f"{'0' * 64}  image.bin\n")
    earsmith.generate(".", target="dsp56k")
    assert "ha.asm" in names(earsmith.generate(".").stale)


def test_generating_again_completes_an_interrupted_folder(tmp_path, monkeypatch):
    def write_three(path, text):
        if next(turns) == 3:
            raise KeyboardInterrupt
        write_text(path, text)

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
