import asyncio
from datetime import timedelta

import pytest

from bot.home import open_database
from core.domain.chat import NotSent, OutcomeUnknown, Refused
from core.domain.delivery import LEASE
from core.jobs.publishing import publish
from core.store.posts import outbox
from tests.support.office import SPACE, cards, headlines


@pytest.fixture
async def desk(stored):
    await stored.say(f"add {stored.feed(SPACE[:3])}")
    return stored


def positions(posted):
    return [sent.content.position for sent in cards(posted)]


async def test_a_rate_limit_is_waited_out_in_order(desk):
    desk.chat.faults = [None, None, (NotSent("Slow down.", retry_after=60), False)]
    assert positions(await desk.wait(hours=2)) == [1]
    assert await desk.wait(seconds=59) == []
    assert positions(await desk.wait(seconds=1)) == [2, 3]
    assert desk.chat.told == []


@pytest.mark.parametrize("arrived", [True, False])
async def test_an_unconfirmed_message_is_not_sent_again_and_the_desk_hears_of_it(desk, arrived, no_waiting):
    desk.chat.faults = [None, (OutcomeUnknown("No reply."), arrived)]
    posted = await desk.wait(hours=2) + await desk.wait(minutes=1)
    assert positions(posted) == ([1, 2, 3] if arrived else [2, 3])
    assert [member for member, _ in desk.chat.told] == ["admin"]
    [header] = await desk.wait(days=1)
    assert "1 message of the last digest may not have arrived" in header.text


@pytest.mark.parametrize("arrived", [True, False])
async def test_where_the_platform_spots_repeats_an_unconfirmed_message_is_sent_again(desk, arrived, no_waiting):
    desk.chat.repeat_window = timedelta(minutes=2)
    desk.chat.faults = [None, (OutcomeUnknown("No reply."), arrived)]
    assert positions(await desk.wait(hours=2) + await desk.wait(seconds=10)) == [1, 2, 3]
    assert desk.chat.told == []


@pytest.mark.parametrize(("down", "expected"), [(timedelta(minutes=1), [1, 2, 3]), (timedelta(minutes=10), [2, 3])])
async def test_a_send_cut_short_by_a_crash_is_repeated_only_while_that_is_safe(desk, down, expected):
    desk.chat.repeat_window = timedelta(minutes=2)
    desk.now += timedelta(hours=2)
    publish(desk.newsroom.services, 1, desk.now, scheduled=True)
    header = desk.db.read_now(outbox.first_unposted, 1, desk.now)
    desk.db.write_now(outbox.record_posted, header, "header", desk.now)
    story = desk.db.read_now(outbox.first_unposted, 1, desk.now)
    assert desk.db.write_now(outbox.claim, story, desk.now, desk.now + LEASE)
    assert not desk.db.write_now(outbox.claim, story, desk.now, desk.now + LEASE)
    desk.now += down
    await desk.restart()
    assert positions(await desk.wait()) == expected


async def test_a_closed_channel_tells_an_editor_once_and_gets_its_digest_when_reopened(desk):
    desk.chat.channel_fault = Refused("Invite me to the channel.")
    assert await desk.wait(hours=2) + await desk.wait(hours=1) == []
    [(member, text)] = desk.chat.told
    assert member == "admin" and "#news could not be posted. Invite me to the channel." in text
    desk.chat.channel_fault = None
    assert "waiting to be posted" in await desk.say("now")
    assert positions(await desk.wait()) == [1, 2, 3]


async def test_a_digest_that_never_went_out_loses_no_story_and_floods_nobody(desk):
    desk.chat.channel_fault = Refused("Invite me to the channel.")
    await desk.wait(hours=2)
    desk.chat.channel_fault = None
    posted = await desk.wait(days=1)  # The bot was down at midnight, when the first one expired.
    assert len(posted) == 4 and "missed on Monday 4 January" in posted[0].text
    assert sorted(headlines(posted)) == sorted(SPACE[:3])


async def test_one_refused_message_does_not_cost_the_rest(desk):
    desk.chat.faults = [None, (Refused("It has a blocked link.", "message"), False)]
    assert positions(await desk.wait(hours=2)) == [2, 3]
    assert "blocked link" in desk.chat.told[0][1]


async def test_a_dead_token_suspends_the_desk_and_loses_nothing(desk):
    desk.chat.faults = [(Refused("The token was revoked.", "workspace"), False)]
    assert await desk.wait(hours=2) + await desk.wait(hours=1) == []
    await desk.restart()
    assert positions(await desk.wait()) == [1, 2, 3]


async def test_two_processes_post_each_message_once(desk):
    first_db, desk.db = desk.db, open_database(desk.settings)
    second = await desk.another_process()
    desk.now += timedelta(hours=2)
    for _ in range(3):
        await asyncio.gather(desk.newsroom.tick(), second.tick())
        await asyncio.gather(desk.newsroom.finish(), second.finish())
    await second.stop()
    desk.db.close()
    desk.db = first_db
    assert len(desk.chat.sent) == 4 and positions(desk.chat.sent) == [1, 2, 3]


@pytest.fixture
def no_waiting(monkeypatch):
    """The test's clock stands still, so a real pause would gain nothing."""
    monkeypatch.setattr("core.jobs.courier.WORTH_WAITING", timedelta(0))
