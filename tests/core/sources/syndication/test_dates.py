from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.sources.syndication.dates import read_date
from core.sources.types import Entry


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tue,  2 Jan 24 05:00 PST", "2024-01-02 13:00"),
        ("Tue Jan 2 05:00:00 UTC 2024", "2024-01-02 05:00"),
        ("Tue Jan 02 2024 05:00:00 GMT+0100 (Central European Time)", "2024-01-02 04:00"),
        ("Tuesday, January 2nd, 2024 - 02:02 PM", "2024-01-02 14:02"),
        ("Jan 2, 2024 12:30am", "2024-01-02 00:30"),
        ("Thurs, 4 Sept 2025 10:00:00 +05:30", "2025-09-04 04:30"),
        ("2024-01-02 02:02:33 PM", "2024-01-02 14:02:33"),
        ("2024-01-02T05:00:00 EST", "2024-01-02 10:00"),
        ("2024/1/2 5:00", "2024-01-02 05:00"),
        ("2024年1月2日 05:00", "2024-01-02 05:00"),
        ("25.12.2024 09:00 CET", "2024-12-25 08:00"),
        ("12/25/2024", "2024-12-25"),
        ("1704171600", "2024-01-02 05:00"),
        ("Mi, 06 Mär 2024 10:00:00 +0100", "2024-03-06 09:00"),
        ("Mi, 06 Mrz 2024 10:00:00 +0100", "2024-03-06 09:00"),
        ("mar, 06 ago 2024 10:00:00 +0000", "2024-08-06 10:00"),
        ("mar., 05 mars 2024 10h30", "2024-03-05 10:30"),
        ("terça-feira, 1 de outubro de 2024", "2024-10-01"),
        ("Ke, 06 Mar 2024 10:00:00 +0000", "2024-11-06 10:00"),
        ("Wed, 06 Mar 2024 10:00:00 +0000", "2024-03-06 10:00"),
        ("wt., 01 paź 2024 10:00:00 +0000", "2024-10-01 10:00"),
        ("Пн, 02 дек 2024 10:00:00 +0300", "2024-12-02 07:00"),
        ("Çar, 07 Şub 2024 10:00:00 +0300", "2024-02-07 07:00"),
        ("Pzt, 02 Ara 2024 10:00:00 +0300", "2024-12-02 07:00"),
        ("2024. december 2., hétfő 10:00", "2024-12-02 10:00"),
        ("月, 25 11月 2024 10:00:00 +0900", "2024-11-25 01:00"),
    ],
)
def test_dates_as_publishers_write_them(text, expected):
    assert read_date(text).usual == datetime.fromisoformat(expected).replace(tzinfo=UTC)


def test_the_feeds_language_settles_a_month_that_two_languages_share():
    assert [read_date("5 lis 2024", language).usual.month for language in ("pl", "hr-HR")] == [11, 10]


@pytest.mark.parametrize("text", ["yesterday", "mar, 29 xyz 2024 10:00", "31.02.2024", "10:00", "March 2024"])
def test_what_is_no_date_is_not_guessed(text):
    assert read_date(text) is None


@pytest.mark.parametrize("text", ["03.10.2027 09:00", "10/03/2027 09:00", "03/10/2027 09:00", "10-03-27 09:00"])
@pytest.mark.parametrize("published", [datetime(2027, 10, 3, 9, tzinfo=UTC), datetime(2027, 3, 10, 9, tzinfo=UTC)])
def test_an_ambiguous_date_is_read_as_the_recent_one(text, published):
    reading = read_date(text)
    entry = Entry("T", "", "", published_at=reading.usual, swapped_date=reading.swapped)
    assert entry.date_as_of(published + timedelta(days=2)) == published


@given(st.datetimes(datetime(1972, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_any_standard_date_is_read_back(moment):
    assert read_date(format_datetime(moment)).usual == moment.replace(microsecond=0)


@given(st.lists(st.sampled_from(["9", "0", "2024", "99999", ":", "/", " ", "mar", ",", "+", "pm", "²", "٣"])))
def test_no_text_raises(pieces):
    reading = read_date("".join(pieces))
    assert reading is None or reading.usual.tzinfo == UTC
