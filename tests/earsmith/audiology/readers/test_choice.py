import datetime

import pytest

from earsmith import EarsmithError

VISITS = (
    "ID,Name,Date,Ear,500,1k,2k|7,Ann Example,2021-03-04,L,1,1,1|7,Ann Example,2023-05-06,L,2,2,2|"
    "7,Ann Example,2024-07-08,R,3,3,3|17,Bo Example,2021-03-04,L,4,4,4"
)
STACKED = "Patient,Ann|Hz,Right|500,1|1k,1|2k,1|Patient,Bo|Hz,Left|500,2|1k,2|2k,2"


@pytest.mark.parametrize(
    ("choice", "loss"),
    [
        ({"person": "bo"}, 4),
        ({"person": 17}, 4),
        ({"person": "Example, Ann", "date": "2021"}, 1),
        ({"person": "7", "date": datetime.date(2023, 5, 6)}, 2),
        ({"person": "7 Ann Example", "date": "latest"}, 2),
    ],
)
def test_a_person_and_a_date_are_chosen(load, choice, loss):
    assert load(VISITS, "left", **choice).loss_db_hl == (loss,) * 3


@pytest.mark.parametrize(
    ("text", "choice", "message"),
    [
        (VISITS, {}, "2 people; choose one with --person.*: '7 Ann Example', '17 Bo Example'"),
        (VISITS, {"person": "Example"}, "2 people who match"),
        (VISITS, {"person": "1"}, "no people who match '1'; choose one of: '7 Ann"),
        (VISITS, {"person": "Ann"}, "2 dates; .*--date.*: '2021-03-04', '2023-05-06', or latest"),
        (VISITS, {"person": "Ann", "date": "2024"}, "no test dated '2024'; choose one of: '2021"),
        (STACKED, {}, "2 people; .*: 'Ann', 'Bo'"),
        (STACKED, {"person": "Ann"}, "no air-conduction thresholds for the left ear"),
        ("Patient Ann Lee|,500,1k,2k|R,1,1,1|Patient Bo Day|L,2,2,2", {}, "2 people"),
        ("Test 2019-03-05|,500,1k,2k|L masked,1,1,1|Test 2024-03-07|L,2,2,2", {}, "2 dates"),
        ("Of 5 March 2019|,500,1k,2k|L,1,1,1|Of 5 March 2024|L,2,2,2", {}, "2 dates"),
        (
            ",500,1k,2k|L,1,1,1|Date: 2023-01-01|L,2,2,2|Date: 2024-01-01",
            {"date": "2023"},
            "line 3: .* name theirs above them",
        ),
        ("Hz,L|500,1|1k,1|2k,1", {"person": "Ann"}, "names no one"),
        ("Hz,L|500,1|1k,1|2k,1", {"date": "2021"}, "choose no date"),
        ("Date,500,1k,2k|1/2/2021,1,1,1|2/1/2021,2,2,2", {"date": "latest"}, "is not certain"),
    ],
)
def test_nothing_is_guessed(load, text, choice, message):
    with pytest.raises(EarsmithError, match=message):
        load(text, "left", **choice)


def test_a_date_may_head_a_column(load):
    text = "Hz,Left 2023-01-05,Left 2024-02-01|500,1,2|1k,1,2|2k,1,2"
    assert [load(text, date=date).loss_db_hl[0] for date in ("2023", "latest")] == [1, 2]


def test_what_was_not_chosen_is_counted_and_not_named(load):
    source = load(VISITS, "left", person="ann", date="latest").source
    assert (source.person, source.date) == ("7 Ann Example", "2023-05-06")
    assert source.passed_over == ("1 other person", "the right ear", "1 other date")
