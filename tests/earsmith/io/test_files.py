import os
import signal
import stat
import subprocess
import sys

import pytest

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.io import files
from earsmith.io.files import atomic_write, decoded, read_text, refuse_overwrite, write_text


def test_a_new_file_gets_its_folders_and_ordinary_permissions(tmp_path):
    path = tmp_path / "new földer" / "a.txt"
    write_text(path, "é\n")
    (tmp_path / "plain").write_text("")
    assert path.read_bytes() == b"\xc3\xa9\n"
    assert path.stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    def write_half():
        with atomic_write(path) as temporary:
            temporary.write_text("half")
            raise failure

    path = tmp_path / "a.txt"
    path.write_text("old")
    with pytest.raises(failure):
        write_half()
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_text(link, "new")
    assert real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_pipe_is_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with atomic_write(pipe) as destination:
        assert destination == pipe
    assert pipe.is_fifo()


@pytest.mark.parametrize("name", [".", "file/below"])
def test_an_impossible_output_is_named(tmp_path, name):
    (tmp_path / "file").touch()
    with pytest.raises(EarsmithError, match=f"cannot write {tmp_path}"):
        write_text(tmp_path / name, "")


def test_text_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "a").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    assert read_text(tmp_path / "a") == "one\ntwo\n"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("missing", "No such file"), (".", "folder"), ("utf16", "UTF-8"), ("large", "limit")],
)
def test_unreadable_text_is_explained(tmp_path, name, cause):
    (tmp_path / "utf16").write_text("text", encoding="utf-16")
    with (tmp_path / "large").open("wb") as large:
        large.truncate(files.MAX_TEXT_BYTES + 1)
    with pytest.raises(EarsmithError, match=cause):
        read_text(tmp_path / name)


def test_an_input_is_protected_under_any_name(tmp_path):
    source, link = tmp_path / "in.wav", tmp_path / "link.wav"
    source.touch()
    link.symlink_to(source)
    refuse_overwrite(tmp_path / "out.wav", [source, "-"])
    with pytest.raises(EarsmithError, match="would overwrite the input"):
        refuse_overwrite(link, ["-", source])


def test_a_program_that_is_terminated_while_writing_leaves_nothing(tmp_path):
    code = (
        "import signal; from earsmith.io.files import atomic_write\n"
        "with atomic_write('a'), atomic_write('b'): signal.raise_signal(signal.SIGTERM)"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["Oído;é\n", "Hörtest 0042;;\nHz;Rechts\n500;20\n", "Fréquence\tµ°½\n" + "1\t2\n" * 999]
)
def test_each_encoding_gives_the_text_back(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert decoded(tmp_path / "a.csv", "CSV") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_large_file_decides_its_encoding(tmp_path, encoding):
    (tmp_path / "a.csv").write_bytes(b"a.wav,wind\n" * 10**6 + "forêt.wav".encode(encoding))
    assert decoded(tmp_path / "a.csv", "CSV")[-9:] == "forêt.wav"
