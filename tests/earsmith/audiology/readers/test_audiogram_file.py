import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earsmith import Audiogram, EarsmithError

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
    "row numbers, across": ",Ear,500,1000,2000|0,R,1,2,3|1,L,20,32.5,50",
    "total of people": "Name,Ear,500,1k,2k|Ann,R,1,2,3|Ann,L,20,32.5,50|Total,,21,34.5,53",
    "sides of other things": "Handedness,Right|Patient: Smith, R|Hz,Left|500,20|1k,32.5|2k,50|"
    "WRS,92%|No UCL measured",
    "row IDs": "ID,Hz,Left|1,500,20|2,1000,32.5|3,2000,50",
    "row numbers, headed": "No.,Hz,Left|1,500,20|2,1000,32.5|3,2000,50",
    "German": "Frequenz;Hörschwelle re;Luftleitung links;KL li|500;1;20;5|1k;2;32,5;5|2k;3;50;5",
    "French": "Fréquence;OD;Seuil de l'oreille gauche|500;1;20|1000;2;32,5|2000;3;50",
    "Spanish": "Oído,Vía,500,1k,2k|Der.,aérea,1,2,3|Izq.,ósea,5,5,5|Izq.,aérea,20,32.5,50",
    "standard": "Hz,Left (dB HL re ANSI S3.6-2010)|500,20|1000,32.5|2000,50",
    "transducer": "Ear,Transducer,Unit,500,1k,2k|L,TDH-39,dB HL,20,32.5,50|L,B71,dB HL,5,5,5",
    "side last": "Conduction,air|Masking,off|Level/dB,Frequency/Hz,Earside|9,500,right|"
    "20,500,left|32.5,1000,left|50,2000,left",
    "run together": "STIMULUSSIGNALOUTPUT,STIMULUSFREQUENCY,STIMULUSLEVEL|AIRCONDUCTORLEFT,500,20|"
    "BONECONDUCTORLEFT,500,5|AIRCONDUCTORLEFT,1000,32.5|AIRCONDUCTORLEFT,2000,50",
    "sections, across": "Hz,500,1k,2k|Air conduction|R,1,2,3|L,20,32.5,50|Bone conduction|L,5,5,5",
    "sections, down": "Hz,Left|Aided|500,5|1k,5|2k,5|Unaided|500,20|1k,32.5|2k,50",
    "nested sections": "Hz,500,1k,2k|Right ear|AC,1,2,3|BC,1,2,3|Left ear|AC,20,32.5,50|BC,5,5,5",
    "a table for each ear": "Right ear|Hz,dB|250,1|500,2|750,3|Left ear|Hz,dB|500,20|1k,32.5|2k,50",
    "two rows of frequencies": "Right,250,500,750|AC,1,2,3|Left,500,1000,2000|AC,20,32.5,50",
    "side by side": "Hz,Right,,Hz,Left|500,1,,500,20|1000,2,,1000,32.5|2000,3,,2000,50",
    "ears over frequencies": ",Right,,,Left,,|,500,1k,2k,500,1k,2k|AC,1,2,3,20,32.5,50",
    "joined": "ID,Age,R500,R1000,R2000,L_500,L_1k,L 2000 Hz|7,61,1,2,3,20,32.5,50",
    "unfilled rows": ",500,1k,2k|Right,,,|Right UCL,,,|Left,20,32.5,50|Left BC,,,|Left UCL,,,",
    "unfilled section": "Hz,Left|500,20|1k,32.5|2k,50|Bone conduction|500,|1k,|2k,",
    "masked column": "Hz,Left,Left masked|500,20,|1000,25,32.5|2000,30,50",
    "with masking": "Hz,L AC,L AC with masking,L masking|500,20,,|1k,25,32.5,60|2k,30,50,70",
    "masked stars": "Hz,Left|500,20|1000,32.5*|2000,50 *|* masked",
    "masked rows": "Ear,Hz,dB,Masked|L,500,20,0|L,1k,25,0|L,1k,32.5,1|L,2k,50,0",
    "aided rows": "Ear,Aided,500,1k,2k|L,yes,5,5,5|L,no,20,32.5,50",
    "both units": "Hz,Left dB HL,Left dB SPL|500,20,25|1000,32.5,35|2000,50,49",
    "denials": "Aided: no|Bone conduction,not tested|Hz,L|500,20|1k,32.5|2k,50|UCL not measured",
    "findings": "SRT: 35 dB|MCL,65|Masking,on|Hz,Left|500,20|1k,32.5|2k,50|Age,67",
    "legend": "Hz,R AC,L AC|500,1,20|1k,2,32.5|2k,3,50|O = right, X = left|BC = bone conduction",
    "names like our words": "Speech and Hearing Centre|Name: Anna Rechts|Tester,Dr Bone|"
    "Hz,Left|500,20|1000,32.5|2000,50",
    "other findings": "Hearing Aid Clinic|Denver, CO 80202|Room noise: 30 dB(A)|Tympanometry: A|"
    "Hz,L|500,20|1k,32.5|2k,50|Tympanogram,A|Recommendation: aided trial",
    "the whole test": "Air and bone conduction|Hz,L|500,20|1k,32.5|2k,50",
    "a key": "Key: O right AC; X left AC; > left BC|Hz,R,L|500,1,20|1k,2,32.5|2k,3,50",
    "keys over answers": "Name,Ear,Aided|Ann,Left,No|Hz,dB|500,20|1k,32.5|2k,50",
    "symbols": "Hz,Right (O),Left (blue)|500,1,20|1k,2,32.5|2k,3,50",
    "fused": "Hz,RAC,ACL|500,1,20|1k,2,32.5 (m)|2k,3,50M",
    "retest": "Hz,leftEarSensitivity,Left retest (warble)|500,20,|1k,32.5,32.5|2k,50,",
    "A and B": "Ear,Conduction,500,1k,2k|L,B,5,5,5|L,A,20,32.5,50",
    "ears as an index": "Unnamed: 0,500,1k,2k|R,1,2,3|L,20,32.5,50",
    "a name in the corner": "Patient: Ann,500,1k,2k|Right,1,2,3|Left,20,32.5,50",
    "titled side by side": "Right ear,,,Left ear,|Hz,dB,,Hz,dB|500,1,,500,20|1k,2,,1k,32.5|"
    "2k,3,,2k,50",
    "sidebar": "Hz,dB,,Patient,Ann|500,20,,Age,67|1k,32.5,,Ear,Left|2k,50",
    "flags of bone": "Hz,L,L BC,BC masked,BC NR,Bone tested|500,20,5,0,no,x|1k,32.5,5,1,no,x|"
    "2k,50,5,1,yes,",
    "a flag for each ear": "Hz,Right,NR,Left,NR|500,1,no,20,no|1k,2,no,32.5,no|2k,3,yes,50,no",
    "remarks on ears": "Hz,R,L,Better ear,Tinnitus|500,1,20,R,no|1k,2,32.5,R,yes|2k,60,50,L,no",
    "a remark between rows": ",500,1k,2k|R,1,2,3|Good cooperation|L,20,32.5,50|Masking,,,",
    "keys in a line": "Test,L,Aided,no|Hz,500,1k,2k|AC,20,32.5,50",
    "masked before bone": "Hz,L,L masked,L BC|500,20,,5|1k,25,32.5,5|2k,50,,5",
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_every_layout_gives_the_same_ear(load, text):
    assert load(text, "left") == Audiogram(
        "left ear", (500, 1000, 2000), (20, 32.5, 50), ear="left"
    )


