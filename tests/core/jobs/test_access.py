"""The office's loopback site stands for a host that the operator has allowed."""

import pytest

from core.domain.chat import NotSent, Place, Standing
from core.sources.http.web import Web
from tests.support.office import FOOD, HERE, SPACE, headlines

THEIRS = Place("fake", "theirs", "news")


@pytest.fixture
async def guarded(office):
    async with Web() as office.public_web:
        await office.restart()
        yield office


async def test_a_stranger_is_told_why_and_gets_no_desk(guarded):
    guarded.chat.standings["theirs"] = Standing.STRANGER
    for line in (f"add {guarded.feed(SPACE)}", "score A headline", "help"):
        assert "adding theirs to NEWSDESK_SERVERS" in await guarded.say(line, place=THEIRS)
    assert guarded.row_counts()["desks"] == guarded.site.hits("/wire") == 0


@pytest.mark.parametrize("standing", [Standing.GUEST, Standing.STRANGER])
async def test_an_untrusted_desk_is_served_but_no_command_or_poll_of_its_reaches_an_allowed_host(guarded, standing):
    address = guarded.feed(SPACE[:2])
    await guarded.say(f"add {address}", place=THEIRS)
    guarded.chat.standings["theirs"] = standing
    guarded.feed(FOOD)
    hits = guarded.site.hits("/wire")

    for verb in ("add", "score", "share", "like"):
        assert "private or local address" in await guarded.say(f"{verb} {address}", place=THEIRS)
    assert set(headlines(await guarded.wait(hours=2))) == set(SPACE[:2])
    assert "private or local address" in await guarded.say("sources", place=THEIRS)
    assert guarded.site.hits("/wire") == hits


async def test_a_private_source_that_both_follow_goes_on_for_the_trusted_desk_alone(guarded):
    address = guarded.feed(SPACE[:1])
    for place in (HERE, THEIRS):
        await guarded.say(f"add {address}", place=place)
    guarded.chat.standings["theirs"] = Standing.GUEST
    guarded.feed(FOOD[:1])

    posted = await guarded.wait(hours=2)
    assert FOOD[0] in headlines([sent for sent in posted if sent.place == HERE])
    assert FOOD[0] not in headlines([sent for sent in posted if sent.place == THEIRS])
    assert [text for _, text in guarded.chat.told if "no longer follows" in text and "NEWSDESK_SERVERS" in text]


async def test_while_the_platform_cannot_say_who_is_trusted_nothing_private_is_fetched_or_dropped(guarded):
    await guarded.say(f"add {guarded.feed(SPACE[:1])}")
    hits = guarded.site.hits("/wire")

    async def no_answer(place):
        raise NotSent("No connection.")

    guarded.chat.standing = no_answer
    await guarded.wait(hours=1)
    assert guarded.site.hits("/wire") == hits
    assert guarded.row_counts()["subscriptions"] == 1
