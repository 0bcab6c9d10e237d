"""Nothing that one desk does shows in another."""

import random
from datetime import timedelta

import pytest
from sqlalchemy import select

from core.domain.chat import Place
from core.store.news import sources, stories
from core.store.schema import sources as source_rows
from tests.support.office import ELSEWHERE, FOOD, HERE, SPACE, cards, headlines, open_office
from tests.support.web import rss

SECRET = "Board approves the confidential takeover of a rival"
NEIGHBOUR = Place("fake", "team", "neighbour")


def private_feed(office):
    office.site.serve("/keyed", rss([(SECRET, "https://firm.example/memo?key=s3", office.now)], "Insiders"))
    return office.site.url("/keyed?key=s3")


def opml(*feeds):
    outlines = "".join(f'<outline text="{title}" xmlUrl="{address}"/>' for title, address in feeds)
    return f"<opml><body>{outlines}</body></opml>"


async def seen_here(home, monkeypatch, seed, with_neighbour):
    """Every reply and post of one desk over three days, while a neighbour does as it likes, or is absent."""
    monkeypatch.setenv("NEWSDESK_HOME", str(home))
    monkeypatch.setattr("core.commands.editions.preview.WAIT_FOR_POSTING", 600)  # The reply to `now` depends on it.
    world, neighbour = random.Random(seed), random.Random(-seed)
    unpublished = world.sample(SPACE + FOOD, 16)
    seen = []
    async with open_office() as office:
        site = office.site
        if with_neighbour:  # Its desk, its source and these stories all come first in the store.
            await office.say(f"add {office.feed(FOOD + SPACE, 'theirs')}", place=NEIGHBOUR)
        await office.say(f"add {office.feed([], 'own')}")
        await office.say("set size 3")
        await office.say("follow astronomy, recipes", "ann")
        await office.say("pause")  # A scheduled digest would race the polls of its own tick.
        feeds = [office.feed([], name) for name in ("wire", "post")]
        keyed = private_feed(office)
        listing = site.serve("/list", opml(("Renamed", feeds[0]), ("Also renamed", feeds[1])))

        async def meddle():
            headline, address = neighbour.choice(SPACE + FOOD), neighbour.choice(feeds)
            page = site.serve("/page", f"<title>{headline}</title>", content_type="text/html")
            for line in neighbour.sample(
                [f"add {address}", f"add {keyed}", f"add {listing}", f"share {page}", "remove 1", "mute bread", "now"],
                3,
            ):
                await office.say(line, place=NEIGHBOUR)
            await office.say(f"set alerts {neighbour.choice(['on', 'on', 'off'])}", place=NEIGHBOUR)
            site.redirect("/keyed", address, 301) if neighbour.random() < 0.5 else private_feed(office)
            for sent in cards(office.chat.sent)[-3:]:
                if sent.place == NEIGHBOUR:
                    await office.react(sent, neighbour.choice("👍👎"), "bob")

        for _ in range(14):
            name = world.choice(["wire", "post"])
            headline = unpublished.pop()
            item = (headline, office.link(headline), office.now if world.random() < 0.7 else None)
            office.feeds[name] = office.feeds[name][: world.choice([0, 1, 9])]
            others = [f"{headline}, says report {world.randrange(100)}", world.choice(SPACE + FOOD)]
            office.feed([item, *others[: world.randrange(3)]], name)
            began = office.now
            if with_neighbour:
                await meddle()
            office.now = began + timedelta(seconds=10)
            line = world.choice([f"add {feeds[0]}", f"add {feeds[1]}", "sources", "preview", f"why {item[1]}"])
            seen.append(await office.say(line))
            posted = await office.wait(minutes=world.choice([1, 12, 30, 30, 600, 900]))
            if world.random() < 0.4:
                seen.append(await office.say("now"))
            for sent in posted + await office.wait():
                if sent.place == HERE:
                    seen.append(sent.text)
                    if cards([sent]):
                        await office.react(sent, world.choice("👍👎"))
        seen += [await office.say("sources"), await office.votes(), office.chat.told]
        for line in ("search Mars", f"search {SECRET}", "search liked", "search this week", "recap", "why bread"):
            seen.append(await office.say(line))
    return seen


@pytest.mark.parametrize("seed", range(1, 4))
async def test_a_desk_sees_the_same_whatever_its_neighbour_does(tmp_path, monkeypatch, seed):
    alone = await seen_here(tmp_path / "alone", monkeypatch, seed, with_neighbour=False)
    assert any(headline in str(alone) for headline in SPACE + FOOD)
    assert await seen_here(tmp_path / "beside", monkeypatch, seed, with_neighbour=True) == alone