def test_the_other_ear_and_the_only_ear(load):
    assert load(LAYOUTS["down"], "right").loss_db_hl == (10, 15, 25)
    assert load("Hz,R,L|500,,1|1000,,2|2000,,3").name == "left ear"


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
        (LAYOUTS["descending"], "right", "no air-conduction thresholds for the right ear"),
        (
            "Left ear|Hz,dB|500,1|1000,2|2000,3",
            "right",
            "no air-conduction thresholds for the right ear",
        ),
        ("Hz,L|500,20|1000,135|2000,50", None, "line 3: '135' .* outside -20 to 130"),
        (",500,1k,2k||L,-25,0,0", None, "line 3: '-25' at 500 Hz .* outside"),
        ("Hz,L|500,20|1000,30|1k,35|2000,50", None, "line 4: .* contradicts '30' .line 3"),
        ("Hz,L|500,20|1000,30", None, "line 2: too few frequencies"),
        ("Hz,L BC|500,20|1000,30|2000,30", None, "too few .* air-conduction"),
        ("Hz,L,LDL|500,20,90|1000,60,55|2000,70,", None, "line 3: .* below the threshold of 60"),
        ("Hz,L|500,20|1000,3O|2000,50", None, "line 3: '3O' .* not a level"),
        ("Hz,L|500,20|1000,3 0|2000,50", None, "line 3: '3 0' .* not a level"),
        ("Hz,L|500,20|1OOO,30|2000,50|4000,50", None, "line 3: .* '1OOO L' has no frequency"),
        ("Hz,L|500,20|1000,30|2000,50|40000,50", None, "line 5: .* '40000 L' has no frequency"),
        ("Hz,L|25O,20|500,20|1000,30|2000,50", None, "'25O L' has no frequency"),
        ("Hz,L|500,20|,25|1000,30|2000,50", None, "line 3: '25' .* has no frequency"),
        ("Hz,L|500,20|1000,32,5|2000,50", None, "line 3: '5' .* no heading"),
        (",500,1k,2k|L,20,32,5,50", None, "line 2: '50' .* has no frequency"),
        ("500,20,30|1000,30,40|2000,50,60", "left", "line 1: .* no heading"),
        ("Hz,R,L,UCL|500,1,2,90|1000,1,2,90|2000,1,2,90", "left", "line 2: .* either ear"),
        ("Hz,L (dB SPL)|500,20|1000,30|2000,50", None, "is in dB SPL"),
        ('Hz,L,Notes|500,20,|1000,30,|2000,50,"oops|4000,60,', None, "line 4: not valid CSV"),
        (",500,#REF!,1k,2k|L,1,2,3,4", None, "'L #REF!' has a heading that is not known"),
        (
            ",Left,|Hz,AC,BC|500,1,1|1k,2,2|2k,3,3",
            "right",
            "no air-conduction thresholds for the right ear",
        ),
        ("Hz,Left,Loudness|500,20,90|1k,30,90|2k,50,90", None, "'Loudness' has a heading that is"),
        ("Hz,Left TEN|500,20|1k,30|2k,50", None, "'Left TEN' has a heading that is not known"),
        ("Hz,Sinistro|500,20|1k,30|2k,50", "right", "'Sinistro' has a heading that is not known"),
        ("Ear,500,1k,2k|1,20,30,50", "left", "under '1' has a heading that is not known"),
        ("Freq,Loudness|Hz,dB|500,20|1k,30|2k,50", None, "'Loudness dB' has a heading that is"),
        ("Hz,R,Hz,L|500,1,1k,20|1k,2,2k,30|2k,3,4k,50", "left", "second column has other freq"),
        ("Left ear|Hz,Right|500,20|1k,30|2k,50", None, "line 1: 'Left ear' names another ear"),
        ("Hz,Right|500,20|1k,30|2k,50|Side: left", None, "line 5: .* names another ear"),
        ("Right and left|Hz,dB|500,20|1k,30|2k,50", "left", "either ear"),
        ("UCL,85|Hz,R,L|500,20,20|1k,30,30|2k,50,50", "left", "line 1: '85' .* either ear"),
        ("UCL about 85 or so|Hz,L|500,20|1k,30|2k,50", None, "line 1: .* may give a discomfort"),
        ("Hz,L|500,20|1k,30|2k,50|UCL was 85 or so", None, "line 5: .* may give a discomfort"),
        ("Hz,Left,Destro UCL|500,20,90|1k,30,90|2k,50,90", None, "'Destro UCL' has a heading"),
        (",500,1k,2k|L,9,9,9|Bone|L,5,5,5|Fastidio|L,90,90,90", None, "line 5: .* section's name"),
        (",500,1k,2k|AC,9,9,9|Left ear|UCL,90,90,90", None, "line 3: .* values of no named ear"),
        ("Ann Example_OD_2021|Hz,dB|500,20|1k,30|2k,50", "left", "thresholds for the left ear"),
        ("Hearing aids: yes|Hz,L|500,20|1k,30|2k,50", None, "the rest is aided levels"),
        (",500,1k,2k|L,20,30,50|Aided,no,yes,no", None, "line 3: .* another kind"),
        ("R ear|Hz,dB|500,20|1k,30|2k,50", "left", "thresholds for the left ear"),
        ("Hz,AC,BC,Masked|500,40,5,9|1k,40,5,9|2k,40,5,9", None, "line 2: .* may be by bone"),
        ("Transducer: Qwyx|Hz,L|500,20|1k,30|2k,50", None, "line 1: .* is not known"),
        ("Ear: sinistro|Hz,dB|500,20|1k,30|2k,50", "right", "line 1: .* is not known"),
        ("Vancouver, BC|Hz,L|500,20|1k,30|2k,50", None, "line 1: 'Vancouver, BC'"),
        ("Right ear not tested|Hz,dB|500,20|1k,30|2k,50", "right", "for the right ear"),
        ("Hz,dB,HA|500,20,yes|1k,30,yes|2k,50,yes", None, "the rest is aided"),
        ("Hz,R,L aided|500,2,2|1k,3,3|2k,5,5|All tests aided", "right", "line 5: .* another kind"),
        ("Hz,L|500,20|1k,30*|2k,50|* bone conduction", None, "line 5: .* another kind"),
        ("Hz,Threshold,Left|500,20,|1k,30,|2k,50,", "left", "'Threshold' could be of either"),
        (",,R,,,L,|Hz,BC,AC,UCL,BC,AC,UCL|500,1,2,90,1,2,90|1k,1,2,90,1,2,90", "left", "either"),
        ("Hz;OD|500;-5|1k;-15|2k;-20", None, "as negative numbers"),
        ("Ann Lee|,500,1k,2k|R,1,2,3|Bo Day|,500,1k,2k|L,1,2,3", "left", "line 4: 'Bo Day'"),
        ("L (second try)|Hz,dB|500,20|1k,30|2k,50", "right", "for the right ear"),
        ("Index,500,1k,2k|L,1,2,3|Destro,1,2,3|Destro,1,2,3", "left", "'Destro' has a heading"),
        ("", None, "no row or column of frequencies"),
        ("500,20|" * 100_001, None, "over the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_name_the_file_the_cause_and_the_remedy(load, text, ear, message):
    with pytest.raises(EarsmithError, match=message) as refusal:
        load(text, ear)
    assert "ears.csv" in str(refusal.value)
    assert "; " in str(refusal.value)


PLAIN = "Hz,dB|500,60|1000,70|2000,80"
PLACES = {
    "title": "{}|" + PLAIN,
    "title, keyed": "Patient,0042|Test,{}|" + PLAIN,
    "title, in words": "Results of Ann Example - {}|" + PLAIN,
    "section": "Hz,dB|{}|500,60|1000,70|2000,80",
    "corner": "{},dB|500,60|1000,70|2000,80",
    "corner, across": "{},500,1000,2000|dB,60,70,80",
    "empty corner, across": "{},500,1000,2000|,60,70,80",
    "upper heading": ",{}|" + PLAIN,
    "heading": "Hz,{}|500,60|1000,70|2000,80",
    "side column": "Hz,dB,Type|500,60,{0}|1000,70,{0}|2000,80,{0}",
    "side column, merged": "Type,Hz,dB|{},500,60|,1000,70|,2000,80",
    "side cell": "Hz,dB,|500,60,|1000,70,{}|2000,80,",
    "note": "Hz,dB,Notes|500,60,{}|1000,70,|2000,80,",
    "footer": PLAIN + "|{}",
    "footer, across": "Hz,500,1000,2000|dB,60,70,80|{}",
}


@pytest.mark.parametrize("layout", PLACES.values(), ids=PLACES)
@pytest.mark.parametrize("words", ["Left", "L", "left ear", "linkes Ohr", "l'oreille gauche", "OI"])
def test_an_ear_counts_wherever_it_is_named(load, layout, words):
    assert load(layout.format(words)).ear == "left"
    with pytest.raises(EarsmithError, match="no air-conduction thresholds for the right ear"):
        load(layout.format(words), "right")


@pytest.mark.parametrize("layout", PLACES.values(), ids=PLACES)
def test_other_kinds_of_level_are_never_thresholds(load, layout):
    for words in [
        *("UCL", "U.C.L.", "Uncomfortable loudness levels", "Unbehaglichkeitsschwelle", "MCL"),
        *("Seuil d'inconfort", "Umbral de molestia", "Bone conduction", "BC", "Knochenleitung"),
        *("Vía ósea", "Aided thresholds", "with hearing aids", "Sound field", "dB SPL", "dB SL"),
        *("U-Schwelle", "Seuil de douleur", "Vibrateur", "Mit Hörgeräten", "mit HG", "dB(A)"),
        *("Avec aides auditives", "With both hearing aids", "Altavoz", "Loudness limits"),
    ]:
        with pytest.raises(EarsmithError, match=r"too few|in dB SPL|another kind"):
            load(layout.format(words))


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"Hz,Right,{heading}|500,20,|1000,30,85|2000,50,"
            for heading in ("U.C.L.", "Right UCL (mean)", "R UCL (see note)", "LDLs", "US rechts")
        ),
        "Patient,0042|UCL,85|Hz,Right|500,20|1000,30|2000,50",
        "Side: right; UCL: 85 dB HL|Hz,dB|500,20|1000,30|2000,50",
        "Hz,Right,Left|500,20,1|1000,30,2|2000,50,3|UCL,85,70",
        "Ear,500,1000,2000|Right,20,30,50|UCL,85",
        "Ear,500,1000,2000,SRT,MCL,UCL|Right,20,30,50,35,65,85",
        "UCL,Ear,500,1000,2000|85,Right,20,30,50",
        "Hz,Right,Notes|500,20,|1000,30,UCL 85|2000,50,",
        "Hz,500,1k,2k|Right,20,30,50|Bone|Right,5,5,5|Uncomfortable levels|Right,,85,",
        "Hz,Right,Right UCL|500,20,|1000,30,85|2000,50,|Total,100,285",
        "Name,Ear,Type,500,1k,2k|Ann,R,AC,20,30,50|Ann,R,UCL,,85,|Total,,,20,115,50",
        "Thresholds and UCL|Hz,Right,Right UCL|500,20,|1000,30,85|2000,50,",
        "Hz,Right,Right UCL target|500,20,|1000,30,85|2000,50,",
        "Hz,Right,Unbehaglichkeitsgrenze rechts|500,20,|1000,30,85|2000,50,",
        "Hz,Right,UCL,Left,UCL|500,20,,1,|1000,30,85,2,70|2000,50,,3,",
        "Hz,Right,Right UCL,UCL not tested|500,20,,yes|1000,30,85,no|2000,50,,yes",
        "Hz,Right,Left|500,20,1|1000,30,2|2000,50,3|UCL right 85 left NT",
        "Hz,Right|500,20|1000,30|2000,50|Speech audiometry|Ear,SRT,UCL|Right,35,85|Left,9,70",
        "Ear,SRT,UCL|Right,35,85|Left,9,70|,500,1k,2k|Right,20,30,50|Left,1,2,3",
    ],
)
def test_a_discomfort_level_counts_wherever_it_stands(load, text):
    audiogram = load(text, "right")
    assert (audiogram.loss_db_hl, audiogram.discomfort_db_hl) == ((20, 30, 50), (None, 85, None))


