from datetime import UTC, datetime

import pytest

from core.commands.editions.pause_end import pause_end
from core.domain.schedule import Schedule
from models.errors import UserError
from tests.support.office import FOOD, SPACE, headlines

TOKYO = Schedule(time_zone="Asia/Tokyo")
WEDNESDAY = datetime(2027, 1, 6, 1, 30, tzinfo=UTC)  # It is 10:30 in Tokyo.


@pytest.mark.parametrize(
    ("typed", "end"),
    [
        ("until Monday", "2027-01-11 00:00"),
        ("till next Thurs.", "2027-01-07 00:00"),
        ("until Wednesday", "2027-01-13 00:00"),
        ("until Friday 9am", "2027-01-08 09:00"),
        ("until tomorrow morning", "2027-01-07 00:00"),
        ("until 5pm", "2027-01-06 17:00"),
        ("until 12 January", "2027-01-12 00:00"),
        ("until Jan 4th", "2028-01-04 00:00"),
        ("until the 3rd", "2027-02-03 00:00"),
        ("until 2027-02-03", "2027-02-03 00:00"),
        ("until 25/1", "2027-01-25 00:00"),
        ("until March", "2027-03-01 00:00"),
        ("until next week", "2027-01-11 00:00"),
        ("until the end of January", "2027-02-01 00:00"),
        ("through Friday", "2027-01-09 00:00"),
        ("through Wednesday", "2027-01-07 00:00"),
        ("for the weekend", "2027-01-11 00:00"),
        ("today", "2027-01-07 00:00"),
        ("for two weeks", "2027-01-20 10:30"),
        ("for a month", "2027-02-06 10:30"),
        ("Monday", "2027-01-11 00:00"),
        ("3d", "2027-01-09 10:30"),
    ],
)
def test_a_pause_ends_when_it_was_meant_to_in_the_desks_zone(typed, end):
    assert f"{TOKYO.local(pause_end(typed, TOKYO, WEDNESDAY)):%Y-%m-%d %H:%M}" == end


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("until 2/3", "two ways"),
        ("until 2026-12-01", "has passed"),
        ("for 0 days", "has passed"),
        ("for 3 years", "a year at most"),
        ("until the cows come home", "cannot tell"),
        ("3", "cannot tell"),
    ],
)
def test_a_doubtful_end_is_refused(typed, cause):
    with pytest.raises(UserError, match=cause):
        pause_end(typed, TOKYO, WEDNESDAY)


async def test_a_timed_pause_ends_by_itself_and_misses_nothing(stored):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    assert "paused until Wednesday 6 January. The next one: Wednesday 6 January at 08:00" in await stored.say(
        "pause until Wednesday"
    )
    assert "Wednesday 6 January at 07:00" in await stored.say("schedule 7am")
    assert await stored.wait(hours=3) == await stored.wait(days=1) == []
    await stored.restart()
    stored.feed(FOOD[:1])
    posted = await stored.wait(days=1)
    assert FOOD[0] in headlines(posted) and "missed" not in posted[0].text.lower()
    assert "paused" not in await stored.say("schedule")


@pytest.mark.parametrize(("then", "posts"), [("pause", False), ("resume", True)])
async def test_a_later_pause_or_resume_replaces_the_timed_one(office, then, posts):
    await office.say(f"add {office.feed(SPACE[:1])}")
    await office.say("pause for 1 day")
    await office.say(then)
    assert bool(await office.wait(hours=3)) == posts
    assert bool(await office.wait(days=2)) == posts
