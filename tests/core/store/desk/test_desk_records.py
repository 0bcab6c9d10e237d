from datetime import timedelta

from bot.backup import back_up, restore
from core.domain.chat import NotSent, Refused
from core.store.desk import desks
from core.store.news import stories
from core.store.posts import digests, outbox
from tests.support.office import ELSEWHERE, FOOD, HERE, SPACE, cards, headlines


async def held_digest(office, items):
    """Composed, with nothing of it posted for ten minutes."""
    await office.say(f"add {office.feed(items)}")
    office.chat.faults = [(NotSent("Slow down.", retry_after=600), False)]
    assert await office.wait(hours=2) == []


async def test_a_source_that_others_follow_brings_a_desk_its_last_week_and_no_more(stored):
    address = stored.feed(SPACE[:1])
    await stored.say(f"add {address}", place=ELSEWHERE)
    await stored.say(f"add {stored.feed(FOOD[:1], 'food')}")
    await stored.wait(days=4)
    stored.feed(SPACE[1:2])
    await stored.wait(hours=3)
    await stored.wait(days=4)
    await stored.say(f"add {address}")
    added_at = stored.now
    texts = stored.db.read_now(stories.texts_since, 2, added_at)
    assert [(row.headline, row.seen_at) for row in texts] == [(SPACE[1], added_at)]
    assert headlines([sent for sent in await stored.wait(days=1) if sent.place == HERE]) == [SPACE[1]]
    assert stored.db.read_now(stories.seen_since, 2, added_at + timedelta(seconds=1), 10) == []


async def test_a_failing_source_is_named_again_if_that_header_never_went_out(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    office.site.serve("/wire", "", status=500)
    await office.wait(minutes=31)
    await office.wait(minutes=31)
    office.chat.channel_fault = Refused("Invite me.")
    await office.wait(hours=1)
    office.chat.channel_fault = None
    assert "is failing" in (await office.wait(days=1))[0].text


async def test_a_channel_that_stays_closed_pauses_its_desk_until_it_is_resumed(stored):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    stored.chat.channel_fault = Refused("It is archived.")
    await stored.wait(hours=2)
    for _ in range(5):
        await stored.wait(days=1)
    assert ["is paused" in text for _, text in stored.chat.told] == [False, False, False, True]
    await stored.say("resume")
    await stored.wait(days=1)
    assert "could not be posted. It is archived. I keep trying" in stored.chat.told[-1][1]
    stored.chat.channel_fault = None
    assert headlines(await stored.wait(minutes=10)) == SPACE[:1]


async def test_an_outage_of_days_pauses_nothing(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    office.chat.channel_fault = NotSent("No network.", retry_after=60)
    for _ in range(6):
        await office.wait(days=1, minutes=30)
    office.chat.channel_fault = None
    assert headlines(await office.wait(minutes=1)) == SPACE[:1]


async def test_a_withdrawn_digest_is_not_missed_and_its_stories_come_another_time(stored):
    await held_digest(stored, SPACE[:2])
    stored.db.write_now(outbox.withdraw, 1, None)
    assert await stored.wait(hours=1) == []
    assert stored.db.read_now(digests.track, 1).last_edition_at is None
    posted = await stored.wait(days=1)
    assert sorted(headlines(posted)) == sorted(SPACE[:2]) and "missed" not in posted[0].text
    assert stored.db.read_now(digests.track, 1).last_edition_at == stored.now


async def test_one_story_can_be_withdrawn(stored):
    await held_digest(stored, SPACE[:2])
    stored.db.write_now(outbox.withdraw, 1, lambda row: row.headline == SPACE[0])
    assert headlines(await stored.wait(hours=1)) == [SPACE[1]]


async def test_a_desk_is_listed_and_erased(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    await office.newsroom.removed("fake", "team")
    assert [(desk.place, since) for desk, since in office.db.read_now(desks.every)] == [(HERE, office.now)]
    office.db.write_now(desks.erase, 1)
    await office.newsroom.tidy()
    assert {table: rows for table, rows in office.row_counts().items() if rows} == {"key_checks": 1}  # the scorer


async def test_votes_on_messages_posted_after_a_backup_count_once_it_is_restored(stored, tmp_path):
    await held_digest(stored, SPACE[:1])
    back_up(stored.settings, file := tmp_path / "backup.zip")
    [first] = cards(await stored.wait(hours=1))
    stored.feed(FOOD[:1])
    [second] = cards(await stored.wait(days=1))
    await stored.react(second)
    restore(stored.settings, file, stored.now)
    await stored.react(first, "👎")
    assert await stored.votes() == [(FOOD[0], 1), (SPACE[0], -1)]
    [header] = await stored.wait(days=1)
    assert "no new stories today" in header.text
