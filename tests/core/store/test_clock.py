from datetime import UTC, datetime, timedelta

import pytest

from core.domain.chat import NotSent, OutcomeUnknown, Place
from core.store import retention
from core.store.desk import desks
from core.store.schema import jobs
from tests.support.office import FOOD, SPACE, cards, headlines

YEAR = timedelta(days=365)


@pytest.mark.parametrize("restarted", [False, True])
async def test_a_jump_of_a_year_and_its_correction_lose_and_repeat_nothing(stored, restarted):
    await stored.say(f"add {stored.feed(SPACE[:2])}")
    first = await stored.wait(hours=3)
    stored.feed(SPACE[2:3])
    await stored.wait(hours=1)
    true_time = stored.now

    during = await stored.wait(days=365)
    await stored.newsroom.tidy()
    stored.feed([(FOOD[0], stored.link(FOOD[0]), true_time)])
    await stored.react(cards(first)[0])
    await stored.react(cards(first)[1], live=False)
    during += await stored.wait(minutes=30)

    stored.now = true_time + timedelta(minutes=31)
    if restarted:  # with a store that has no record of the clock, as the first release left it
        stored.db.write_now(lambda connection: connection.execute(jobs.delete()))
        await stored.restart()
    assert await stored.wait() == []
    await stored.react(cards(first)[0], added=False)
    assert await stored.votes() == [(headlines(first)[1], 1)]
    stored.feed(FOOD[1:2])
    assert sorted(headlines(during + await stored.wait(days=1))) == sorted([SPACE[2], *FOOD[:2]])

    stored.now = true_time + YEAR
    assert "Tuesday 4 January" in (await stored.wait())[0].text


async def test_after_a_leap_nothing_is_erased_until_the_new_time_has_stood_a_week(office):
    await office.say(f"add {office.feed(SPACE[:1])}", place=Place("fake", "gone", "news"))
    await office.wait(minutes=1)
    await office.newsroom.removed("fake", "gone")
    for days, left in [(365, 1), (6, 1), (2, 0)]:
        office.now += timedelta(days=days)
        await office.newsroom.tidy()
        await office.wait()
        assert len(office.db.read_now(desks.every)) == left


async def test_a_weekly_job_is_not_put_off_for_a_year(office):
    week = timedelta(days=7)
    await office.wait(days=365)
    office.db.write_now(retention.claim_job, "weekly", office.now, week, week)
    await office.wait(days=-365)
    assert office.db.write_now(retention.claim_job, "weekly", office.now, week, week)


async def test_a_step_back_holds_up_no_poll_and_brings_no_digest_twice(stored):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    assert headlines(await stored.wait(hours=2, minutes=10)) == SPACE[:1]
    stored.now -= timedelta(hours=1)
    stored.feed(SPACE[1:2])
    assert await stored.wait() == []
    assert SPACE[1] in await stored.say("preview")
    assert await stored.wait(hours=1) == []
    assert headlines(await stored.wait(days=1)) == SPACE[1:2]


async def test_a_step_back_over_midnight_brings_no_digest_twice(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    await office.say("schedule 00:10")
    assert await office.wait(hours=18, minutes=20)
    assert await office.wait(hours=-1) + await office.wait(hours=1) == []


@pytest.mark.parametrize("fault", [(NotSent("Slow down.", retry_after=60), False), (OutcomeUnknown("Lost."), True)])
async def test_a_digest_that_a_step_back_interrupts_is_finished_at_once_and_once(stored, fault):
    await stored.say(f"add {stored.feed(SPACE[:3])}")
    stored.chat.faults = [None, fault]
    posted = await stored.wait(hours=2)
    assert len(cards(posted)) < 3
    posted += await stored.wait(hours=-1)
    assert sorted(headlines(posted)) == sorted(SPACE[:3])
    assert await stored.wait(hours=2) == []


async def test_a_machine_that_has_lost_the_time_changes_nothing(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    await office.wait(minutes=1)
    true_time, office.now = office.now, datetime(1970, 1, 2, 9, tzinfo=UTC)
    assert await office.wait() == []
    office.now = true_time
    [header, _] = await office.wait(hours=2)
    assert "missed" not in header.text
