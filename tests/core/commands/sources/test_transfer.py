import pytest

from core.domain.chat import Place
from core.sources.adding.opml import parse_opml
from core.sources.keys import is_keyed
from core.sources.types import Source
from tests.support.office import ELSEWHERE, FOOD, SPACE, cards


@pytest.fixture
async def desk(stored):
    await stored.say(f"add {stored.feed(SPACE)} {stored.feed(FOOD, 'paid')}?key=s3cret")
    for line in (
        "like rockets",
        "dislike Mars",
        "mute comet",
        "only Mars in Wire",
        "watch Intel INTC",
        'rename Wire to <"A&B">',
    ):
        await stored.say(line)
    return stored


async def test_copy_brings_the_set_up_without_votes_or_keyed_feeds(desk):
    await desk.react(cards(await desk.wait(hours=2))[0])
    text = await desk.say("copy <#news|news>", place=ELSEWHERE)
    assert "1 source, 2 interests, 2 mutes and 1 watched company" in text and "a key: Paid" in text
    for line in ("like", "mute"):
        assert await desk.say(line, place=ELSEWHERE) == await desk.say(line)
    assert "Intel" in await desk.say("watch", place=ELSEWHERE) and "Intel" in await desk.say("watch")
    preview = await desk.say("preview", place=ELSEWHERE)
    assert [headline for headline in SPACE + FOOD if headline in preview] == [SPACE[1]]
    assert await desk.votes(ELSEWHERE) == []
    assert "sources already" in await desk.say("copy <#news>", place=ELSEWHERE)


async def test_copy_needs_an_editor_of_both_desks_in_one_workspace(desk):
    await desk.say(f"add {desk.feed([], 'other')}", place=ELSEWHERE)
    for line in ("remove 1", "set editors add <@ann>"):
        await desk.say(line, place=ELSEWHERE)
    assert "no desk that you edit" in await desk.say("copy <#news>", "ann", ELSEWHERE)
    assert "no desk that you edit" in await desk.say("copy <#news>", place=Place("fake", "strangers", "other"))
    await desk.say("set editors add <@ann>")
    assert "Copied" in await desk.say("copy <#news>", "ann", ELSEWHERE)


async def test_an_admin_cannot_copy_a_channel_that_is_hidden_from_them(desk):
    desk.chat.outsiders.add("admin")
    assert await desk.say("copy <#news>", place=ELSEWHERE) == await desk.say("copy <#nowhere>", place=ELSEWHERE)
    assert "no desk yet" in await desk.say("sources", place=ELSEWHERE)


async def test_the_opml_is_always_private_and_leaves_out_keyed_feeds(desk):
    assert "Only this desk's editors" in await desk.say("export opml", "ann")
    reply = await desk.reply("export opml --public")
    assert not reply.public and "a key: Paid" in await desk.say("export opml")
    assert parse_opml(reply.message.files[0].content.decode()) == [('<"A&B">', desk.feed([]))]


@pytest.mark.parametrize(
    ("address", "keyed"),
    [
        ("https://a.example/feed?u=7", True),
        ("https://ann:pw@a.example/feed", True),
        ("https://a.example/private/feed.xml", True),
        ("https://a.example/feed/x7k2p9.rss", True),
        ("https://a.example/feeds/qwhzkcmvbtrplsdf.xml", True),
        ("https://a.example/alerts/feeds/01234567890123/98765432109876", True),
        ("https://www.reddit.com/r/rust/.rss?feed=abc", True),
        ("https://a.example/2024/technology/rss2.xml", False),
        ("https://a.example/rss/search?q=%22Intel%22&hl=en", False),
        ("https://www.reddit.com/r/ProgrammingLanguages/.rss", False),
        ("https://a.example/feeds/videos.xml?channel_id=UC1a2b3c4d5e6f7g8h9", False),
    ],
)
def test_an_address_that_may_hold_a_key_is_recognised(address, keyed):
    assert is_keyed(Source("feed", address, "A feed")) == keyed
