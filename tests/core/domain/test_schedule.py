from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.domain.schedule import NAMED_DAYS, Calendar, EditionSlot, Schedule, parse_schedule
from models.errors import UserError

ZONES = ["America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago", "Pacific/Kiritimati", "UTC"]
NEAR_CLOCK_CHANGES = [date(2027, 3, 12), date(2027, 3, 26), date(2027, 4, 2), date(2027, 9, 3), date(2027, 11, 5)]
TIMES = st.builds(time, st.sampled_from([0, 1, 2, 3, 8, 17, 23]), st.sampled_from([0, 30]))
SCHEDULES = st.builds(
    Schedule,
    st.sets(TIMES, min_size=1, max_size=4).map(sorted).map(tuple),
    st.frozensets(st.integers(0, 6), min_size=1),
    st.sampled_from(ZONES),
)


def fired(schedule, start, hours, step=timedelta(minutes=15)):
    calendar, moments = Calendar(schedule, start), []
    for n in range(timedelta(hours=hours) // step):
        if slot := calendar.due(now := start + n * step):
            assert calendar.next(now) == now
            calendar = replace(calendar, last=slot)
            moments.append(now)
    return moments


@given(SCHEDULES, st.sampled_from(NEAR_CLOCK_CHANGES))
def test_each_chosen_time_of_each_chosen_day_gets_one_edition(schedule, first):
    start = schedule.end_of(first - timedelta(days=1)) - timedelta(minutes=15)
    days = [day for n in range(4) if (day := first + timedelta(days=n)).weekday() in schedule.weekdays]
    wanted = {
        datetime.combine(day, at, ZoneInfo(schedule.time_zone)).astimezone(UTC) for day in days for at in schedule.times
    }
    end = schedule.end_of(first + timedelta(days=3))
    assert [moment for moment in fired(schedule, start, 5 * 24) if moment < end] == sorted(wanted)


@given(SCHEDULES, st.sampled_from(NEAR_CLOCK_CHANGES), st.lists(st.integers(1, 3000), min_size=1, max_size=30))
def test_across_downtime_each_edition_is_posted_or_named_as_missed_once(schedule, first, gaps):
    now = schedule.end_of(first) - timedelta(seconds=1)
    calendar, accounted = Calendar(schedule, now), []
    for minutes in gaps:
        now += timedelta(minutes=minutes)
        if slot := calendar.due(now):
            accounted += [*calendar.missed(slot), slot]
            calendar = replace(calendar, last=slot)
            assert calendar.due(now) is None  # An outage never ends in a flood.
    every = [slot for n in range(1, 70) for slot in schedule.slots(first + timedelta(days=n))]
    assert accounted == every[: len(accounted)]


@given(SCHEDULES, st.sampled_from(NEAR_CLOCK_CHANGES), st.lists(st.integers(-600, 900) | SCHEDULES, max_size=40))
def test_no_rescheduling_or_jump_of_the_clock_repeats_an_edition(schedule, first, steps):
    now = schedule.end_of(first)
    calendar, posted = Calendar(schedule, now), []
    for step in steps:
        if isinstance(step, Schedule):
            calendar = Calendar(step, now, calendar.last)
            assert calendar.due(now) is None
        elif slot := calendar.due(now := now + timedelta(minutes=step)):
            assert sum(each.day == slot.day for each in posted) < len(calendar.schedule.times)
            calendar = replace(calendar, last=slot)
            posted.append(slot)
    keys = [slot.key for slot in posted]
    assert keys == sorted(set(keys))


def test_a_skipped_time_fires_an_hour_later_and_a_repeated_one_once():
    spring = fired(Schedule((time(2, 30),), time_zone=ZONES[0]), datetime(2027, 3, 14, 5, tzinfo=UTC), 20)
    autumn = fired(Schedule((time(1, 30),), time_zone=ZONES[0]), datetime(2027, 11, 7, 4, tzinfo=UTC), 20)
    assert spring == [datetime(2027, 3, 14, 7, 30, tzinfo=UTC)]
    assert autumn == [datetime(2027, 11, 7, 5, 30, tzinfo=UTC)]


def test_only_scheduled_days_count_as_missed():
    schedule, last = Schedule(weekdays=NAMED_DAYS["weekdays"]), EditionSlot(date(2027, 1, 7), 1)
    missed = Calendar(schedule, datetime(2027, 1, 1, tzinfo=UTC), last).missed(EditionSlot(date(2027, 1, 12), 1))
    assert [slot.day for slot in missed] == [date(2027, 1, 8), date(2027, 1, 11)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("07:30 weekdays America/New_York", "07:30 weekdays (America/New_York)"),
        ("7:30am mon-fri new york", "07:30 weekdays (America/New_York)"),
        ("europe/berlin every day at 6 PM", "18:00 daily (Europe/Berlin)"),
        ("9am EST", "09:00 daily (America/New_York)"),
        ("noon mon/wed/fri", "12:00 Mon, Wed, Fri (UTC)"),
        ("9am Monday through Friday", "09:00 weekdays (UTC)"),
        ("7am and 5pm weekdays", "07:00 and 17:00 weekdays (UTC)"),
        ("twice a day at 8 and 17:30", "08:00 and 17:30 daily (UTC)"),
        ("5pm/7am", "07:00 and 17:00 daily (UTC)"),
        ("mon-fri 6:30 a.m., noon & 9pm Tokyo", "06:30, 12:00 and 21:00 weekdays (Asia/Tokyo)"),
        ("7 in the morning and 6 in the evening", "07:00 and 18:00 daily (UTC)"),
        ("7am weekdays and 5pm weekdays", "07:00 and 17:00 weekdays (UTC)"),
        ("17:00 8:00", "08:00 and 17:00 daily (UTC)"),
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
        ("9 and 5", "Write 5am or 5pm"),
        ("2 and 5pm", "Write 2am or 2pm"),
        ("7am weekdays and 10am weekends", "the same days"),
        ("9am to 5pm", "not a range"),
        ("9am-5pm", "not a range"),
        ("twice a day", "Give the times"),
        ("13pm", "not a time of day"),
        ("6am 9am noon 3pm 6pm", "at most 4 editions"),
        ("8:00 America/New_Yrok", "Did you mean America/New_York"),
        ("8:00 IST", "its largest city"),
        ("8:00 UTC+2", "no time, day or time zone"),
        ("8:00 ../../etc/passwd", "no time, day or time zone"),
    ],
)
def test_a_bad_schedule_names_its_cause(typed, cause):
    with pytest.raises(UserError, match=cause):
        parse_schedule(typed, Schedule())
