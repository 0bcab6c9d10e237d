from datetime import timedelta

import pytest

from core.search import ranking
from core.store.news import archive
from core.store.schema import stories
from tests.support.office import ELSEWHERE, FOOD, SPACE, cards

MERGER = "Chipmaker Veltrix agrees to buy rival Norasemi for $40 billion"


def listed(reply):
    return [line for line in reply.splitlines() if line.startswith("•")]


async def read_all(office):
    services = office.newsroom.services
    await services.reader.read_everything(services.background)


async def open_desk(office, headlines):
    await office.say(f"add {office.feed(headlines)}")
    await read_all(office)


def set_significance(office, headline):
    with office.db.engine.begin() as connection:
        connection.execute(stories.update().values(significance=0.1))
        connection.execute(stories.update().filter_by(headline=headline).values(significance=0.8))


async def test_a_story_is_found_by_its_meaning_or_a_name_from_among_more_than_are_loaded(stored, monkeypatch):
    monkeypatch.setattr(ranking, "LOADED", 3)
    await open_desk(stored, [*SPACE, *FOOD, MERGER])
    for words, headline in [("semiconductor takeover", MERGER), ("norasemi", MERGER), ("baking a loaf", FOOD[0])]:
        first, *_ = listed(await stored.say(f"search {words}", "ann"))
        assert headline in first and "4 Jan · not shown" in first
    assert (await stored.say("search Zorblax")).startswith("I found no stories on “Zorblax”.")


async def test_stories_that_are_not_yet_read_are_found_by_their_words(stored):
    await open_desk(stored, SPACE[:2])
    stored.feed([MERGER, "東京で新しい半導体工場が開設"])
    await stored.wait(minutes=30)
    for _ in range(2):
        assert MERGER in await stored.say("search Veltrix")
        assert "半導体工場" in await stored.say("search 半導体")
        await read_all(stored)


async def test_quoted_words_must_stand_as_they_are(office):
    await open_desk(office, SPACE)
    [only] = listed(await office.say('search "black hole"'))
    assert SPACE[3] in only
    assert not listed(await office.say('search "hole black"'))


@pytest.mark.parametrize("asked", ["for Veltrix", "that article about Veltrix", "$VLTX", "veltrix.example/deal"])
async def test_a_lead_in_a_watched_ticker_and_a_link_are_understood(office, asked):
    await open_desk(office, [(MERGER, "https://veltrix.example/deal", office.now), "An article about that one"])
    await office.say("watch Veltrix VLTX")
    [only] = listed(await office.say(f"search {asked}"))
    assert MERGER in only


async def test_a_name_alone_brings_its_biggest_news_first(office):
    await open_desk(office, ["Veltrix: a Veltrix fan reviews the Veltrix mug", MERGER])
    set_significance(office, MERGER)
    assert MERGER in listed(await office.say("search Veltrix"))[0]


async def test_a_name_with_a_sign_comes_before_its_letters(office):
    await open_desk(office, ["B is for Q, says a B and Q teacher", "Shoppers return to B&Q as the weather warms"])
    assert "Shoppers" in listed(await office.say("search B&Q"))[0]


async def test_an_event_is_listed_once_with_its_votes(stored):
    await open_desk(stored, [(MERGER, f"https://outlet{n}.example/deal", stored.now) for n in range(3)] + SPACE[:2])
    posted = {sent.content.headline: sent for sent in cards(await stored.wait(hours=2))}
    for member, emoji in [("ann", "👍"), ("ann", "🔥"), ("bob", "👍"), ("cy", "👎")]:
        await stored.react(posted[MERGER], emoji, member)
    await stored.react(posted[SPACE[0]], "👍")
    await stored.react(posted[SPACE[1]], "👎")
    [line] = listed(await stored.say("search Veltrix"))
    assert line.endswith("and 2 more outlets · 4 Jan · shown 4 Jan · 👍 2 👎 1")
    assert len(listed(await stored.say("search liked"))) == 2
    for asked in ("liked galaxy", "galaxy that we liked this week", "liked today galaxy"):
        [line] = listed(await stored.say(f"search {asked}"))
        assert SPACE[0] in line
    assert not listed(await stored.say("search liked mars rover"))


async def test_a_period_narrows_the_search_and_is_said_back(stored):
    await open_desk(stored, [MERGER, "Sunday Times in Monday merger talks"])
    await stored.say("pause")
    await stored.wait(days=3)
    assert not listed(await stored.say("search Veltrix yesterday"))
    assert (await stored.say("search Veltrix last week")).startswith("Stories on “Veltrix”, 28 Dec 2026 to 7 Jan 2027")
    assert len(listed(await stored.say("search on monday"))) == 2


async def test_only_an_editor_makes_a_search_public(office):
    await open_desk(office, SPACE[:1])
    assert not (await office.reply("search galaxy --public", "ann")).public
    assert (await office.reply("search galaxy --public")).public


async def test_posted_and_significant_stories_are_kept_for_a_year(stored):
    await open_desk(stored, FOOD[:1])
    await stored.wait(hours=2)
    await stored.say("pause")
    stored.feed([MERGER, SPACE[1]])
    await stored.wait(hours=1)
    await read_all(stored)
    set_significance(stored, MERGER)
    for _ in range(3):
        await stored.wait(days=110)
    await stored.newsroom.tidy()
    assert stored.row_counts()["stories"] == 2
    assert "shown 4 Jan" in await stored.say("search sourdough") and MERGER in await stored.say("search Veltrix")
    assert "came from Wire" in (why := await stored.say("why sourdough")) and "Shown on Monday 4 January" in why
    assert "Not shown" in await stored.say("why Veltrix")
    await stored.wait(days=40)
    await stored.newsroom.tidy()
    assert stored.row_counts()["stories"] == 0


@pytest.mark.parametrize("asked", ["search Veltrix", "recap month", "why Veltrix"])
async def test_what_another_desk_keeps_or_alone_has_is_never_found(office, asked):
    address = office.feed([])
    await office.say(f"add {address}")
    await office.say("pause")
    for line in (f"add {address}", f"add {office.feed(['Veltrix names a new chair'], 'theirs')}", "watch Veltrix"):
        await office.say(line, place=ELSEWHERE)
    office.feed([MERGER])
    await office.wait(hours=2)
    assert "new chair" not in (reply := await office.say(asked)) and MERGER in reply
    set_significance(office, "")
    office.now += timedelta(days=20)
    await office.newsroom.tidy()
    assert MERGER not in await office.say(asked)
    assert MERGER in await office.say("search Veltrix", place=ELSEWHERE)


async def test_a_very_large_desk_searches_its_latest_stories(office, monkeypatch):
    monkeypatch.setattr(archive, "MOST_SCANNED", 2)
    await open_desk(office, SPACE)
    ids, sketches = office.db.read_now(archive.sketches, 1, None)
    assert sorted(ids) == [7, 8] and len(sketches) == 2
