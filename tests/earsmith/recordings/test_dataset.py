import unicodedata
from pathlib import Path

import pytest

from earsmith.fixedpoint.errors import EarsmithError
from earsmith.recordings.dataset import Dataset, Recording

MANIFEST = """path,class,split,licence
w/a.wav,wind,train,CC0-1.0
w/b.wav,wind,test,CC-BY-4.0
m/c.wav,soft_music,train,CC-BY-SA-3.0
"""


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def manifest(folder, text=MANIFEST):
    (folder / "manifest.csv").write_bytes(text.encode())
    return Dataset.open(folder)


def stems(data):
    return {name: [r.path.stem for r in members] for name, members in data.classes.items()}


def test_folders_are_classes_and_only_visible_audio_counts(tmp_path):
    touch(tmp_path, "Wind/b.WAV", "Wind/day 2/c.flac", "Wind/._b.wav", "Wind/notes.txt")
    touch(tmp_path, "Soft Music/a.mp3", ".git/x.wav", "loose.wav")
    assert stems(Dataset.open(tmp_path)) == {"soft_music": ["a"], "wind": ["b", "c"]}


def test_data_that_is_not_split_serves_every_split(tmp_path):
    data = Dataset.open(touch(tmp_path, "wind/a.wav"))
    assert data.only(["wind"], "train") == data.only(["wind"], "test") == data


def test_train_and_test_folders_are_splits(tmp_path):
    data = Dataset.open(touch(tmp_path, "train/wind/a.wav", "Test/wind/b.wav"))
    assert stems(data.only(["wind"], "train")) == {"wind": ["a"]}
    assert stems(data.only(["wind"], "test")) == {"wind": ["b"]}


def test_a_class_may_be_called_train(tmp_path):
    data = Dataset.open(touch(tmp_path, "train/a.wav", "bus/b.wav"))
    assert stems(data) == {"bus": ["b"], "train": ["a"]}


@pytest.mark.parametrize("form", ["{s}/{c}", "{c}/{s}", "{c}/day 1/{s}/mic", "{s}/{c}/day 1"])
@pytest.mark.parametrize(
    ("train", "held_out", "split"),
    [
        ("train", "test", "test"),
        ("Training", "TESTING", "test"),
        ("train", "val", "val"),
        ("train", "Valid", "validation"),
        ("train", "validation", "val"),
        ("train", "dev", "dev"),
        ("train", "eval", "test"),
        ("TrainSet", "Hold-out", "test"),
        ("train-clean-100", "test-other", "test"),
        ("1. Training data", "2. Evaluation data", "eval"),
        ("london_train", "paris_test", "test"),
        ("trainA", "testA", "test"),
        ("TrainingRoom", "TestRoom", "test"),
        ("Trainingsdaten", "Testdaten", "test"),
        ("Trainingsdaten", "Validierungsdaten", "val"),
        ("Données d'entraînement", "Jeu de test", "test"),
        ("entrenamiento", "Datos de prueba", "test"),
        ("tr", "tt", "test"),
        ("tr", "cv", "cv"),
    ],
)
def test_splits_by_any_usual_name_above_or_within_the_classes(
    tmp_path, form, train, held_out, split
):
    for name in ("wind", "train"):
        touch(tmp_path, form.format(s=train, c=name) + "/seen.wav")
        touch(tmp_path, form.format(s=held_out, c=name) + "/unseen.wav")
    data = Dataset.open(tmp_path)
    assert stems(data.only(data.classes, "train")) == {"train": ["seen"], "wind": ["seen"]}
    assert stems(data.only(data.classes, split)) == {"train": ["unseen"], "wind": ["unseen"]}


@pytest.mark.parametrize(
    "layout",
    [
        {"train/w/a": "train", "eval/w/b": "eval", "test/w/c": "test", "spare/w/d": "spare"},
        {"w/a": "train", "w/test/b": "test"},
        {"w/a": "train", "test/w/b": "test"},
        {"train/w/a": "train", "train/w/val/b": "val", "test/w/train/c": "test"},
        {"train/train/w/a": "train", "train/val/w/b": "val", "test/w/c": "test"},
        {"train/w/a": "train", "test/unlabelled": None},
        {"train/w/a": "train"},
        {"test/w/a": "test"},
        {"w/train/a": "", "w/bus/b": ""},
    ],
)
def test_no_held_out_file_is_trained_on(tmp_path, layout):
    data = Dataset.open(touch(tmp_path, *(f"{name}.wav" for name in layout)))
    assert list(data.classes) == ["w"]
    expected = {Path(name).name: split for name, split in layout.items() if split is not None}
    assert {r.path.stem: r.split for r in data.recordings} == expected


