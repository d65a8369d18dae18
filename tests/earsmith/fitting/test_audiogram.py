import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earsmith.fitting.audiogram import STANDARD_DB_HL, Audiogram
from earsmith.fitting.readers.cells import frequency_hz
from earsmith.fixedpoint.errors import EarsmithError


@pytest.fixture
def load(tmp_path):
    def load(text, ear=None):
        (tmp_path / "ears.csv").write_bytes(text.replace("|", "\n").encode())
        return Audiogram.load("ears.csv", ear, tmp_path)

    return load


@pytest.mark.parametrize("name", STANDARD_DB_HL)
def test_standards_load_in_any_case(name):
    assert Audiogram.load(name.lower(), "left") == Audiogram.load(name)


def test_loss_is_interpolated_on_log_frequency_and_held():
    loss = Audiogram.load("N3").loss_at([0, 100, 1000, np.sqrt(2000 * 3000), 6000, 8000])
    np.testing.assert_allclose(loss, [35, 35, 40, 52.5, 65, 65])


@pytest.mark.parametrize(
    "text",
    [
        *("1500", "1500.0", "1500 Hz", "1.5k", "1,5k", "1.5 kHz", "1,5", "1,500", "1.500"),
        *("1,500 Hz", "1 500", "1'500", "1,500.00", "1.500,00", "1.500 KHZ", "1.50E+03"),
    ],
)
def test_spellings_of_a_frequency(text):
    assert frequency_hz(text) == 1500


