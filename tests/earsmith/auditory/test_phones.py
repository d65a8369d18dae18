import re

import pytest

from earsmith import EarsmithError
from earsmith.auditory.phones import in_phone_set, read_phones
from earsmith.auditory.speech import read_utterances
from support.phones import write_timit, write_utterance

CLEAN = "0 1600 sil\n1600 4000 aa\n4000 8000 s\n"


def read(tmp_path, text):
    path = tmp_path / "a.phn"
    path.write_bytes(text.encode())
    return read_phones(path, 16000, 0.5)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.upper(),
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", ", "),
        "\ufeff" + CLEAN.rstrip(),
        "Speaker 12\nstart end phone\n" + CLEAN + "# checked\n",
    ],
)
def test_labels_read_the_same_however_they_are_saved(tmp_path, text):
    segments = [segment[:3] for segment in read(tmp_path, text)]
    assert segments == [(0, 0.1, "sil"), (0.1, 0.25, "aa"), (0.25, 0.5, "s")]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("0 1600 sil\n1600 aa\n", 2, "is not a label"),
        ("0 1600 sil\n\n1600 4000\n", 3, "is not a label"),
        ("0 1600 sil\n1600 4000 aa s\n", 2, "is not a label"),
        ("0 1600 sil\nstart end phone\n", 2, "is not a label"),
        ("0.0 0.1 sil\n0.1 0.25 aa\n", 1, "is not a label"),
        ("-5 1600 sil\n", 1, "is not a label"),
        ("O 1600 sil\n1600 4000 aa\n", 1, "is not a label"),
        ("1600\n1600 4000 aa\n", 1, "is not a label"),
        ("0 1600 sil\n4000 1600 aa\n", 2, "ends before it starts"),
        ("0 1600 sil\n1500 4000 aa\n", 2, "starts before line 1 ends"),
        ("0 1600 sil\n1600 16000 aa\n", 2, "ends after the recording's 8000 samples"),
        ("", 1, "no labels"),
    ],
)
def test_a_malformed_label_is_named_by_file_and_line(tmp_path, text, line, cause):
    with pytest.raises(EarsmithError, match=rf"a\.phn, line {line}: .*{re.escape(cause)}"):
        read(tmp_path, text)


def test_timit_symbols_fold_only_where_the_recogniser_lacks_them(tmp_path):
    timit = ["h#", "pau", "tcl", "ch", "ix", "kcl", "k", "tcl", "q", "s", "s"]
    segments = read(tmp_path, "".join(f"{n} {n + 1} {phone}\n" for n, phone in enumerate(timit)))
    assert in_phone_set(segments, timit, "a.phn") == segments
    folded = in_phone_set(segments, ["sil", "ch", "ih", "k", "t", "s"], "a.phn")
    assert [each.phone for each in folded] == ["sil", "ch", "ih", "k", "t", "unk", "s", "s"]
    assert folded[1][:2] == (2 / 16000, 4 / 16000)
    with pytest.raises(EarsmithError, match=r"a\.phn, line 4: the recogniser has no phone 'ch'"):
        in_phone_set(segments, ["sil", "t"], "a.phn")


def test_timit_is_read_as_it_comes_without_its_shared_sentences(tmp_path):
    write_timit(tmp_path)
    assert [each.audio.stem for each in read_utterances(tmp_path, "train")] == ["SI1", "SX2"]
    assert [each.audio.stem for each in read_utterances(tmp_path, "test")] == ["SI3"]


def test_labels_count_the_samples_of_their_own_recording(tmp_path):
    write_utterance(tmp_path / "a.wav", 0, rate_hz=44100)
    (utterance,) = read_utterances(tmp_path, "test")
    assert utterance.segments[-1].end_s == pytest.approx(len(utterance.sound(65)) / 16000, abs=1e-3)


def test_a_manifest_gives_splits_and_licences_to_labels_in_a_phones_folder(tmp_path):
    (tmp_path / "phones").mkdir()
    for name in "abc":
        labels = write_utterance(tmp_path / "speech" / f"{name}.wav", 0).with_suffix(".phn")
        labels.rename(tmp_path / "phones" / labels.name)
    (tmp_path / "manifest.csv").write_text(
        "path,class,split,licence\nspeech/a.wav,speech,train,CC0\n"
        "speech/b.wav,speech,train,CC-BY-SA\nspeech/c.wav,speech,test,CC0\n"
    )
    assert len(read_utterances(tmp_path, "train")) == 2
    (free,) = read_utterances(tmp_path, "train", share_alike=False)
    assert free.labels == tmp_path / "phones" / "a.phn"


def test_data_without_labels_is_refused(tmp_path):
    write_utterance(tmp_path / "a.wav", 0).with_suffix(".phn").unlink()
    with pytest.raises(EarsmithError, match=r"put a NAME\.phn beside"):
        read_utterances(tmp_path, "test")


@pytest.mark.parametrize(
    "folders",
    [
        "train test dev",
        "Training Testing",
        "train-100 test_clean",
        "train eval dev",
        "train_lyon test_paris others",
        "ann/train ann/holdout",
        "train train/test_noisy",
        "train test train/.backup test/__MACOSX",
    ],
)
def test_no_recording_is_in_both_splits(tmp_path, folders):
    paths = [write_utterance(tmp_path / folder / "a.wav", 0) for folder in folders.split()]
    for split, path in zip(("train", "test"), paths, strict=False):
        assert [each.audio for each in read_utterances(tmp_path, split)] == [path]


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        ("train unseen", r"unseen.a\.wav is in no split"),
        ("ann test_speakers", r"ann.a\.wav is in no split"),
        ("ann val", r"ann.a\.wav is in no split"),
        ("dev eval", "only for dev, test"),
    ],
)
def test_what_may_be_held_out_is_not_trained_on(tmp_path, folders, message):
    for folder in folders.split():
        write_utterance(tmp_path / folder / "a.wav", 0)
    with pytest.raises(EarsmithError, match=message):
        read_utterances(tmp_path, "train")


def test_a_recording_linked_into_both_splits_is_refused(tmp_path):
    taught, tested = (write_utterance(tmp_path / each / "a.wav", 0) for each in ("train", "test"))
    taught.unlink()
    taught.symlink_to(tested)
    with pytest.raises(EarsmithError, match="are one file"):
        read_utterances(tmp_path, "train")


def test_a_manifest_counts_in_any_letter_case(tmp_path):
    taught, _ = (write_utterance(tmp_path / f"{name}.wav", 0) for name in "ab")
    (tmp_path / "Manifest.CSV").write_text("path,class,split\na.wav,x,train\nb.wav,x,test\n")
    assert [each.audio for each in read_utterances(tmp_path, "train")] == [taught]


def test_two_recordings_cannot_share_their_labels(tmp_path):
    for name in "a.wav", "a.flac":
        write_utterance(tmp_path / name, 0)
    with pytest.raises(EarsmithError, match=r"a\.phn would label both"):
        read_utterances(tmp_path, "test")


def test_data_that_is_all_share_alike_is_refused_as_such(tmp_path):
    write_utterance(tmp_path / "a.wav", 0)
    (tmp_path / "manifest.csv").write_text("path,class,licence\na.wav,speech,CC-BY-SA\n")
    with pytest.raises(EarsmithError, match="--share-alike"):
        read_utterances(tmp_path, "train", share_alike=False)
