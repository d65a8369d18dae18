import pytest

from earsmith import Audiogram
from earsmith.blocks.agc.prescription import Prescription


@pytest.fixture
def saved(tmp_path):
    """Saves text in which a bar stands for the end of a line."""

    def saved(text, name="ears.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.replace("|", "\n").encode(encoding))
        return tmp_path / name

    return saved


@pytest.fixture
def load(saved):
    return lambda text, ear=None, **choice: Audiogram.load(saved(text), ear, **choice)


@pytest.fixture
def from_table(saved):
    return lambda text, *choice: Prescription.from_table(saved(text, "gains.csv"), *choice)
