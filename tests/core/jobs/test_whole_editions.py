"""An edition that is a single message is neither lost nor repeated when its outcome is unknown."""

from datetime import timedelta

import pytest

from core.domain.chat import NotSent, OutcomeUnknown, Refused, say
from core.domain.emoji import NUMBERS
from tests.support.office import SPACE

LOST, UNCONFIRMED = (OutcomeUnknown("No reply."), False), (OutcomeUnknown("No reply."), True)


class Killed(Exception):
    """Ends the courier's task with its claim still standing, as a crash would."""


@pytest.fixture
async def desk(stored, monkeypatch):
    monkeypatch.setattr("core.jobs.courier.WORTH_WAITING", timedelta(0))
    await stored.say(f"add {stored.feed(SPACE[:3])}")
    await stored.say("set layout compact")
    return stored


@pytest.fixture
async def rewriting(desk):
    chat = desk.chat

    async def announce(place, content):
        return await chat.post(place, say("It follows."), "")

    async def rewrite(place, message_id, content, key):
        error, arrives = (chat.faults.pop(0) if chat.faults else None) or (None, True)
        if arrives:
            next(sent for sent in chat.sent if sent.id == message_id).content = content
        if error:
            raise error
        return message_id

    chat.announce, chat.rewrite = announce, rewrite
    return desk


@pytest.fixture
async def listing(desk):
    async def lacks(place, content, sent_at):
        await desk.chat.check_channel(place)
        return not desk.chat.sent

    desk.chat.lacks = lacks
    return desk


def copies(desk, text=SPACE[0]):
    return sum(text in sent.text for sent in desk.chat.sent)


@pytest.mark.parametrize(
    "faults", [[LOST], [UNCONFIRMED], [None, LOST], [None, UNCONFIRMED], [LOST, UNCONFIRMED, None, UNCONFIRMED, LOST]]
)
async def test_an_announced_digest_is_shown_once(rewriting, faults):
    rewriting.chat.faults = list(faults)
    await rewriting.wait(hours=2)
    for _ in faults:
        await rewriting.wait(minutes=30)
    assert copies(rewriting) == 1 and rewriting.chat.seeded[rewriting.chat.sent[-1].id] == list(NUMBERS[:3])
    assert "⚠️" not in (await rewriting.wait(days=1))[-1].text


@pytest.mark.parametrize("faults", [[(Killed(), True)], [None, (Killed(), False)], [None, (Killed(), True)]])
async def test_an_announced_digest_is_shown_once_after_a_crash(rewriting, faults):
    rewriting.chat.faults = list(faults)
    await rewriting.wait(hours=2)
    rewriting.now += timedelta(minutes=10)
    await rewriting.restart()
    await rewriting.wait()
    assert copies(rewriting) == 1 and not rewriting.chat.faults and rewriting.chat.told == []


async def test_a_vote_counts_before_the_rewriting_is_confirmed(rewriting):
    rewriting.chat.faults = [None, UNCONFIRMED]
    [sent] = await rewriting.wait(hours=2)
    await rewriting.react(sent, NUMBERS[0])
    assert await rewriting.votes() == [(sent.content.stories[0].headline, 1)]


@pytest.mark.parametrize("faults", [[UNCONFIRMED], [None, (NotSent("Down."), False)]])
async def test_a_digest_that_was_only_announced_gives_its_stories_to_the_next(rewriting, faults):
    rewriting.chat.faults = list(faults)
    await rewriting.wait(hours=2)
    [sent] = await rewriting.wait(days=1)
    assert copies(rewriting) == 1 and "was missed on Monday" in sent.text


async def test_announcements_that_are_never_confirmed_do_not_flood(rewriting):
    rewriting.chat.faults = [UNCONFIRMED] * 100
    await rewriting.wait(hours=2)
    for _ in range(8):
        await rewriting.wait(minutes=2)
    assert len(rewriting.chat.sent) == 4
    assert ["is delayed" in text for _, text in rewriting.chat.told] == [True]


async def test_a_recap_is_announced_too(rewriting):
    await rewriting.say("schedule recap monday 07:00")
    rewriting.chat.faults = [LOST]
    await rewriting.wait(hours=1)
    await rewriting.wait(minutes=1)
    assert copies(rewriting, "Recap") == 1


@pytest.mark.parametrize("fault", [LOST, UNCONFIRMED])
async def test_a_digest_is_sent_again_only_if_the_channel_shows_that_it_never_arrived(listing, fault):
    listing.chat.faults = [fault]
    await listing.wait(hours=2)
    listing.chat.channel_fault = NotSent("Down.")
    await listing.wait(minutes=10)
    listing.chat.channel_fault = None
    await listing.wait(minutes=1)
    assert copies(listing) == 1


async def test_a_channel_that_cannot_be_looked_through_gets_no_second_copy(listing):
    listing.chat.faults = [LOST]
    await listing.wait(hours=2)
    listing.chat.channel_fault = Refused("Allow Read Message History.")
    await listing.wait(minutes=10)
    listing.chat.channel_fault = None
    assert await listing.wait(minutes=30) == [] and "may lack a message" in listing.chat.told[0][1]
