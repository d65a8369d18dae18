"""The reference values come from running pyclarity 0.9.0, unless a test works them out."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from earsmith.audiology.acoustics import threshold_db_spl
from earsmith.audiology.audiogram import STANDARD_DB_HL, Audiogram
from earsmith.blocks.agc.prescription import prescribe, speech_level_db_spl
from earsmith.blocks.agc.rules import RULES, cambridge_linear
from earsmith.fixedpoint.errors import EarsmithError

HZ = np.array([250, 500, 1000, 2000, 4000, 6000])
EDGES_HZ = np.array([177, 354, 707, 1414, 2828, 4899, 8000])
SPEECH_DB_SPL = np.array([59.66, 61.39, 54.71, 49.75, 44.70, 42.48])


def flat(loss):
    return Audiogram("flat", (250, 1000, 6000), (loss,) * 3)


def test_speech_spectrum_and_threshold():
    assert_allclose(speech_level_db_spl(EDGES_HZ[:-1], EDGES_HZ[1:], 65), SPEECH_DB_SPL, atol=0.005)
    assert_allclose(speech_level_db_spl(0, 20000, [50, 80]), [50, 80], atol=0.1)
    assert_allclose(threshold_db_spl(HZ), [11.4, 4.4, 2.4, -1.3, -5.4, 4.27], atol=0.005)


@pytest.mark.parametrize(
    ("name", "gains"),
    [
        ("N3", [0.10, 9.10, 19.65, 20.75, 22.85, 24.40]),
        ("S2", [0, 3.20, 13.75, 21.05, 32.45, 32.45]),
        ("N5", [17.37, 27.92, 38.47, 38.02, 37.02, 37.02]),
    ],
)
def test_nal(name, gains):
    assert_allclose(prescribe(Audiogram.load(name), "nal-rp").gain_db(HZ, 65), gains, atol=0.005)


@pytest.mark.parametrize(
    ("loss", "added"),
    [(94, [0] * 6), (95, [4, 3, 0, -2, -2, -2]), (107.5, [9.5, 6, 0, -5.5, -5.5, -5.5])],
)
def test_nal_corrects_for_a_profound_loss(loss, added):
    plain = 9 + 0.116 * (3 * loss - 180) + 0.31 * loss + np.array([-17, -8, 1, -1, -2, -2])
    assert_allclose(prescribe(flat(loss), "nal-rp").gain_db(HZ, 65) - plain, added, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "linear", "ratios", "at_50"),
    [
        (
            "N3",
            [6.8, 8.8, 19.2, 25.0, 28.8, 32.2],
            [1.89, 1.23, 1.21, 1.46, 2.01, 2.92],
            [11.36, 10.96, 20.00, 24.92, 26.14, 34.84],
        ),
        (
            "S2",
            [0, 1.6, 12.0, 27.4, 45.6, 46.6],
            [1.34, 1, 1, 1.62, 2.92, 2.92],
            [2.48, 1.01, 10.69, 27.31, 50, 50],
        ),
    ],
)
def test_camfit(name, linear, ratios, at_50):
    audiogram = Audiogram.load(name)
    gain_db = prescribe(audiogram, "camfit").gain_db
    assert_allclose(cambridge_linear(audiogram, HZ), linear, atol=0.005)
    assert_allclose(1 / (1 + gain_db(HZ, 28) - gain_db(HZ, 27)), ratios, atol=0.005)
    assert_allclose(gain_db(HZ, 65 + 50 - SPEECH_DB_SPL), at_50, atol=0.01)


@pytest.mark.parametrize(
    ("loss", "gains"), [(15, [0, 0, 0]), (50, [30, 18, 2.51]), (80, [50, 41, 17.49])]
)
def test_fig6_follows_its_three_formulas(loss, gains):
    assert_allclose(prescribe(flat(loss), "fig6").gain_db(1000, [40, 65, 95]), gains, atol=0.005)


def test_half_gain_is_half_the_loss_at_every_level():
    assert_allclose(prescribe(flat(50), "half-gain").gain_db(1000, [0, 65, 130]), [25, 25, 25])


@pytest.mark.parametrize("rule", RULES)
def test_gain_is_continuous_and_not_negative_and_the_output_never_falls(rule):
    levels = np.arange(0, 130.1, 0.5)[:, None]
    for audiogram in [flat(-10), flat(130), *map(Audiogram.load, STANDARD_DB_HL)]:
        gains = prescribe(audiogram, rule).gain_db(np.linspace(0, 8000, 65), levels)
        assert gains.shape == (len(levels), 65)
        assert gains.min() >= 0
        assert np.abs(np.diff(gains, axis=0)).max() <= 0.5 + 1e-9


def test_rule_names():
    names = [prescribe(flat(50), rule).name for rule in ("HalfGain", "NAL_RP", "FIG-6", "Camfit")]
    assert names == list(RULES)
    with pytest.raises(EarsmithError, match="did you mean 'camfit'"):
        prescribe(flat(50), "camfti")
    with pytest.raises(EarsmithError, match="gain table"):
        prescribe(flat(50), "NAL-NL2")


def test_importing_loads_no_heavy_library():
    script = (
        "import sys, earsmith.blocks.agc.prescription; "
        "assert not {'scipy', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
