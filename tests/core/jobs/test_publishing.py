from datetime import timedelta

import pytest

from core.domain.chat import say
from core.domain.digest import Edition, EditionKind, Post, Track
from core.store import desks, digests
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
    await two_desks.wait(hours=1, minutes=56)
    assert two_desks.row_counts()["digests"] == 2 and record_alert(two_desks, "a")
    assert [sent.text for sent in await two_desks.wait()] == ["a"]
    assert headlines(await two_desks.wait(minutes=4)) == SPACE[:1] * 2
