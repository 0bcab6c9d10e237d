from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import pytest

from core.tables.table import read_table
from core.tables.values import ZONE_HOURS
from models.errors import UserError


def column(*cells, separator=";"):
    Path("in.csv").write_text(f"id{separator}x\n" + "".join(f'1{separator}"{cell}"\n' for cell in cells))
    return read_table("in.csv", ["x"])


@pytest.mark.parametrize(
    "cell",
    [
        "2024-03-14T15:30:00Z",
        "2024-03-14 15:30",
        "2024-03-14T21:00:00+05:30",
        "2024-03-14 15:30:00 UTC",
        "2024/3/14 15:30",
        "14/03/2024 15:30",
        "14.03.24 15:30",
        "3/14/2024 3:30:00 PM",
        "14-Mar-24 15:30",
        "March 14, 2024 at 11:30 am EDT",
        "Thu, 14 Mar 2024 15:30:00 GMT",
        "Thu Mar 14 2024 16:30:00 GMT+0100 (Central European Standard Time)",
        "20240314153000",
        "1710430200",
        "1710430200000",
        "45365.6458333",
    ],
)
def test_date_spellings(cell):
    assert next(column(cell)).date("x") == datetime(2024, 3, 14, 15, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cells", "month"),
    [(["01/02/2024", "25/02/2024"], 2), (["01/02/2024", "02/25/2024"], 1), (["1.2.2024"], 2), (["03/03/2024"], 3)],
)
def test_the_column_tells_day_from_month(cells, month):
    assert [row.date("x").month for row in column(*cells)][:1] == [month]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "line 2: x '01/02/2024' could have the day or the month first.*2024-03-31"),
        (["25/02/2024", "02/25/2024"], "line 3: x '02/25/2024' has day and month in another order"),
        *[([f"2024-03-14 10:00 {zone}"], f"unclear time zone '{zone}'") for zone in ("IST", "CST", "BST", "PST")],
        *[([cell], "is not a date") for cell in ("2024-02-30", "March 2024", "14 March", "2024", "soon", "9" * 400)],
        ([""], "line 2: x is empty"),
    ],
)
def test_doubtful_dates_are_refused(cells, message):
    with pytest.raises(UserError, match=message):
        [row.date("x") for row in column(*cells)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12", "12.0", "12,5", "+3", "1.2E+03", "1.2k", "１２", "0.125"], [12, 12, 12.5, 3, 1200, 1200, 12, 0.125]),
        (["−1", "(1)", "1-"], [-1, -1, -1]),
        (["1,234.5", "1.234,5", "1\u202f234,5", "1'234", "1,234,567"], [1234.5, 1234.5, 1234.5, 1234, 1234567]),
        (["1.234", "0,5"], [1234, 0.5]),
        (["1.234", "0.5"], [1.234, 0.5]),
    ],
)
def test_number_spellings(cells, values):
    assert [row.number("x") for row in column(*cells)] == values


def test_no_accepted_zone_name_has_a_second_meaning():
    moments = [datetime(2024, month, 1, tzinfo=ZoneInfo(zone)) for zone in available_timezones() for month in (1, 7)]
    meanings = {(moment.tzname(), moment.utcoffset().total_seconds() / 3600) for moment in moments}
    assert {meaning for meaning in meanings if meaning[0] in ZONE_HOURS} <= set(ZONE_HOURS.items())


def test_a_mark_before_three_digits_is_settled_by_the_separator_or_refused():
    assert [row.number("x") for row in column("1,234", "1.234", separator=",")] == [1234, 1.234]
    with pytest.raises(UserError, match="line 2: x '1,234' could hold thousands or decimals"):
        next(column("1,234", "7")).number("x")


@pytest.mark.parametrize("cell", ["NaN", "inf", "1e999", "#DIV/0!", "about 3", "1,2,3", "(1", "1_000"])
def test_what_is_no_number(cell):
    with pytest.raises(UserError, match="is not a number"):
        next(column(cell)).number("x")


def test_answers_and_votes():
    assert [row.flag("x") for row in column("TRUE", "Yes", "1.0", "no", "0,0", "-1")] == [True] * 3 + [False] * 3
    assert [row.vote("x") for row in column("+1", "👍🏽", "up", "−1", "-1.0", "👎")] == [1] * 3 + [-1] * 3
    for row in column("0", "0.0", "2", "maybe"):
        with pytest.raises(UserError, match="is not a vote"):
            row.vote("x")
    with pytest.raises(UserError, match="neither yes nor no"):
        next(column("2")).flag("x")


def test_choices_ignore_case_and_spacing():
    known, unknown = column("Off Topic", "great")
    assert known.choice("x", ["positive", "off-topic"]) == "off-topic"
    with pytest.raises(UserError, match=r"line 3: x 'great' is unknown\. Write one of: positive, off-topic"):
        unknown.choice("x", ["positive", "off-topic"])
