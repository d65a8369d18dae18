import json

import pytest

from earsmith import EarsmithError, SceneModel


def written(folder, name, without=None, **changes):
    data = SceneModel.load(name).model_dump(exclude={without}) | changes
    (folder / "model.json").write_text(json.dumps(data))
    return folder / "model.json"


def test_a_file_without_a_kind_is_told_the_kinds(tmp_path):
    with pytest.raises(EarsmithError, match=r'no "kind"; add one of: .*hmm'):
        SceneModel.load(written(tmp_path, "hmm", without="kind"))


@pytest.mark.parametrize(("name", "settle_s"), [("default", 1), ("hmm", 0.5), ("mlp", 2.4)])
def test_each_kind_has_its_own_time_to_settle_and_the_same_limits(tmp_path, name, settle_s):
    assert SceneModel.load(written(tmp_path, name, without="settle_s")).settle_s == settle_s
    with pytest.raises(EarsmithError, match="settle_s"):
        SceneModel.load(written(tmp_path, name, settle_s=61))
    with pytest.raises(EarsmithError, match="no scene could take over"):
        SceneModel.load(written(tmp_path, name, switch_probability=0.25, margin_bits=2))