def test_classes_may_begin_with_the_name_of_a_split(tmp_path):
    data = Dataset.open(touch(tmp_path, "train_horn/a.wav", "test_tone/b.wav", "train/c.wav"))
    assert stems(data) == {"test_tone": ["b"], "train": ["c"], "train_horn": ["a"]}


@pytest.mark.parametrize(
    "folders",
    [
        "speech/tr speech/te speech/en wind",
        "traffic/train traffic/bus wind/gale wind/breeze",
        "train_station/lyon protest/paris",
        "train_station/day train_station/night park/day",
    ],
)
def test_folders_that_only_resemble_splits_are_none(tmp_path, caplog, folders):
    data = Dataset.open(touch(tmp_path, *(f"{name}/a.wav" for name in folders.split())))
    assert set(data.classes) == {name.partition("/")[0] for name in folders.split()}
    assert [r.split for r in data.recordings] == [""] * len(folders.split())
    assert caplog.messages == []


def test_classes_that_hold_the_same_folders_get_a_note(tmp_path, caplog):
    data = Dataset.open(touch(tmp_path, *(f"{a}/{b}/x.wav" for a in "wr" for b in ("in", "out"))))
    assert stems(data) == {"r": ["x", "x"], "w": ["x", "x"]}
    assert "the classes r, w each hold the folders in, out" in caplog.text


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("train/a val/b", "no class folders"),
        ("w/train/a w/test/b w/unseen/c", r"c\.wav is in no split"),
        ("w/train/a w/test/b r/c", r"c\.wav is in no split"),
        ("train/w/a train/r/b later/w/c", "'train' may be a class, or a split"),
        ("w_train/a w_test/b r_train/c r_test/d", "'r_test' and 'r_train' seem to be splits"),
        ("TrainWind/a ValidWind/b", "seem to be splits"),
        ("leren/w/a leren/r/b test/w/c test/r/d", "'leren' holds the same folders as 'test'"),
        ("fit/w/a fit/r/b my_test/w/c my_test/r/d", "holds the same folders as 'my_test'"),
        ("w/train/a w/unseen/b r/train/c r/unseen/d", "but 'unseen' names no split"),
        ("w/train/a w/lyon/b r/train/c r/paris/d", "but 'lyon' names no split"),
        ("fold1/w/a fold2/w/b", "are folds, not classes"),
        ("dev/w/a eval/w/b", "no train split, only dev, test"),
        ("train/w/a val/w/b", "no test split, only train, val; add it, or choose one with --split"),
    ],
)
def test_a_layout_that_leaves_a_doubt_is_refused(tmp_path, names, message):
    touch(tmp_path, *(f"{name}.wav" for name in names.split()))
    with pytest.raises(EarsmithError, match=message):
        [Dataset.open(tmp_path).only(["w"], split) for split in ("train", "test")]


def test_hidden_folders_are_passed_over_and_links_followed_once(tmp_path):
    touch(tmp_path, "data/wind/a.wav", "data/wind/.trash/old/x.wav", "data/rain/__MACOSX/y.wav")
    touch(tmp_path, "disk/gales/b.wav", "disk/showers/c.wav")
    links = {
        "data/wind/more": "disk/gales",
        "data/wind/again": "disk/gales",
        "data/rain/more": "disk/showers",
        "data/rain/itself": "data/rain/itself",
        "data/rain/up": "data",
        "data/rain/far up": "",
        "disk/gales/back": "data/wind",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert stems(Dataset.open(tmp_path / "data")) == {"rain": ["c"], "wind": ["a", "b"]}


@pytest.mark.parametrize(
    ("target", "message"), [("test/wind", "are one file, in the train and"), ("gone", "the link")]
)
def test_a_link_to_the_test_files_or_to_nothing_is_refused(tmp_path, target, message):
    touch(tmp_path, "train/wind/a.wav", "test/wind/b.wav")
    (tmp_path / "train/wind/more").symlink_to(tmp_path / target)
    with pytest.raises(EarsmithError, match=message):
        Dataset.open(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "path,class,split\na.wav,wind,Training\nb.wav,wind,testing\nc.wav,wind,Dev",
        "path,class,Subset\na.wav,wind,train\nb.wav,wind,eval\nc.wav,wind,validation",
        "path,class\ntrain/a.wav,wind\ntest/b.wav,wind\nval/c.wav,wind",
    ],
)
def test_a_manifests_splits_under_other_names_or_in_its_paths(tmp_path, text):
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/Manifest.CSV").write_text(text)
    data = Dataset.open(tmp_path / "dev")
    chosen = [stems(data.only(["wind"], split))["wind"] for split in ("train", "test", "val")]
    assert chosen == [["a"], ["b"], ["c"]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("meta.csv", "filename\tscene_label\tidentifier\naudio/a.wav\ttrain\tlyon-3"),
        ("meta/list.csv", "filename,fold,target,category,take\na.wav,1,45,train,A"),
    ],
)
def test_the_lists_of_public_data_sets(tmp_path, name, text):
    (touch(tmp_path, "audio/a.wav", name) / name).write_text(text)
    (recording,) = Dataset.open(tmp_path / name).only(["train"], "test").recordings
    assert recording.path.samefile(tmp_path / "audio/a.wav")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_manifest_in_a_spreadsheets_encodings(tmp_path, encoding):
    (tmp_path / "manifest.csv").write_bytes("path;class\rforêt.wav;café\r".encode(encoding))
    assert stems(Dataset.open(tmp_path)) == {"café": ["forêt"]}


