import pytest

from core.commands.sources.names import source_list
from core.domain.chat import Request
from core.sources.types import Endpoints, Poll, Source
from core.store.desk import desks
from core.store.news import sources
from tests.support.office import ELSEWHERE, FOOD, HERE, SPACE, cards


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("a.example/feed b.example/feed", ["a.example/feed", "b.example/feed"]),
        ("`https://a.example/f`, <https://b.example/f>;", ["https://a.example/f", "https://b.example/f"]),
        ("https://a.example/f,https://b.example/f", ["https://a.example/f", "https://b.example/f"]),
        ("tech,finance and Hacker News", ["tech", "finance", "hn"]),
        ("[A](https://a.example/f) r/rust", ["https://a.example/f", "r/rust"]),
        ("https://a.example/tag/a,b/feed", ["https://a.example/tag/a,b/feed"]),
        ("https://a.example/rss?q=oil price", ["https://a.example/rss?q=oil price"]),
    ],
)
def test_addresses_are_told_apart(typed, names):
    assert source_list(typed, Endpoints()) == names


async def test_add_follows_each_feed_and_names_those_that_fail(office):
    gone = office.site.serve("/gone", "", status=404)
    text = await office.say(f"add `{office.feed(SPACE[:1], 'one')}` {office.feed(FOOD[:1], 'two')}, {gone}?key=s3cret")
    assert "Following One (127.0.0.1) and Two (127.0.0.1)." in text
    assert "No. 3 (127.0.0.1) was not added" in text and "s3cret" not in text


@pytest.mark.parametrize("typed", ["1, 2", "1,2", "2 1", "#1 and #2", "1-2", "One and two", "`{one}` `{two}`"])
async def test_remove_takes_several_sources_or_none(office, typed):
    feeds = {name: office.feed([], name) for name in ("one", "two", "three")}
    await office.say(f"add {' '.join(feeds.values())}")
    assert "no such source" in await office.say("remove 1, 9")
    await office.say(f"remove {typed.format(**feeds)}")
    assert (await office.say("sources")).startswith("1 source\n1. Three")


async def test_a_renamed_source_keeps_its_name_on_this_desk_alone(office):
    for place in (HERE, ELSEWHERE):
        await office.say(f"add {office.feed([])}", place=place)
    assert "Wire (127.0.0.1) is now called “Back to Basics”" in await office.say("rename wire to Back to Basics")
    await office.say("rename Back to Basics to Road to Mars")
    office.feed(SPACE[:1])
    posted = {card.place: card.text for card in cards(await office.wait(hours=2))}
    assert "Road to Mars" in posted[HERE] and "Road to Mars" not in posted[ELSEWHERE]
    assert "“Orbit”" in await office.say("rename 1 Orbit")


async def test_hundreds_of_sources_come_whole_and_are_suggested_by_name(office):
    await office.say(f"add {office.feed([])}")
    more = [(Source("feed", f"https://site{n}.example/feed", f"Site {n}"), Poll()) for n in range(2, 201)]
    office.db.write_now(sources.follow_all, office.db.read_now(desks.find, HERE).id, more, office.now)
    [file] = (await office.reply("sources")).message.files
    assert len(file.content.splitlines()) == 200 and file.content.splitlines()[-1].startswith(b"200. Site 200")
    assert "\n177. Site 177" in await office.say("sources site177")

    [suggestion] = await office.newsroom.suggest(Request(HERE, "ann", "newsdesk remove"), "source", "SITE177")
    assert "No longer following Site 177" in await office.say(f"remove {suggestion.value}")
    assert await office.newsroom.suggest(Request(ELSEWHERE, "ann", "newsdesk remove"), "source", "") == []
