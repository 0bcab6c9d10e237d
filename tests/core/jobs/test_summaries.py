"""Every name here leads to the test's own loopback server, and no other name exists."""

import asyncio
import subprocess
import sys
import time
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import pytest

from core.digest.feedback import load_feedback
from core.domain.chat import Standing
from core.jobs import summaries
from core.sources.http import page_fetcher
from core.store.desk import desks
from core.store.news import stories
from tests.support.office import ELSEWHERE, HERE, SPACE, cards
from tests.support.waiting import until
from tests.support.web import Reply

HEADLINE = "Harbour bridge to close for repairs"
FACT = "Engineers found cracks in two steel cables of the bridge, and ferries will carry commuters until March."
PAGE = f'<title>{HEADLINE}</title><meta name="description" content="{FACT}">'
FIRST_FEED = "<rss><channel><item><title>Tram fares rise</title><guid>1</guid></item></channel></rss>"
HTML = {"Content-Type": "text/html"}


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(page_fetcher, "PAUSE", 0.0)


@asynccontextmanager
async def fetching(office):
    """Here paper.test stands for a public site, and wiki.test and vault.test for allowed private hosts."""
    names = ["paper.test", "wiki.test", "vault.test"]
    public = [f"{office.site.host}:{office.site.port}", "paper.test"]
    async with office.site.web(names) as office.web, office.site.web(names, allowed_hosts=public) as office.public_web:
        office.fetch_pages = True
        await office.restart()
        yield


async def follow(office, page=PAGE, link="http://paper.test/page", feed="{}", place=HERE):
    office.site.routes["/page"] = page if callable(page) or isinstance(page, Reply) else Reply(page, headers=HTML)
    address = office.feed([(HEADLINE, link, office.now)], keep=False)
    assert "Following" in await office.say(f"add {feed.format(address)}", place=place)
    await office.wait()


def stored_story(office, desk_id=1):
    reader = office.newsroom.services.models.reader_identity()
    [story] = office.db.read_now(stories.with_ids, desk_id, [1], reader)
    return story


async def test_a_fetched_summary_is_shown_ranked_by_and_voted_on(stored):
    await follow(stored)
    bare = stored_story(stored)
    assert not stored.site.hits("/page")  # Fetching is off so far.
    async with fetching(stored):
        await stored.wait()
        fuller = stored_story(stored)
        assert fuller.summary == FACT and fuller.is_read and fuller.vector @ bare.vector < 0.999
        await stored.newsroom.tidy()
        [card] = cards(await stored.wait(hours=2))
        assert FACT in card.text and stored.site.hits("/page") == 1
        await stored.react(card)
        await stored.wait(days=20)
        await stored.newsroom.tidy()
        desk = stored.db.read_now(desks.get, 1)
        [vote] = stored.db.read_now(load_feedback, desk, stored.now, "").votes
        assert (vote.story.id, vote.story.summary) == (bare.id, FACT)


async def test_a_new_sources_pages_do_not_wait_for_the_next_round(office):
    async with fetching(office):
        await office.say(f"add {office.site.serve('/first', FIRST_FEED)}")
        await office.wait()
        await office.wait(minutes=1)
        await follow(office)
        assert FACT in await office.say("preview")


async def test_a_summary_goes_with_its_story(stored):
    async with fetching(stored):
        await follow(stored)
        await stored.say("remove 1")
        await stored.newsroom.tidy()
        assert (stored.row_counts()["pages"], stored.row_counts()["stories"]) == (0, 0)


async def test_set_summaries_off_restores_the_bare_card(office):
    async with fetching(office):
        await follow(office)
        assert FACT in await office.say("preview")
        await office.say("set summaries off")
        assert FACT not in await office.say("preview")


async def test_one_desks_fetch_changes_nothing_in_another(office):
    async with fetching(office):
        await follow(office, feed="{}?key=s3cret")
        alone = await office.say("preview")
        await follow(office, place=ELSEWHERE)
        assert stored_story(office, 2).summary == FACT
        assert await office.say("preview") == alone and not stored_story(office).summary


async def test_desks_share_one_fetch(office):
    for place in (HERE, ELSEWHERE):
        await follow(office, place=place)
    async with fetching(office):
        await office.wait()
        assert [stored_story(office, desk).summary for desk in (1, 2)] == [FACT, FACT]
        assert (office.site.hits("/robots.txt"), office.site.hits("/page")) == (1, 1)


async def test_a_keyed_feeds_links_are_never_fetched(office):
    async with fetching(office):
        await follow(office, feed="{}?key=s3cret")
        assert {request.path for request in office.site.requests} == {"/wire"}


async def test_the_sample_desk_fetches_nothing(office):
    await office.newsroom.open_sample_desk(HERE, "admin", "UTC")
    pool = await office.newsroom.services.from_pool(office.db.read_now(desks.get, 1), office.now, lambda pool: pool)
    bare = [replace(story, summary="") for story in pool.snapshot.stories]
    assert pool.ranked and not summaries.candidates(replace(pool, snapshot=replace(pool.snapshot, stories=bare)))


