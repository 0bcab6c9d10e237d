"""Whatever is fetched here leads to the test's own loopback servers, even if the guard were broken."""

import pytest

from core.sources.adding.resolve import resolve
from core.sources.fetch import read_feed
from core.sources.http.guard import is_public
from core.sources.http.pages import read_page
from core.sources.types import FetchError
from models.errors import UserError
from tests.support.web import FakeResolver, Site, rss


def test_which_addresses_are_public():
    private = "127.0.0.1 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 127.1 nonsense"
    private += " :: ::1 fe80::1%eth0 fc00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert [address for address in private.split() if is_public(address)] == []
    assert all(map(is_public, ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]))


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "127.1", "2130706433", "0177.0.0.1", "0x7f.0.0.1", "[::ffff:127.0.0.1]", "inner.test"]
)
async def test_loopback_is_refused_in_any_spelling(site, host):
    site.serve("/", "private")
    async with site.web(names=["inner.test", "0x7f.0.0.1"], allowed_hosts=[]) as web:
        with pytest.raises(FetchError, match="NEWSDESK_ALLOWED_HOSTS"):
            await web.get(f"http://{host}:{site.port}/")
    assert site.requests == []


@pytest.mark.parametrize("host", ["127.0.0.1", "inner.test"])
async def test_a_redirect_or_a_declared_feed_is_guarded_too(site, host):
    inside = f"http://{host}:{site.port}/inside"
    site.serve("/inside", rss([("Private", "https://a.test/")]))
    site.redirect("/hop", inside)
    site.serve("/", f'<html><link rel="alternate" type="application/rss+xml" href="{inside}">')
    async with site.web(names=["news.test", "inner.test"], allowed_hosts=["news.test"]) as web:
        for attempt in (read_page(web, "http://news.test/hop"), resolve(web, "http://news.test/")):
            with pytest.raises(FetchError, match="private or local"):
                await attempt
    assert site.hits("/inside") == 0


async def test_listing_a_port_allows_no_other(site, web):
    with Site() as other:
        with pytest.raises(FetchError, match="private or local"):
            await web.get(other.serve("/", "private"))
        assert other.requests == []


async def test_the_operator_is_trusted(site):
    site.serve("/", "mine")
    async with site.web(allowed_hosts=[], trusted=True, resolver=FakeResolver(["inner.test"], site.port)) as web:
        assert (await web.get(site.url())).body == (await web.get("http://inner.test/")).body == b"mine"


async def test_no_file_is_read_for_chat(site, web, tmp_path):
    feed = tmp_path / "feed.xml"
    feed.write_text(rss([("Private", "https://a.test/")]))
    for text in (str(feed), feed.as_uri(), site.redirect("/hop", feed.as_uri())):
        for read in (resolve, read_feed, read_page):
            with pytest.raises(UserError, match=r"no web address|names no source"):
                await read(web, text)


async def test_a_body_that_is_a_link_is_not_fetched_by_the_parser(site, web):
    with pytest.raises(FetchError, match="no feed"):
        await read_feed(web, site.serve("/feed", site.url("/inside")))
    assert site.hits("/inside") == 0
