import numpy as np
import pytest

from earsmith import EarsmithError
from earsmith.analysis.labels import MAX_SOURCES, REST, Label, read_labels, sources_at

WANTED = [Label(0.5, 2.25, "own voice"), Label(3, 3, "2 cars")]


def read(tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    return read_labels(tmp_path / "labels.txt")


@pytest.mark.parametrize(
    "text",
    [
        "0.500000\t2.250000\town voice\n3.000000\t3.000000\t2 cars\n",
        "0,500000\t2,250000\town voice\r\n3,000000\t3,000000\t2 cars\r\n",
        "0.5\t2.25\town voice\n\\\t100.000000\t-1.000000\n3\t3\t2 cars\n\\\t20,5\t800,0",
        "\ufeffTake 2\n\nStart;End;Label\n0,5;2,25;own voice\n;;\n3;3;2 cars",
        "0.5  2.25  own voice \n3 3 2 cars",
        'start,end,label\n0.5,2.25,"own voice"\n3.0, 3.0, 2 cars',
    ],
)
def test_tracks_as_they_are_saved(tmp_path, text):
    assert read(tmp_path, text) == WANTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_track_in_a_spreadsheets_encodings(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes("1\t2\tcafé\r3\t4\tStraße\r".encode(encoding))
    assert read_labels(tmp_path / "a.txt") == [Label(1, 2, "café"), Label(3, 4, "Straße")]


@pytest.mark.parametrize("row", ["5\t1,200.25\ta", "5;1.200,25;a", "5,1200.25,a"])
def test_times_past_a_thousand_seconds(tmp_path, row):
    assert read(tmp_path, row) == [Label(5, 1200.25, "a")]


def test_labels_without_a_text_or_an_end(tmp_path):
    assert read(tmp_path, "1\t2\t\n4\tdoor\n") == [Label(1, 2, "(unnamed)"), Label(4, 4, "door")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no labels"),
        ("2\t1\ta", "line 1: the label ends before"),
        ("0\t1\ta\nsoon\tlater\tb", "line 2: .* is not a label"),
        ("n/a\t2\ta\n3\t4\tb", "line 1: .* is not a label"),
        ("\t2\ta\n3\t4\tb", "line 1: .* is not a label"),
        ("0,5,2,5,a", "line 1: .* with tabs"),
    ],
)
def test_what_is_no_track_is_refused(tmp_path, text, message):
    with pytest.raises(EarsmithError, match=message):
        read(tmp_path, text)


def test_a_point_lasts_until_the_next_label_and_the_later_of_two_wins():
    labels = [Label(1, 1, "Ann"), Label(3, 7, "street"), Label(4, 5, "ann")]
    names, heard = sources_at(labels, np.arange(8) + 0.5)
    assert [names[n] for n in heard] == [REST, "Ann", "Ann", "street", "Ann", *["street"] * 2, REST]


def test_a_point_within_a_region_takes_none_of_it():
    labels = [Label(0, 3, "street"), Label(1, 1, "door"), Label(3, 3, "Ann")]
    names, heard = sources_at(labels, np.arange(4) + 0.5)
    assert [names[n] for n in heard] == [*["street"] * 3, "Ann"]


def test_the_briefest_of_many_sources_are_pooled():
    labels = [Label(n * n, n * n, str(n)) for n in range(10)]
    names, _ = sources_at(labels, np.arange(100.0))
    assert names == [*map(str, range(10 - MAX_SOURCES, 10)), REST]


def test_the_track_of_another_recording_is_refused():
    with pytest.raises(EarsmithError, match="no label lies within"):
        sources_at([Label(500, 900, "a")], np.arange(8.0))


@pytest.mark.parametrize("space", ["\u00a0", "\u202f"])
def test_a_label_track_with_grouped_thousands_and_split_accents_reads_the_same(tmp_path, space):
    (tmp_path / "a.txt").write_text(f"0,5\t1{space}244,5\tcafe\u0301\n", encoding="utf-8")
    assert read_labels(tmp_path / "a.txt") == [(0.5, 1244.5, "caf\u00e9")]