@pytest.mark.parametrize(
    ("robots", "fetched"),
    [
        (Reply("User-agent: *\nDisallow: /pa*e$"), False),
        (Reply("User-agent: newsdesk\nDisallow: /\n\nUser-agent: *\nAllow: /"), False),
        (Reply("User-agent: other\nDisallow: /"), True),
        (Reply("User-agent: *\nCrawl-delay: 3600"), False),
        (Reply(status=503), False),
        (Reply(status=404), True),
    ],
)
async def test_robots_txt_is_honoured(office, robots, fetched):
    office.site.routes["/robots.txt"] = robots
    async with fetching(office):
        await follow(office)
        assert office.site.hits("/page") == fetched


async def test_robots_txt_holds_after_a_redirect(office):
    office.site.serve("/robots.txt", "User-agent: *\nDisallow: /page")
    office.site.redirect("/short", "/page")
    async with fetching(office):
        await follow(office, link="http://paper.test/short")
        assert (office.site.hits("/short"), office.site.hits("/page")) == (1, 0)


@pytest.mark.parametrize(
    ("feed", "link", "fetched"),
    [
        ("http://wiki.test/wire", "http://wiki.test/page", True),
        ("http://wiki.test/wire", "http://vault.test/page", False),
        ("http://wiki.test/wire", "http://wiki.test/to-vault", False),
        ("http://paper.test/wire", "http://wiki.test/page", False),
        ("http://paper.test/wire", "http://paper.test/to-vault", False),
    ],
)
async def test_a_private_hosts_page_is_fetched_only_for_its_own_feed(office, feed, link, fetched):
    office.site.redirect("/to-vault", "http://vault.test/page")
    async with fetching(office):
        await follow(office, link=link, feed=feed)
        assert office.site.hits("/page") == fetched == bool(stored_story(office).summary)


async def test_a_server_that_is_not_trusted_gets_no_private_page(office):
    async with fetching(office):
        office.site.serve("/page", PAGE, content_type="text/html")
        office.feed([(HEADLINE, "http://wiki.test/page", office.now)])
        await office.say("add http://wiki.test/wire")
        office.chat.standings["team"] = Standing.GUEST
        await office.wait()
        assert not office.site.hits("/page") and not stored_story(office).summary


@pytest.mark.parametrize(
    "page",
    [
        Reply(PAGE, 403, HTML),
        Reply(b"%PDF-1.7 " + PAGE.encode()),
        Reply(PAGE, headers={"Content-Type": "application/pdf"}),
        PAGE.replace(HEADLINE, "Just a moment..."),
        f'{PAGE}<meta name="robots" content="nosnippet">',
        f"<title>{HEADLINE}</title><p>Get unlimited access to our award-winning journalism, from one pound a week.</p>",
    ],
)
async def test_a_barrier_or_a_file_leaves_the_bare_card_and_is_asked_once(office, page):
    async with fetching(office):
        await follow(office, page)
        assert len(cards(await office.wait(hours=2))) == 1
        assert office.site.hits("/page") == 1 and not stored_story(office).summary


async def test_a_sites_slogan_gives_way_to_the_pages_text(office):
    slogan = "Independent local journalism, trusted by thousands of readers since the last century."
    article = f"<nav>Home</nav><article><h1>{HEADLINE}</h1><p>{FACT}</p><p>{'More words. ' * 200}</p></article>"
    async with fetching(office):
        await follow(office, f"<html><head>{PAGE.replace(FACT, slogan)}</head><body>{article}</body></html>")
        assert stored_story(office).summary.startswith(FACT) and len(stored_story(office).summary) <= 600


async def test_a_page_that_hangs_does_not_delay_the_digest(office):
    await follow(office)
    office.site.hang("/page")
    async with fetching(office):
        await office.newsroom.tick()
        await until(lambda: office.site.hits("/page"))
        office.now += timedelta(hours=2)
        while not cards(office.chat.sent):
            await office.newsroom.tick()
            await asyncio.sleep(0.02)
        assert not office.row_counts()["pages"]  # The fetch has not ended.
        await office.newsroom.stop_jobs()


async def test_only_the_best_are_fetched_and_a_host_is_paced(office, monkeypatch):
    monkeypatch.setattr(page_fetcher, "PAUSE", 0.1)
    monkeypatch.setattr(summaries, "BEST", 3)
    times = []
    office.site.serve("/page", lambda request: times.append(time.monotonic()) or PAGE)
    items = [(headline, f"http://paper.test/page?id={number}", office.now) for number, headline in enumerate(SPACE)]
    async with fetching(office):
        await office.say(f"add {office.feed(items)}")
        await office.wait()
    assert len(times) == 3 and all(later - earlier >= 0.1 for earlier, later in pairwise(times))


def test_the_bot_starts_without_loading_trafilatura():
    script = "import sys, bot.app; sys.exit('trafilatura' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