def test_an_ear_that_the_file_does_not_name_is_said_to_be_assumed(load):
    assert load(PLAIN).ear is None
    assert "Ear: taken to be the left; the file names none" in load(PLAIN, "left").lines()


def test_flags_mark_their_own_row_and_ear(load):
    text = "Hz,R,L,Left no response,Masked|500,1,-15,false,no|1k,2,30,false,yes|2k,3,90,true,no"
    left, right = load(text, "left"), load(text, "right")
    assert (left.loss_db_hl, left.no_response, left.masked) == ((-15, 30, 90), (2000,), (1000,))
    assert (right.no_response, right.masked) == ((), (1000,))


@pytest.mark.parametrize(
    "title",
    [
        "Unbehaglichkeitsgrenze",
        "Knochenhörer",
        "Hearing aid: worn",
        "Transducer: speaker",
        "Reflex thresholds 2",
        "Air conduction not tested. Bone by Dr Day",
    ],
)
def test_a_title_of_another_kind_is_quoted(load, title):
    with pytest.raises(EarsmithError, match=f"line 1: '{title}'"):
        load(f"{title}|{PLAIN}")


def test_a_footnote_says_what_a_star_means(load):
    audiogram = load("Hz,L|500,20|1k,30|2k,110*|* no response")
    assert (audiogram.no_response, audiogram.masked) == ((2000,), ())


CELLS = ["", "Hz", "Ear", "L", "R", "UCL", "PTA", "ID", "500", "1k", "2000", "0.25", "20", "NR"]


@settings(max_examples=200, deadline=None)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=6), max_size=6))
def test_no_jumble_crashes(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "jumble.csv"
    path.write_text("\n".join(map(",".join, rows)))
    try:
        outcome = Audiogram.load(path).name
    except EarsmithError as error:
        outcome = str(error)
    assert outcome in ("audiogram", "left ear", "right ear") or "jumble.csv" in outcome
