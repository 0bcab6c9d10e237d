from datetime import UTC, datetime

import pytest

from core.domain.period import split_period
from core.domain.schedule import Schedule

WEDNESDAY = datetime(2027, 3, 17, 15, tzinfo=UTC)


def split(text, zone="UTC"):
    words, period = split_period(text, Schedule(time_zone=zone), WEDNESDAY)
    return words, period and str(period)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("today", "17 Mar 2027"),
        ("from yesterday", "16 Mar 2027"),
        ("this week", "15 Mar to 17 Mar 2027"),
        ("last week", "8 Mar to 17 Mar 2027"),
        ("Last Month?", "1 Feb to 17 Mar 2027"),
        ("in the past 3 days", "14 Mar to 17 Mar 2027"),
        ("over the last two weeks", "3 Mar to 17 Mar 2027"),
        ("past couple of weeks", "3 Mar to 17 Mar 2027"),
        ("3 days ago", "13 Mar to 15 Mar 2027"),
        ("a month ago", "17 Jan to 17 Mar 2027"),
        ("on Monday", "15 Mar 2027"),
        ("last wednesday", "10 Mar 2027"),
        ("since friday", "12 Mar to 17 Mar 2027"),
        ("in November", "1 Nov to 30 Nov 2026"),
        ("in feb 2027", "1 Feb to 28 Feb 2027"),
        ("2027-03-03", "3 Mar 2027"),
        ("on March 3rd", "3 Mar 2027"),
        ("on 20 March", "20 Mar 2026"),
        ("after 2027-03-01", "2 Mar to 17 Mar 2027"),
        ("before march", "up to 28 Feb 2027"),
        ("between december and january", "1 Dec 2026 to 31 Jan 2027"),
        ("in 2026", "1 Jan to 31 Dec 2026"),
        ("last 999 years", "up to 17 Mar 2027"),
    ],
)
def test_a_period_is_read_at_either_end(typed, meant):
    assert split(f"chip ban {typed}") == split(f"{typed} chip ban") == ("chip ban", meant)


@pytest.mark.parametrize(
    "text",
    [
        "Black Friday",
        "Theresa May",
        "crash in 2008",
        "plans for March",
        "the long march",
        "deal on 31 February",
        "week",
    ],
)
def test_words_that_only_look_like_a_time_stay_words(text):
    assert split(text) == (text, None)


def test_days_are_the_desks_own():
    assert split("today", "Pacific/Auckland") == ("", "18 Mar 2027")
