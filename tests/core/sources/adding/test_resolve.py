import pytest

from core.sources.adding.names import feed_source, named_source
from core.sources.adding.packs import packs
from core.sources.adding.resolve import MAX_OPML_FEEDS, resolve
from core.sources.types import Endpoints
from models.errors import UserError
from tests.support.web import rss

FEED = rss([("Rates rise", "https://a.test/rates")], "Wire")


def opml(*outlines):
    return f'<opml version="1.0"><body>{"".join(f"<outline {outline}/>" for outline in outlines)}</body></opml>'


@pytest.mark.parametrize(
    ("texts", "kind", "address"),
    [
        (["hn", " Hacker News ", "https://news.ycombinator.com/"], "hn", "hn"),
        (["r/Rust", "/r/rust/", "https://old.reddit.com/r/rust"], "feed", "https://www.reddit.com/r/rust/.rss"),
        (["@A.bsky.social", "a.bsky.social", "https://bsky.app/profile/a.bsky.social"], "bluesky", "a.bsky.social"),
        (["@A@m.test", "a@m.test", "https://m.test/@a", "https://other.test/@a@m.test"], "mastodon", "a@m.test"),
        (["a.test", "HTTPS://A.test:443/#top", "feed://a.test"], "feed", "https://a.test/"),
        (["https://me:pw@a.test/Feed?source=Key"], "feed", "https://me:pw@a.test/Feed?source=Key"),
    ],
)
def test_spellings_of_one_source_agree(texts, kind, address):
    sources = [named_source(text, Endpoints()) for text in texts]
    assert {(source.kind, source.address) for source in sources} == {(kind, address)}


@pytest.mark.parametrize(
    "text", ["", "cooking", "two words.test", "r/", "ftp://a.test", "http://", "http://[]@", "a.b" * 9999], ids=len
)
async def test_what_names_no_source_is_told_the_choices(web, text):
    with pytest.raises(UserError, match="finance, tech, ml"):
        await resolve(web, text)


async def test_a_feed_keeps_the_address_given_and_comes_with_its_first_poll(site, web):
    url = site.serve("/feed", FEED, headers={"ETag": "1"})
    [(source, first)] = (await resolve(web, site.redirect("/old", url, 301))).sources
    assert (source.address, source.title, first.cursor, first.moved_to) == (
        site.url("/old"),
        "Wire",
        {"ETag": "1"},
        url,
    )
    assert [entry.headline for entry in first.entries] == ["Rates rise"]
    assert site.hits("/feed") == 1


@pytest.mark.parametrize(
    ("page", "address"),
    [
        (
            '<link type="application/rss+xml" href="/comments/feed"><link type="application/rss+xml" href="/broken">'
            '<link rel="alternate" type="application/atom+xml" href="main?mod=rss">',
            "http://news.test/main?mod=rss",
        ),
        ('<a href="/posts.rss">Subscribe</a>', "http://news.test/posts.rss"),
        ("<p>No link at all", "http://news.test/index.xml"),
    ],
)
async def test_a_sites_feed_is_discovered(site, web, page, address):
    site.serve("/", f"<!doctype html>{page}", content_type="text/html")
    for path in ("/comments/feed", "/main", "/posts.rss", "/index.xml"):
        site.serve(path, FEED)
    [(source, _)] = (await resolve(web, "news.test")).sources
    assert source.address == address


async def test_a_site_without_a_feed_says_so(site, web):
    site.serve("/", "<html><p>Hello")
    with pytest.raises(UserError, match=r"news\.test is no feed, and I found none"):
        await resolve(web, "http://news.test")


async def test_a_profile_link_that_is_not_mastodons_is_taken_for_a_site(site, web):
    site.serve("/@writer", '<html><link type="application/rss+xml" href="/writer.xml">')
    site.serve("/writer.xml", FEED)
    [(source, _)] = (await resolve(web, "http://news.test/@writer")).sources
    assert (source.kind, source.address) == ("feed", "http://news.test/writer.xml")


