import re

import pytest
from numpy.testing import assert_allclose

from earsmith import EarsmithError

ROWS = "500,45,58,70|1000,50,60,73|2000,58,68,80"


@pytest.mark.parametrize(
    "text",
    [
        "Hz,5.0E+01,65.0,80|500,10,10,13|1000,20,15,12|2000,30,22.5,7.5",
        "Targets, 2 May||Input;0,5k;1k;2k|80 dB SPL;13;12;7,5|65 dB SPL;10;15;22,5|50;10;20;30",
        "f\tG50\tG65\tG80\tNotes|500\t10 dB\t10\t13\tok|750\t\t\t|1k\t20\t15\t12|2k\t30\t22.5\t7.5",
        "NAL-NL2 targets for 50, 65 and 80 dB SPL|Hz,NL2 soft (50),REIG 65 dB SPL,G_80,MPO|"
        "500,10,10,13,99|1000,20,15,12,99|2000,30,22.5,7.5,99",
        "Gain by input level (dB SPL)|MPO,110|"
        "Level (dB SPL),500,1k,2k|50,10,20,30|65,10,15,22.5|80,13,12,7.5",
        "Frequenz;Verstärkung;;|;50;65;80|500;10;10;13|1000;20;15;12|2000;30;22,5;7,5",
        "Hz,Input level,Gain|500,50,10|1k,50,20|2k,50,30|500,65,10|1k,65,15|2k,65,22.5|"
        "500,80,13|1k,80,12|2k,80,7.5",
        "Hz,50 dB soft,65 dB average,80 dB loud,CR|500,10,10,13,1|1k,20,15,12,2|2k,30,22.5,7.5,3",
        "Both ears|Hz,G50,G65,G80,REAR 65|500,10,10,13,70|1k,20,15,12,70|2k,30,22.5,7.5,70",
    ],
)
def test_a_table_is_held_below_50_and_compresses_on_above_80(from_table, text):
    gains = from_table(text).gain_db([500, 1000, 2000], [[0], [50], [57.5], [65], [80], [95]])
    expected = [[10, 20, 30]] * 2 + [
        [10, 17.5, 26.25],
        [10, 15, 22.5],
        [13, 12, 7.5],
        [13, 9, -7.5],
    ]
    assert_allclose(gains, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Hz,50,65|500,9,9|1000,9,9|2000,9,9", "for 80 dB SPL at too few"),
        ("Hz,55,65,80|500,9,9,9|1000,9,9,9|2000,9,9,9", "line 2: .* '55' is not for speech at"),
        ("Hz,50,65,80|500,9,9,9|1000,9,x,9|2000,9,9,9", "line 3: 'x' .* not a gain"),
        ("Hz,50,65,80|500,9,9,9|1000,9,9,9|2000,95,101,105", "line 4: .* not output levels"),
        ("Hz,50,65,80|500,9,9,9|1000,30,14,9|2000,9,9,9", "line 3: .* softer than at 50"),
        (f"Hz,REAR 50 (dB SPL),REAR 65 (dB SPL),REAR 80 (dB SPL)|{ROWS}", "the rest is output"),
        (f"Real-ear aided response|Hz,50,65,80|{ROWS}", "insertion gains|another kind"),
        (f"2cc coupler gain|Hz,50,65,80|{ROWS}", "insertion gains|another kind"),
        (f"Ausgangspegel|Hz,50,65,80|{ROWS}", "the rest is output"),
        (f"Hz,50,65,80|{ROWS}|Values are output levels", "line 5: .* another kind"),
        (f"Speech in dB SPL|Hz,50,65,80|{ROWS}", "line 3: .* not output levels"),
        *(
            (f"{title}|Hz,50,65,80|{ROWS}", f"line 1: '{re.escape(title)}'")
            for title in ("Speechmap targets", "Gain (2cc)", "2ccm", "Test box gain", "HA-1 gain")
        ),
        (f"Targets in dB SPL|Hz,50,65,80|{ROWS}", "line 3: .* not output levels"),
        (f"Hz,50,65,80|,dB SPL,dB SPL,dB SPL|{ROWS}", "line 3: .* not output levels"),
        (f"Hz,Uscita 50,Uscita 65,Uscita 80|{ROWS}", "'Uscita 50' has a heading that is not"),
        (f"UCL,85|Hz,50,65,80|{ROWS}", "line 1: '85' .* is not for speech at"),
    ],
)
def test_faults_in_a_table(from_table, text, message):
    with pytest.raises(EarsmithError, match=message):
        from_table(text)


def test_a_table_is_used_only_for_the_ear_that_it_names(from_table):
    both = "Ear,Input,500,1k,2k|R,50,9,9,9|,65,8,8,8|,80,7,7,7|L,50,3,3,3|,65,2,2,2|,80,1,1,1"
    assert [from_table(both, ear).gain_db(1000, 65) for ear in ("left", "right")] == [2, 8]
    with pytest.raises(EarsmithError, match="both ears"):
        from_table(both)
    with pytest.raises(EarsmithError, match="no gains for the left ear"):
        from_table(f"Right ear|Hz,50,65,80|{ROWS}", "left")
