import numpy as np
import pytest

from earsmith.audiology.audiogram import STANDARD_DB_HL, Audiogram
from earsmith.fixedpoint.errors import EarsmithError


@pytest.mark.parametrize("name", STANDARD_DB_HL)
def test_standards_load_in_any_case(name):
    assert Audiogram.load(name.lower(), "left") == Audiogram.load(name)


def test_loss_is_interpolated_on_log_frequency_and_held():
    loss = Audiogram.load("N3").loss_at([0, 100, 1000, np.sqrt(2000 * 3000), 6000, 8000])
    np.testing.assert_allclose(loss, [35, 35, 40, 52.5, 65, 65])


def test_unknown_names_are_refused():
    with pytest.raises(EarsmithError, match="N1, N2"):
        Audiogram.load("N8")
    with pytest.raises(EarsmithError, match="left or right"):
        Audiogram.load("N3", "both")


@pytest.mark.parametrize(
    "fields",
    [
        ((500, 1000, 2000), (1, 2)),
        ((500, 2000, 1000), (1, 2, 3)),
        ((500, 1000, 2000), (1, 2, float("nan"))),
        ((500, 1000, 2000), (1, 2, 50), (None, None, 40)),
    ],
)
def test_an_impossible_audiogram_cannot_be_made(fields):
    with pytest.raises(EarsmithError, match="impossible"):
        Audiogram("mine", *fields)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({500: 20, 1000: "30", 2000: 40}, "give losses from -20 to 130"),
        ({500: 20, 1000: None, 2000: 40}, "give losses from -20 to 130"),
        ({500: 20, 1: 30, 2: 40}, "in Hz or in kHz"),
        ({}, "at least 3"),
        ([20, 30, 40], "a list is no audiogram"),
        (Audiogram("mine", (500, 1000, 2000), (1, 2, 3), ear="right"), "is of the right ear"),
    ],
)
def test_bad_losses_from_python_are_refused(given, message):
    with pytest.raises(EarsmithError, match=message):
        Audiogram.load(given, "left")