async def test_a_subreddit(site, web):
    site.serve("/reddit/r/rust/.rss", FEED)
    [(source, first)] = (await resolve(web, "r/Rust")).sources
    assert (source.title, len(first.entries)) == ("r/rust", 1)


async def test_an_opml_file_gives_the_feeds_that_work_and_names_the_rest(site, web):
    listing = opml(
        f'text="Q & A" description="the "best" <b>one</b>" xmlUrl="{site.serve("/a", FEED)}"',
        f'text="Twice" xmlUrl="{site.redirect("/b", "/a", 301)}"',
        'text="Café" xmlUrl="http://news.test/gone"',
        'text="http://news.test/x?key=SECRET" xmlUrl="http://news.test/x?key=SECRET"',
        'text="Local" xmlUrl="file:///feed.xml"',
    )
    resolved = await resolve(web, site.serve("/list", listing))
    assert [source.address for source, _ in resolved.sources] == [site.url("/a")]
    assert [name for name, _ in resolved.failed] == ["Café (news.test)", "news.test", "Local"]
    assert "404" in resolved.failed[0][1]


@pytest.mark.parametrize(("count", "cause"), [(0, "no feeds"), (1, "404"), (MAX_OPML_FEEDS + 1, "Split it")])
async def test_an_unusable_opml_file_is_refused(site, web, count, cause):
    listing = opml(*(f'xmlUrl="http://news.test/{number}"' for number in range(count)))
    with pytest.raises(UserError, match=cause):
        await resolve(web, site.serve("/list", listing))
    assert len(site.requests) <= 2


@pytest.mark.parametrize("name", ["finance", "tech", "ml"])
async def test_a_pack_brings_its_interests_even_offline(web, name):
    resolved = await resolve(web, name.title())
    assert resolved.interests
    assert len(resolved.failed) == len(packs()[name].sources) >= 5
    assert all(feed_source(source.address).address == source.address for source in packs()[name].sources)


@pytest.mark.parametrize("reply", [("", 429), ("", 403), ("<html>Blocked", 200)])
async def test_a_subreddit_that_fails_names_reddits_limits(site, web, reply):
    site.serve("/reddit/r/rust/.rss", *reply)
    with pytest.raises(UserError, match="one feed request a minute"):
        await resolve(web, "r/rust")


def test_no_pack_depends_on_a_host_that_turns_servers_away():
    hosts = {source.host for pack in packs().values() for source in pack.sources}
    assert not [host for host in hosts if host.endswith(("reddit.com", "substack.com"))]


@pytest.mark.parametrize(
    ("page", "own_feed", "chosen", "other"),
    [
        ("/topics/energy/", "/topics/energy/feed/", "Energy", "Everything"),
        ("/energy", "/feeds/energy.xml", "Energy", "Everything"),
        ("/energy/index.html", "/feeds/7.xml", "Energy", "Everything"),
        ("/?cat=7", "/rss?cat=7", "Energy", "Everything"),
        ("/", "/energy/feed/", "Everything", "Energy"),
    ],
)
async def test_a_sections_page_gives_its_own_feed_and_names_the_other(site, web, page, own_feed, chosen, other):
    feeds = {
        "/all": "Everything",
        "/all.atom": "Everything",
        f"{page.partition('?')[0]}c": "Comments",
        own_feed: "Energy",
    }
    for path, title in feeds.items():
        site.serve(path.partition("?")[0], rss([("T", "https://a.test/t")], title))
    links = "".join(f'<link type="application/rss+xml" title="{title}" href="{path}">' for path, title in feeds.items())
    site.serve(page.partition("?")[0], f"<html>{links}")
    resolved = await resolve(web, f"http://news.test{page}")
    assert [source.title for source, _ in resolved.sources] == [chosen]
    assert resolved.passed_over == (f"{other} (news.test)",)
