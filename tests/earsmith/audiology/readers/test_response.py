import re

import numpy as np
import openpyxl
import pytest

import earsmith
from earsmith.audiology.readers.response import read_response
from support.transducers import RECEIVERS

CURVE = {20: 91.5, 63: 97, 500: 103, 1000: 103.2, 2512: 112, 20000: 61}


def rows(form, curve=CURVE):
    return "|".join(form.format(hz=hz, khz=hz / 1000, db=db) for hz, db in curve.items())


@pytest.mark.parametrize(
    "text",
    [
        rows("{hz},{db}"),
        "x,y|" + rows("{hz},{db}", dict(reversed(CURVE.items()))),
        "Frequency response|Model,ED-1|Freq (Hz),SPL (dB),Phase (deg)|" + rows("{hz},{db},170"),
        "Hz,Min,Typ,Max|" + rows("{hz},1,{db},120") + "|Measured at,0.1 V",
        "Frequency\tTypical\tImpedance\tMax|Hz\tdB\tOhm\tdB|" + rows("{hz}\t{db}\t400\t120"),
        "Frequency (kHz),Sensitivity (dBV/Pa)|" + rows("{khz:.3f},{db}"),
        "Frequenz;Pegel|" + rows("{hz};{db}").replace(".", ","),
        "Hz,dB|" + rows('"{hz:,}",{db}'),
        "Hz,Frequency response,Note|" + rows("{khz}k,{db} dB SPL,fine"),
        ",dB,Hz|" + rows("7,{db},{hz}"),
        "Hz,dB|10,|" + rows("{hz},{db}") + "|25000,n/a",
        "Receiver|Hz," + rows("{hz}").replace("|", ",") + "|dB," + rows("{db}").replace("|", ","),
    ],
)
def test_a_table_as_it_may_be_saved(saved, text):
    assert read_response(saved(text)) == CURVE


def test_an_export_that_starts_at_0_hz(saved):
    design = {"audio": {"receiver_response": str(saved("Hz,dB|0,-60|500,-3|1000,-1|1500,2"))}}
    assert earsmith.Design.load(design).transducers.receiver.at([0, 500]).tolist() == [-59, -2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Hz,2 cc,IEC 711|" + rows("{hz},{db},99"), "2 curves ('2 cc', 'IEC 711')"),
        ("Hz,Typ 2 cc,Typ 711|" + rows("{hz},{db},99"), "2 curves ('Typ 2 cc', 'Typ 711')"),
        (rows("{hz},{db},170"), "one without a heading"),
        ("Hz,Typ|" + rows("{hz},103,5"), "one without a heading"),
        ("Hz,Min,Hz,Typ|" + rows("{hz},1,{hz},2"), "2 columns of frequencies"),
        ("Hz,dB|" + rows("{hz},{db}") + "|Hz,dB|" + rows("{hz},9"), "line 8: 'dB' under 'dB'"),
        ("Hz,dB|500,1|1000,2|1000,3|2000,4", "line 4: '3' at 1000 Hz under 'dB' contradicts '2'"),
        ("Hz,dB|500,1|1OOO,2|1500,3|2000,4", "line 3: '2' under 'dB' has no frequency"),
        ("Hz,dB|500,l|1000,2|1500,3|2000,4", "line 2: 'l' at 500 Hz under 'dB' is no level"),
        ("Hz,Sensitivity (mV/Pa)|" + rows("{hz},12.6"), "no column of decibels"),
        ("", "no column of decibels"),
        ("Hz,dB|100,0|200,0|800,1", "runs from 100 to 800 Hz; extend it to 1000 Hz"),
        ("Hz,dB|2000,0|4000,0|8000,1", "runs from 2000 to 8000 Hz"),
        ("Hz,dB|500,103|1000,103|2500,11.2|4000,99", "11.2 at 2500 Hz is no transducer's"),
        ("Hz,dB|500,3|1000,3|9000,112", "112 at 9000 Hz is no transducer's"),
        ("Hz,R|500,400|1000,410|2000,420", "400 at 500 Hz is no transducer's"),
    ],
)
def test_a_fault_is_named(saved, text, message):
    design = {"audio": {"receiver_response": str(saved(text))}, "agc": {"audiogram": "N3"}}
    with pytest.raises(earsmith.EarsmithError, match=re.escape(message)) as refusal:
        earsmith.Design.load(design).firmware()
    assert "ears.csv" in str(refusal.value)


def test_a_workbook_beside_the_design_is_one_of_its_files_and_equals_the_inline_table(tmp_path):
    table, book = RECEIVERS["armature"], openpyxl.Workbook()
    book.active.append(["Receiver 7, driven at 0.1 V"])
    sheet = book.create_sheet("Response")
    for row in [("Frequency", "dB SPL", "Phase"), *((hz, db, -90) for hz, db in table.items())]:
        sheet.append(row)
    book.save(tmp_path / "receiver.xlsx")
    text = '[audio]\nreceiver_response = "receiver.xlsx"\n[agc]\naudiogram = "N3"'
    (tmp_path / "earsmith.toml").write_text(text)
    inline = {"audio": {"receiver_response": table}, "agc": {"audiogram": "N3"}}
    result = earsmith.fit(design=tmp_path)
    assert np.array_equal(result.image, earsmith.fit(design=inline).image)
    with pytest.raises(earsmith.EarsmithError, match=r"receiver\.xlsx"):
        result.save(tmp_path / "receiver.xlsx")