def test_a_manifest_gives_paths_splits_and_licences(tmp_path):
    data = manifest(tmp_path)
    assert data == Dataset.open(tmp_path / "manifest.csv")
    assert data.classes["wind"][1] == Recording(tmp_path / "w/b.wav", "test", "CC-BY-4.0")
    chosen = data.only(["Wind", "soft music"], "train")
    assert list(stems(chosen).items()) == [("wind", ["a"]), ("soft_music", ["c"])]


@pytest.mark.parametrize(
    "text",
    [
        MANIFEST.replace(",", ";"),
        MANIFEST.replace(",", "\t"),
        MANIFEST.replace(",", " , "),
        MANIFEST.replace("wind", "\uff57ind.", 1),
        MANIFEST.replace("/", "\\"),
        "\ufeff" + MANIFEST.replace("\n", "\r\n"),
        "My recordings, 2026\n\n" + MANIFEST.replace("\n", "\n,,,\n\n"),
        MANIFEST.replace("path,class,split,licence", "Path,KIND,Split,License"),
        MANIFEST.replace("train", "Train").replace("soft_music", '"Soft music"'),
    ],
)
def test_a_manifest_as_people_save_it_reads_the_same(tmp_path, text):
    assert manifest(tmp_path, text) == manifest(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("PK\3\4\0\0", "save it as CSV"),
        ("sound,class\na.wav,wind\n", "no header row"),
        ("path,class\n", "lists no recordings"),
        ("path,class\na.wav\n", "line 2: the class is empty"),
        ("path,class,split\na.wav,wind,\n", "line 2: the split is empty"),
        ("path,class,split\na.wav,wind,trainval\n", "line 2: the split 'trainval'"),
        ("path,class,is_test\na.wav,wind,1\n", "'is_test' seems to hold a split"),
        (MANIFEST + "./w/a.wav,wind,test,\n", "line 5: ./w/a.wav is also on line 2"),
    ],
)
def test_a_faulty_manifest_is_refused_by_line(tmp_path, text, message):
    with pytest.raises(EarsmithError, match=message):
        manifest(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "message"),
    [("nowhere", "check the path"), ("flat", "no class folders"), ("flat/a.wav", "one recording")],
)
def test_what_is_not_a_dataset_is_refused(tmp_path, name, message):
    with pytest.raises(EarsmithError, match=message):
        Dataset.open(touch(tmp_path, "flat/a.wav") / name)


def test_missing_and_empty_classes_are_named(tmp_path):
    data = manifest(tmp_path)
    with pytest.raises(EarsmithError, match="did you mean 'wind'"):
        data.only(["wnd"], "train")
    with pytest.raises(EarsmithError, match="'soft_music' has no recordings in the test split"):
        data.only(["soft_music"], "test")
    with pytest.raises(EarsmithError, match="every recording of 'soft_music' is share-alike"):
        data.only(["soft_music"], "train", share_alike=False)


@pytest.mark.parametrize(
    ("licence", "expected"),
    [
        ("CC-BY-SA-3.0", True),
        ("cc by-nc-sa 4.0", True),
        ("Attribution-ShareAlike", True),
        ("CC-BY-4.0", False),
        ("public domain (NASA sample)", False),
        ("", False),
    ],
)
def test_share_alike_licences_are_recognised(licence, expected):
    assert Recording(Path("a.wav"), licence=licence).share_alike == expected


@pytest.mark.parametrize(("on_disk", "listed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_manifest_finds_a_file_whose_accents_are_stored_the_other_way(tmp_path, on_disk, listed):
    (tmp_path / unicodedata.normalize(on_disk, "café.wav")).touch()
    text = unicodedata.normalize(listed, "path,class\ncafé.wav,babble\n")
    (tmp_path / "manifest.csv").write_text(text, encoding="utf-8")
    (recording,) = Dataset.open(tmp_path).recordings
    assert recording.path.exists()