LAYOUTS = {
    "down": "Frequency,Right,Left|500,10,20|1000,15,32.5|2000,25,50",
    "across": "Ear,500,1k,2k|R,10,15,25|L,20,32.5,50",
    "empty corner": ",500,1000,2000|AD,10,15,25|AS,20,32.5,50",
    "descending": "Hz,left|2000,50|1000,32.5|500,20",
    "no header": "500,20|1000,32.5|2000,50",
    "no header, across": "500,1000,2000|20,32.5,50",
    "semicolons": "Freq (kHz);Right;Left|0,5;10;20|1;15;32,5|2;25;50",
    "bare kHz": "Ear;0,5;1;2|Left;20;32,5;50",
    "tabs": "\ufeffHz\tLEFT\r|500\t20\r|1,000\t32,5\r|2,000\t50\r|",
    "quoted commas": 'Hz,Left|500,20|"1,000","32,5"|"2,000",50',
    "units": "f,Left (dB HL)|500 Hz,20 dB|1 kHz,32.5dB HL|2 kHz,+50",
    "row of units": "Frequency,Right,Left|Hz,dB HL,dB HL|500,10,20|1000,15,32.5|2000,25,50",
    "titles": "Clinic; room 2|Patient,R. Smith|1234,1950||Hz,L,R|500,20,1|1000,32.5,2|2000,50,3",
    "titles, across": "Patient,R. Smith,1950|,,|Ear,500,1000,2000|Left,20,32.5,50|Signed,A. L.",
    "patient columns": "ID,Name,Ear,500,1000,2000,PTA|1234,R. Smith,L,20,32.5,50,34",
    "gaps": ",,,|,Hz,R,L|,250,5,|,500,10,20|,,,|,750,,-|,1000,,32.5|,2000,25,50|,4000,30,DNT",
    "footer": "Hz,Left,Notes|500,20,|1000,32.5,retested|2000,50,|PTA,34|Printed 2 May,page one",
    "row numbers": ",Hz,Left|0,500,20|1,1000,32.5|2,2000,50",
    "bone and MCL": "Test,500,1000,2000|L AC,20,32.5,50|L BC,5,?,5|MCL left,60,60,70",
    "merged, down": ",Right,,Left,|Hz,AC,BC,AC,BC|500,1,1,20,5|1000,2,2,32.5,5|2000,3,3,50,5",
    "merged, across": "Ear,Test,500,1k,2k|Right,BC,1,2,3|,AC,1,2,3|Left,BC,5,5,5|,AC,20,32.5,50",
    "long": "ear,type,hz,level|R,AC,500,5|L,AC,500,20|L,BC,500,5|L,AC,1k,32.5|L,AC,2k,50",
    "total": "ear tested,hz,dB|L,500,20|L,1000,32.5|L,2000,50|Total,3500,102.5",
    "repeated": "Hz,Left|500,20|1000,32.5|Hz,Left|1000,32.5|2000,50",
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_ear(load, text):
    assert load(text, "left") == Audiogram("ears, left ear", (500, 1000, 2000), (20, 32.5, 50))


def test_the_other_ear_and_the_only_ear(load):
    assert load(LAYOUTS["down"], "right").loss_db_hl == (10, 15, 25)
    assert load("Hz,R,L|500,,1|1000,,2|2000,,3").name == "ears, left ear"


@pytest.mark.parametrize(
    ("mark", "loss"),
    [
        *[(mark, 120) for mark in ("NR", "n.r.", "No response", "↓", ">120")],
        *[(mark, 110) for mark in ("110+", "110NR", "NR 110", "110 (NR)", "110↘", "> 110 dB")],
    ],
)
def test_no_response(load, mark, loss):
    audiogram = load(f"Hz,Left|500,20|1000,30|2000,{mark}")
    assert (audiogram.loss_db_hl, audiogram.no_response) == ((20, 30, loss), (2000,))


def test_discomfort_is_the_lowest_measured_level_in_db_spl(load):
    audiogram = load(",500,1k,2k,4k,8k|R,20,30,,50,60|R UCL,95,>90,100,,|L,1,1,1,1,1", "right")
    assert audiogram.discomfort_db_hl == (95, None, 100, None, None)
    assert audiogram.loss_at(2000) == pytest.approx(40)
    assert audiogram.discomfort_db_spl() == pytest.approx(100 - 1.3)  # below 95 + 4.4
    assert Audiogram.load("N3").discomfort_db_spl() is None


@pytest.mark.parametrize(
    ("text", "ear", "message"),
    [
        (LAYOUTS["down"], None, "both ears; set the ear"),
        (LAYOUTS["descending"], "right", "no values for the right ear"),
        ("Left ear|Hz,dB|500,1|1000,2|2000,3", "right", "no values for the right ear"),
        ("Hz,L|500,20|1000,135|2000,50", None, "line 3: '135' .* outside -10 to 130"),
        (",500,1k,2k||L,-15,0,0", None, "line 3: '-15' at 500 Hz .* outside"),
        ("Hz,L|500,20|1000,30|1k,35|2000,50", None, "line 4: .* contradicts '30' on line 3"),
        ("Hz,L|500,20|1000,30", None, "line 2: too few frequencies"),
        ("Hz,L BC|500,20|1000,30|2000,30", None, "too few .* air-conduction"),
        ("Hz,L,LDL|500,20,90|1000,60,55|2000,70,", None, "line 3: .* below the threshold of 60"),
        ("Hz,L|500,20|1000,3O|2000,50", None, "line 3: '3O' .* not a level"),
        ("Hz,L|500,20|1000,3 0|2000,50", None, "line 3: '3 0' .* not a level"),
        ("Hz,L|500,20|1OOO,30|2000,50|4000,50", None, "line 3: '1OOO' is not a frequency"),
        ("Hz,L|500,20|1000,30|2000,50|40000,50", None, "line 5: '40000' is not a frequency"),
        ("Hz,L|25O,20|500,20|1000,30|2000,50", None, "number for a heading"),
        ("Hz,L|500,20|,25|1000,30|2000,50", None, "line 3: '25' has no frequency"),
        ("Hz,L|500,20|1000,32,5|2000,50", None, "line 3: '5' .* no heading"),
        (",500,1k,2k|L,20,32,5,50", None, "line 2: '50' has no frequency"),
        ("500,20,30|1000,30,40|2000,50,60", "left", "line 1: .* no heading"),
        ("Hz,R,L,UCL|500,1,2,90|1000,1,2,90|2000,1,2,90", "left", "line 2: .* either ear"),
        ("Hz,L (dB SPL)|500,20|1000,30|2000,50", None, "is in dB SPL"),
        ('Hz,L,Notes|500,20,|1000,30,|2000,50,"oops|4000,60,', None, "line 4: not valid CSV"),
        (",500,#REF!,1k,2k|L,1,2,3,4", None, "line 1: '#REF!' is not a frequency"),
        (",Left,|Hz,AC,BC|500,1,1|1k,2,2|2k,3,3", "right", "no values for the right ear"),
        ("", None, "no row or column of frequencies"),
        ("500,20|" * 600, None, "over the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_name_the_file_the_cause_and_the_remedy(load, text, ear, message):
    with pytest.raises(EarsmithError, match=message) as refusal:
        load(text, ear)
    assert "ears.csv" in str(refusal.value)
    assert "; " in str(refusal.value)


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


CELLS = ["", "Hz", "Ear", "L", "R", "UCL", "PTA", "ID", "500", "1k", "2000", "0.25", "20", "NR"]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=6), max_size=6))
def test_any_jumble_is_read_or_refused(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "jumble.csv"
    path.write_text("\n".join(map(",".join, rows)))
    try:
        outcome = Audiogram.load(path).name
    except EarsmithError as error:
        outcome = str(error)
    assert "jumble" in outcome
