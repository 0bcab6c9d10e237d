import re
from datetime import timedelta

import pytest

from bot.backup import back_up, restore
from core.domain.chat import NotSent, say
from core.domain.digest import Edition, EditionKind, Post, Track
from core.jobs.publishing import publish_ahead
from core.store.desk import desks
from core.store.posts import digests
from tests.support.office import ELSEWHERE, HERE, SPACE, headlines


@pytest.fixture
async def two_desks(office):
    for place in (HERE, ELSEWHERE):
        await office.say(f"add {office.feed(SPACE[:1], keep=False)}", place=place)
    return office


async def test_a_crowd_is_composed_ahead_and_posted_once_at_its_time(two_desks, monkeypatch):
    monkeypatch.setattr("core.jobs.publishing.CROWD", 2)
    assert await two_desks.wait(hours=1, minutes=50) + await two_desks.wait(minutes=8) == []
    composed_at = two_desks.now
    assert two_desks.row_counts()["digests"] == 2
    await two_desks.say("pause", place=ELSEWHERE)
    two_desks.feed(SPACE[1:2])
    posted = await two_desks.wait(minutes=2)
    assert [sent.place for sent in posted] == [HERE, HERE] and headlines(posted) == SPACE[:1]
    assert two_desks.db.read_now(digests.track, 1).covered_until == composed_at
    assert await two_desks.wait(hours=1) == []
    assert headlines(await two_desks.wait(days=1)) == SPACE[1:2]


async def test_a_larger_crowd_is_begun_sooner(two_desks, monkeypatch):
    monkeypatch.setattr("core.jobs.publishing.CROWD", 2)
    monkeypatch.setattr("core.jobs.publishing.AHEAD_FOR_EACH", timedelta(minutes=10))
    await two_desks.wait(hours=1, minutes=39)
    assert two_desks.row_counts()["digests"] == 0
    assert await two_desks.wait(minutes=2) == [] and two_desks.row_counts()["digests"] == 2
    assert headlines(await two_desks.wait(minutes=19)) == SPACE[:1] * 2


async def test_a_digest_whose_time_comes_while_it_waits_its_turn_is_composed_in_that_turn(two_desks):
    publish_ahead(two_desks.newsroom.services, 1, two_desks.now + timedelta(hours=2, seconds=1))
    assert two_desks.row_counts()["digests"] == 1
    assert headlines(await two_desks.wait(hours=2, seconds=2)) == SPACE[:1] * 2


async def test_a_few_desks_wait_for_their_time(two_desks):
    two_desks.now += timedelta(hours=1, minutes=58)
    await two_desks.wait()
    assert two_desks.row_counts()["digests"] == 0


def record_alert(office, key):
    alert = Edition(EditionKind.ALERT, key, office.now.date(), office.now, [Post(say(key))])
    desk, after = office.db.read_now(desks.get, 1), office.db.read_now(digests.latest_id, 1)
    return office.db.write_now(digests.record, desk, alert, after)


async def test_an_alert_is_recorded_once_and_is_no_digest(stored):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    assert [record_alert(stored, key) for key in ("a", "a", "b")] == [True, False, True]
    assert stored.db.read_now(digests.track, 1) == Track(undelivered=[])
    assert "is waiting" not in await stored.say("now")
    assert [sent.text for sent in await stored.wait()][:2] == ["a", "b"]


async def test_an_alert_passes_a_digest_that_was_composed_ahead(two_desks, monkeypatch):
    monkeypatch.setattr("core.jobs.publishing.CROWD", 2)
    await two_desks.wait(hours=1, minutes=53)  # Or one desk might still wait for its feed, and be too few for a crowd.
    await two_desks.wait(minutes=3)
    assert two_desks.row_counts()["digests"] == 2 and record_alert(two_desks, "a")
    assert [sent.text for sent in await two_desks.wait()] == ["a"]
    assert headlines(await two_desks.wait(minutes=4)) == SPACE[:1] * 2


async def test_two_editions_a_day_each_come_once_across_restarts_and_restores(stored, tmp_path):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    assert "07:00 and 17:00 weekdays" in await stored.say("schedule 7am and 5pm weekdays")
    assert "(07:00 edition)" in (await stored.wait(hours=1))[0].text
    back_up(stored.settings, file := tmp_path / "backup.zip")
    stored.feed(SPACE[1:2])
    assert "Monday 4 January at 17:00" in await stored.say("schedule 9am and 5pm")
    assert await stored.wait(hours=9) == []
    evening = await stored.wait(hours=1)
    assert "(17:00 edition)" in evening[0].text and headlines(evening) == SPACE[1:2]
    restore(stored.settings, file, stored.now)
    await stored.restart()
    assert await stored.wait(hours=1) + await stored.wait(hours=-3) + await stored.wait(hours=3) == []


async def test_one_edition_makes_up_for_those_that_were_missed_or_stuck(office):
    await office.say(f"add {office.feed(SPACE[:2])}")
    await office.say("schedule 7am, noon and 5pm")
    office.chat.faults = [(NotSent("Down.", 20 * 3600), False)]
    assert await office.wait(hours=1) == []
    header, *stories = await office.wait(hours=10)
    assert "2 editions were missed on Monday 4 January" in header.text
    assert sorted(headlines(stories)) == sorted(SPACE[:2]) and len(stories) == 2


async def test_a_clock_that_was_far_ahead_costs_no_edition(stored):
    await stored.say(f"add {stored.feed(SPACE[:1])}")
    await stored.say("schedule 7am and 5pm")
    await stored.wait(hours=1)
    await stored.wait(days=28)
    assert await stored.wait(days=-28, hours=1) == []
    assert "(17:00 edition)" in (await stored.wait(hours=9))[0].text


async def test_a_desk_without_hacker_news_is_not_told_of_it(office):
    await office.say(f"add {office.feed([*SPACE, 'Show HN: A tiny Rust compiler that runs on SQLite'])}")
    await office.say("set size 20")
    posted = await office.wait(hours=2)
    await office.react(posted[1])
    said = [sent.text for sent in posted] + [await office.say(line) for line in ("stats", "why 1", "sources")]
    assert not re.search("Hacker News|front.page|shared score", " ".join(said), re.IGNORECASE)