async def test_a_keyed_feed_that_once_redirects_to_a_public_one_stays_private(stored):
    public = stored.feed(SPACE[:1])
    await stored.say(f"add {private_feed(stored)}", place=ELSEWHERE)
    stored.site.redirect("/keyed", public, 301)
    await stored.wait(minutes=30)
    await stored.say(f"add {public}")
    await stored.say(f"add {private_feed(stored)}", place=NEIGHBOUR)
    posted = await stored.wait(hours=2)
    assert headlines([sent for sent in posted if sent.place == HERE]) == SPACE[:1]
    assert headlines([sent for sent in posted if sent.place == NEIGHBOUR]) == [SECRET]
    assert "1. Wire" in await stored.say("sources")


async def test_desks_with_one_address_share_its_fetch_and_soon_its_rows(stored):
    address = stored.feed(SPACE[:1])
    await stored.say(f"add {address}", place=ELSEWHERE)
    stored.feed(SPACE[1:2], keep=False)
    await stored.say(f"add {address}")
    assert SPACE[1] not in await stored.say("preview", place=ELSEWHERE)
    assert SPACE[0] not in await stored.say("preview")
    await stored.wait(days=1)
    before = stored.row_counts()["shares"]
    stored.feed(SPACE[2:3])
    await stored.wait(minutes=30)
    assert (stored.site.hits("/wire"), stored.row_counts()["shares"]) == (4, before + 1)
    found = stored.db.read_now(stories.seen_since, 2, stored.now - timedelta(days=2), 10)
    assert [len(each.shares) for each in found] == [1, 1]


async def test_a_desk_does_not_inherit_anothers_failures(office):
    address = office.feed(SPACE[:1])
    await office.say(f"add {address}", place=ELSEWHERE)
    office.site.serve("/wire", "", status=500)
    await office.wait(minutes=30)
    await office.say(f"add {office.feed([])}")
    assert "working" in await office.say("sources")
    assert "failing" in await office.say("sources", place=ELSEWHERE)


async def test_a_title_given_by_a_name_a_list_or_an_editor_is_kept_and_is_the_desks_own(stored):
    named = stored.site.serve("/reddit/r/rust/.rss", rss([], "The Rust Language"))
    untitled = stored.site.serve("/untitled", rss([], ""))
    await stored.say("add r/rust")
    await stored.say(f"add {stored.site.serve('/list', opml(('Our name', untitled)))}")
    await stored.say(f"add {stored.feed([])}")
    for address in (named, untitled, stored.feed([])):
        await stored.say(f"add {address}", place=ELSEWHERE)
    stored.db.write_now(sources.rename, 1, 3, "Renamed")
    stored.site.serve("/wire", rss([], "New masthead"))
    await stored.wait(minutes=30)
    titles = [[each.source.title for each in stored.db.read_now(sources.followed, desk)] for desk in (1, 2)]
    assert titles == [["r/rust", "Our name", "Renamed"], ["The Rust Language", "127.0.0.1", "New masthead"]]


async def test_a_title_that_repeats_the_key_of_the_address_given_is_hidden_after_a_redirect(office):
    office.site.redirect("/keyed", office.site.serve("/mine", rss([], "Feed for owl")), 301)
    said = await office.say(f"add {office.site.url('/keyed?k=owl')}")
    await office.wait(minutes=30)
    assert "owl" not in said + await office.say("sources")


@pytest.mark.parametrize("status", [301, 302])
async def test_a_desk_is_told_once_when_a_source_moves_to_another_site(office, status):
    await office.say(f"add {office.feed(SPACE[:1])}")
    office.feed(SPACE[1:2], "elsewhere")
    office.site.redirect("/wire", "http://buyer.test/elsewhere", status)
    async with office.site.web(["buyer.test"]) as office.public_web:
        await office.restart()
        assert "moved from 127.0.0.1 to buyer.test" in (await office.wait(hours=2))[0].text
        assert "moved" not in (await office.wait(days=1))[0].text
        assert "moved from 127.0.0.1 to buyer.test" in await office.say("sources")


async def test_a_redirect_to_a_very_long_address_is_followed(stored):
    far = f"{stored.feed(SPACE[:1])}?session={random.Random(0).randbytes(2000).hex()}"
    listing = opml(("Near", stored.feed(FOOD[:1], "food")), ("Far", stored.site.redirect("/far", far, 301)))
    assert "Following Food (127.0.0.1) and Wire" in await stored.say(f"add {stored.site.serve('/list', listing)}")
    stored.feed(SPACE[1:2])
    assert set(headlines(await stored.wait(hours=2))) == {FOOD[0], *SPACE[:2]}


async def test_a_list_of_feeds_is_added_whole_or_not_at_all(stored, monkeypatch):
    add_shares = stories.add_shares

    def fail_for_the_second(connection, source_id, *rest, **options):
        if source_id > 1:
            raise RuntimeError("The store broke down.")
        add_shares(connection, source_id, *rest, **options)

    monkeypatch.setattr(stories, "add_shares", fail_for_the_second)
    listing = opml(("One", stored.feed(FOOD[:1], "food")), ("Two", stored.feed(SPACE[:1])))
    assert "Following" not in await stored.say(f"add {stored.site.serve('/list', listing)}")
    assert stored.db.read_now(lambda connection: connection.execute(select(source_rows)).all()) == []
