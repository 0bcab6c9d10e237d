from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.schedule import NAMED_DAYS, Calendar, Schedule, parse_schedule
from models.errors import UserError

ZONES = ["America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago", "Pacific/Kiritimati", "UTC"]
NEAR_CLOCK_CHANGES = [date(2027, 3, 12), date(2027, 3, 26), date(2027, 4, 2), date(2027, 9, 3), date(2027, 11, 5)]


def fired(schedule, start, hours, step=timedelta(minutes=15)):
    calendar, moments = Calendar(schedule, start), []
    for n in range(timedelta(hours=hours) // step):
        if day := calendar.due(now := start + n * step):
            assert calendar.next(now) == now
            calendar = replace(calendar, last_date=day)
            moments.append(now)
    return moments


@given(
    st.sampled_from(ZONES),
    st.sampled_from(NEAR_CLOCK_CHANGES),
    st.builds(time, st.sampled_from([0, 1, 2, 3, 8, 23]), st.sampled_from([0, 30])),
    st.frozensets(st.integers(0, 6), min_size=1),
)
def test_each_chosen_local_date_gets_one_digest(zone, first, at, weekdays):
    schedule = Schedule(at, weekdays, zone)
    start = schedule.end_of(first - timedelta(days=1)) - timedelta(minutes=15)
    week = [first + timedelta(days=n) for n in range(6)]
    dates = [schedule.local(moment).date() for moment in fired(schedule, start, 7 * 24)]
    assert [day for day in dates if day in week] == [day for day in week if day.weekday() in weekdays]


def test_a_skipped_time_fires_an_hour_later_and_a_repeated_one_once():
    spring = fired(Schedule(time(2, 30), time_zone=ZONES[0]), datetime(2027, 3, 14, 5, tzinfo=UTC), 20)
    autumn = fired(Schedule(time(1, 30), time_zone=ZONES[0]), datetime(2027, 11, 7, 4, tzinfo=UTC), 20)
    assert spring == [datetime(2027, 3, 14, 7, 30, tzinfo=UTC)]
    assert autumn == [datetime(2027, 11, 7, 5, 30, tzinfo=UTC)]


def test_only_scheduled_days_count_as_missed():
    calendar = Calendar(Schedule(weekdays=NAMED_DAYS["weekdays"]), datetime(2027, 1, 1, tzinfo=UTC), date(2027, 1, 7))
    assert calendar.missed(date(2027, 1, 12)) == [date(2027, 1, 8), date(2027, 1, 11)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("07:30 weekdays America/New_York", "07:30 weekdays (America/New_York)"),
        ("7:30am mon-fri new york", "07:30 weekdays (America/New_York)"),
        ("europe/berlin every day at 6 PM", "18:00 daily (Europe/Berlin)"),
        ("9am EST", "09:00 daily (America/New_York)"),
        ("noon mon/wed/fri", "12:00 Mon, Wed, Fri (UTC)"),
        ("9am Monday through Friday", "09:00 weekdays (UTC)"),
        ("12am", "00:00 daily (UTC)"),
        ("0915 Mon, Wed and Fridays", "09:15 Mon, Wed, Fri (UTC)"),
        ("sun to thu 8.45 Asia/Dubai", "08:45 Mon, Tue, Wed, Thu, Sun (Asia/Dubai)"),
        ("America/Port-au-Prince", "08:00 daily (America/Port-au-Prince)"),
        ("07:30 weekdays (US/Eastern)", "07:30 weekdays (US/Eastern)"),
    ],
)
def test_schedules_are_read_as_people_type_them(typed, meant):
    assert str(parse_schedule(typed, Schedule())) == meant


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("25:00", "not a time of day"),
        ("13pm", "not a time of day"),
        ("8:00 17:00", "one digest a day"),
        ("8:00 America/New_Yrok", "Did you mean America/New_York"),
        ("8:00 IST", "its largest city"),
        ("8:00 UTC+2", "no time, day or time zone"),
        ("8:00 ../../etc/passwd", "no time, day or time zone"),
    ],
)
def test_a_bad_schedule_names_its_cause(typed, cause):
    with pytest.raises(UserError, match=cause):
        parse_schedule(typed, Schedule())
