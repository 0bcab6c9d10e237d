"""Stops, a full disk and dropped connections. benchmarks/faults.py does the same to the real process, at length."""

import asyncio
import sqlite3
from datetime import timedelta

import pytest
from sqlalchemy.exc import OperationalError

from core.commands.dispatch import Dispatcher
from core.domain.chat import NotSent, OutcomeUnknown, Reaction
from core.newsroom import COMMANDS_IN_HAND
from core.store.schema import outbox
from tests.support.office import HERE, SPACE, cards, headlines
from tests.support.waiting import until


class Disk:
    def __init__(self, db, monkeypatch):
        self.full, self.refusals = False, 0
        self._write = db.write_now
        monkeypatch.setattr(db, "write_now", self._write_now)
        monkeypatch.setattr("core.store.database.FIRST_RETRY", 0.001)

    def _write_now(self, work, *args, **kwargs):
        if self.full:
            self.refusals += 1
            raise OperationalError("", None, sqlite3.OperationalError("database or disk is full"))
        return self._write(work, *args, **kwargs)


@pytest.fixture
async def desk(office):
    await office.say(f"add {office.feed(SPACE[:2])}")
    return office


@pytest.fixture
def disk(office, monkeypatch):
    return Disk(office.db, monkeypatch)


async def begin_digest(desk):
    await desk.wait(hours=1, minutes=59)
    desk.now += timedelta(minutes=1)
    await desk.newsroom.tick()


def states(desk):
    return [row.state for row in desk.db.read_now(lambda c: c.execute(outbox.select().order_by(outbox.c.id)).all())]


async def test_a_message_is_not_claimed_while_it_waits_its_turn_and_a_stop_does_not_wait_with_it(desk):
    desk.chat.post_interval = timedelta(minutes=1)
    await begin_digest(desk)
    await until(lambda: states(desk)[:1] == ["sent"])
    await asyncio.sleep(0.05)
    await asyncio.wait_for(desk.newsroom.stop_jobs(), 5)
    assert states(desk) == ["sent", "waiting", "waiting"]


async def test_a_stop_cuts_a_back_off_short(desk):
    desk.chat.faults = [(NotSent("Slow down.", retry_after=5), False)]
    await begin_digest(desk)
    await until(lambda: not desk.chat.faults)
    await asyncio.sleep(0.05)
    await asyncio.wait_for(desk.newsroom.stop_jobs(), 4)
    assert states(desk) == ["waiting"] * 3


async def test_a_vote_cast_while_the_disk_is_full_is_stored_once_there_is_room(desk, disk):
    card = cards(await desk.wait(hours=2))[0]
    disk.full = True
    voting = asyncio.create_task(desk.react(card))
    await until(lambda: disk.refusals > 2)
    disk.full = False
    await voting
    assert await desk.votes() == [(card.content.headline, 1)]


@pytest.mark.parametrize("disk_fills", [False, True])
async def test_a_vote_that_comes_before_its_messages_receipt_counts(desk, disk, disk_fills):
    post, votes = desk.chat.post, []

    async def post_and_vote(*arguments):
        message_id = await post(*arguments)
        if len(desk.chat.sent) == 2:
            reaction = Reaction(HERE, message_id, "ann", "👍", True, desk.now)
            votes.append(asyncio.create_task(desk.newsroom.react(reaction)))
            await asyncio.sleep(0.05)
            disk.full = disk_fills
        return message_id

    desk.chat.post = post_and_vote
    await begin_digest(desk)
    await until(lambda: disk.refusals > 2 if disk_fills else votes)
    disk.full = False
    await asyncio.gather(desk.newsroom.finish(), *votes)
    assert await desk.votes() == [(headlines(desk.chat.sent)[0], 1)]
    assert states(desk) == ["sent"] * 3


async def test_a_digest_that_cannot_be_composed_is_reported_once_and_tried_each_minute(desk, monkeypatch):
    attempts = []
    with monkeypatch.context() as patch:
        patch.setattr("core.newsroom.publish", lambda *_, **__: attempts.append(1) or 1 / 0)
        for wait in ({"hours": 2}, {"seconds": 5}, {"minutes": 1}):
            await desk.wait(**wait)
    assert len(attempts) == 2 and len(desk.chat.told) == 1
    assert len(await desk.wait(minutes=1)) == 3


async def test_read_back_tries_a_message_again_and_starts_afresh_after_a_gap(desk, monkeypatch):
    monkeypatch.setattr("core.jobs.votes.FIRST_RETRY_SECONDS", 0)
    monkeypatch.setattr("core.store.posts.reactions.PAGE", 1)
    older, newer = cards(await desk.wait(hours=2))
    read, asked = desk.chat.read_reactions, []

    async def read_badly(place, message_id, thread):
        asked.append(message_id)
        if len(asked) == 2:
            await asyncio.Future()
        if len(asked) == 3:
            raise OutcomeUnknown("No reply.")
        return await read(place, message_id, thread)

    desk.chat.read_reactions = read_badly
    await desk.newsroom.connected("fake", ["team"])
    await until(lambda: len(asked) == 2)
    await desk.react(newer, live=False)
    await desk.newsroom.connected("fake", ["team"])
    await asyncio.wait_for(desk.newsroom.finish(), 10)
    assert asked == [newer.id, older.id, newer.id, newer.id, older.id]
    assert await desk.votes() == [(newer.content.headline, 1)]


async def test_a_damaged_list_of_versions_costs_no_digest(desk, caplog):
    ledger = desk.settings.home / "models/frontpage/versions.json"
    ledger.parent.mkdir(parents=True)
    ledger.write_text("{")
    desk.feed(SPACE[2:4])
    assert len(cards(await desk.wait(hours=2))) == 4
    assert caplog.text.count("The shipped frontpage model serves meanwhile") == 1


async def test_commands_past_the_limit_are_turned_away_at_once(desk, monkeypatch):
    handle = Dispatcher.handle

    async def handle_later(self, request):
        await asyncio.sleep(0)  # Otherwise a quick command can be answered before the next one arrives.
        return await handle(self, request)

    monkeypatch.setattr(Dispatcher, "handle", handle_later)
    replies = await asyncio.gather(*(desk.say("help", f"member{n}") for n in range(COMMANDS_IN_HAND + 2)))
    assert ["Try again in a minute" in reply for reply in replies] == [False] * COMMANDS_IN_HAND + [True] * 2
    assert "Try again in a minute" not in await desk.say("help")


async def test_an_editor_hears_when_a_full_disk_stops_the_digest(desk, disk):
    await desk.wait(hours=1, minutes=59)
    desk.now += timedelta(minutes=1)
    disk.full = True
    with pytest.raises(OperationalError):
        await desk.newsroom.tick()
    await desk.newsroom.finish()
    assert "could not be put together" in desk.chat.told[0][1]
    disk.full = False
    assert len(await desk.wait(minutes=1)) == 3
