"""The names that people give to the parts of a data set: train, validation and test."""

import re
from collections.abc import Collection

TRAIN, TEST = "train", "test"
_VALIDATION, _EVALUATION = "validation", "evaluation"
_ROLES = {
    **dict.fromkeys(("train", "training", "trn"), TRAIN),
    **dict.fromkeys(("test", "tests", "testing", "tst"), TEST),
    **dict.fromkeys(("val", "valid", "validate", "validation"), _VALIDATION),
    **dict.fromkeys(("dev", "devel", "development"), _VALIDATION),
    **dict.fromkeys(("eval", "evaluate", "evaluation", "holdout", "heldout"), _EVALUATION),
}
# What may stand beside such a word, as in "test_set" and "train-clean-100".
_FILLER = "(?:(?:data|sub)?set|split|data|audio|wav|file|clip|sample|recording|clean|other)s?"


def role(name: str) -> str:
    """What a plain name such as "training" or "dev_set" is for, or "" if it names no split."""
    words = [word for word in _words(name) if not re.fullmatch(_FILLER, word)]
    return _ROLES.get(words[0], "") if len(words) == 1 else ""


def roles_among(siblings: Collection[str]) -> dict[str, str]:
    """Those that name splits. Side by side, "train_london" and "test_paris" do so too."""
    sure = {name: role(name) for name in siblings if role(name)}
    hinted = {}
    for name in siblings:
        found = {_ROLES[word] for word in _words(name) if word in _ROLES}
        if len(found) == 1 and found.isdisjoint(sure.values()):
            (hinted[name],) = found
    return sure | hinted if len({*sure.values(), *hinted.values()}) > 1 else sure


def split_name(name: str, its_role: str) -> str:
    """There is one split to train on and one to test on. Any other keeps its name."""
    return its_role if its_role in (TRAIN, TEST) else name


def standing_in_for_test(splits: Collection[str]) -> set[str]:
    """Beside a test split, "eval" is for validation. Without one, it is the test split."""
    return set() if TEST in splits else {name for name in splits if role(name) == _EVALUATION}


def meant_by(name: str, splits: Collection[str]) -> set[str]:
    """The split of this name, or else those that go by another word for it."""
    if name in splits or name not in _ROLES:
        return {name}
    alike = {split for split in splits if role(split) == role(name)}
    return alike or {TEST if role(name) == _EVALUATION else name}


def _words(name: str) -> list[str]:
    """Without numbers, and with "trainset" as two words."""
    name = re.sub(r"(hold|held)_out", r"\1out", name)
    name = re.sub(rf"^({'|'.join(_ROLES)})(?={_FILLER})", r"\1_", name)
    return re.findall(r"[^\W\d_]+", name)
