import asyncio
import gzip
import time
import traceback
from datetime import UTC, datetime

import pytest

from core.sources.fetch import poll
from core.sources.http import web as web_module
from core.sources.http.web import AT_ONCE, AT_ONCE_PER_HOST, retry_after
from core.sources.types import FetchError, Source
from tests.support.web import FakeResolver, Reply, Site, rss

FEED = rss([("Rates rise", "https://a.test/rates")])


async def test_an_unchanged_feed_is_not_sent_again(site, web):
    sent = {"ETag": 'W/"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}

    def conditional(request):
        asked = [request.headers["If-None-Match"], request.headers["If-Modified-Since"]]
        return Reply(status=304) if asked == list(sent.values()) else Reply(FEED, headers=sent)

    source = Source("feed", site.serve("/feed", conditional), "Wire")
    first = await poll(web, source, {})
    second = await poll(web, source, first.cursor)
    assert (len(first.entries), first.unchanged) == (1, False)
    assert (second.entries, second.unchanged, second.cursor["ETag"]) == ((), True, sent["ETag"])


async def test_a_cookie_lasts_for_one_fetch_and_stays_on_its_site(site, web):
    def gate(request):
        return FEED if request.headers["Cookie"] == "seen=a/b" else Reply(status=301, headers={"Location": "/welcome"})

    site.serve("/feed", gate)
    site.serve("/welcome", "", 301, {"Location": "/feed", "Set-Cookie": "seen=a/b; Path=/"})
    for _ in range(2):
        response = await web.get("http://news.test/feed")
        assert (response.text(), response.moved_to) == (FEED, None)
    assert site.hits("/welcome") == 2
    site.serve("/away", "", 302, {"Location": site.serve("/other", FEED), "Set-Cookie": "seen=1; Path=/"})
    await web.get("http://news.test/away")
    assert site.requests[-1].headers["Cookie"] is None


async def test_a_server_that_wants_a_contact_gets_the_operators(site, web):
    url = site.serve("/", lambda request: FEED if "ops@firm.test" in request.headers["User-Agent"] else Reply("", 403))
    with pytest.raises(FetchError, match="NEWSDESK_CONTACT"):
        await web.get(url)
    async with site.web(contact="ops@firm.test") as introduced:
        assert (await introduced.get(url)).text() == FEED


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("120", 120), ("Mon, 01 Jan 2024 00:05:00 GMT", 300), ("Sun, 31 Dec 2023 00:00:00 GMT", 0), ("9" * 30, 86400)],
)
def test_retry_after(header, seconds):
    assert retry_after(header, datetime(2024, 1, 1, tzinfo=UTC)) == seconds


@pytest.mark.parametrize(("header", "seconds"), [("90", 90), ("soon", None)])
async def test_a_refusal_carries_its_wait(site, web, header, seconds):
    with pytest.raises(FetchError, match="429") as raised:
        await web.get(site.serve("/", "", 429, {"Retry-After": header}))
    assert (raised.value.retry_after, raised.value.status) == (seconds, 429)


async def test_only_permanent_redirects_move_a_source(site, web):
    site.serve("/feed", FEED)
    site.redirect("/today", "/feed", 302)
    site.redirect("/old", "/today", 301)
    assert (await web.get(site.url("/old"))).moved_to == site.url("/today")
    assert (await web.get(site.redirect("/visit", "/old", 307))).moved_to is None


async def test_a_password_follows_a_redirect_only_on_its_own_site(site, web):
    site.serve("/feed", FEED)
    site.redirect("/same", "http://news.test/feed")
    site.redirect("/away", site.url("/feed"))
    await web.get("http://me:pw@news.test/same")
    assert site.requests[-1].headers["Authorization"] == "Basic bWU6cHc="
    await web.get("http://me:pw@news.test/away")
    assert site.requests[-1].headers["Authorization"] is None


async def test_the_size_cap_counts_decompressed_bytes(site, web, monkeypatch):
    monkeypatch.setattr(web_module, "MAX_BYTES", 2**20)
    with pytest.raises(FetchError, match="more than 1 MB"):
        await web.get(site.serve("/", gzip.compress(b" " * 2**21), headers={"Content-Encoding": "gzip"}))


async def test_the_deadline_covers_all_redirects(site):
    site.serve("/slow", lambda request: time.sleep(0.1) or Reply(status=302, headers={"Location": "/slow"}))
    async with site.web(deadline=0.25) as web:
        with pytest.raises(FetchError, match="did not answer"):
            await web.get(site.url("/slow"))


async def test_a_hung_server_blocks_no_other(site):
    with Site() as hung:
        async with site.web(allowed_hosts=[site.host]) as web:
            stuck = [asyncio.create_task(web.get(hung.hang("/"))) for _ in range(2 * AT_ONCE)]
            await asyncio.sleep(0)
            assert (await web.get(site.serve("/", "fine"))).body == b"fine"
            assert not any(task.done() for task in stuck)
            assert len(hung.requests) <= AT_ONCE_PER_HOST
            for task in stuck:
                task.cancel()
            await asyncio.gather(*stuck, return_exceptions=True)


async def test_waiting_for_a_slot_does_not_eat_the_deadline(site, monkeypatch):
    monkeypatch.setattr(web_module, "AT_ONCE_PER_HOST", 1)
    url = site.serve("/", lambda request: time.sleep(0.05) or "fine")
    async with site.web(deadline=0.6) as web:
        started = time.monotonic()
        assert {response.body for response in await asyncio.gather(*(web.get(url) for _ in range(14)))} == {b"fine"}
        assert time.monotonic() - started > web.deadline


async def test_a_feed_returns_after_a_dns_outage(site):
    site.serve("/", FEED)
    resolver = FakeResolver([], site.port)
    async with site.web(names=["news.test"], resolver=resolver) as web:
        with pytest.raises(FetchError, match="was not found"):
            await web.get("http://news.test/")
        resolver.names.add("news.test")
        assert (await web.get("http://news.test/")).status == 200


async def test_the_system_resolver_finds_localhost(site):
    async with site.web(allowed_hosts=[], resolver=None) as web:
        with pytest.raises(FetchError, match="localhost is a private"):
            await web.get(f"http://localhost:{site.port}/")


@pytest.mark.parametrize(
    "reply",
    [
        Reply(status=500),
        Reply(status=304),
        Reply("<html>/SECRET</html>"),
        Reply("short", headers={"Content-Length": "100"}),
        Reply("not gzip", headers={"Content-Encoding": "gzip"}),
        Reply(status=302, headers={"Location": "/SECRET?key=SECRET"}),
        Reply(status=302, headers={"Location": "http://[SECRET"}),
        Reply(status=302, headers={"Location": "http://gone.test/SECRET"}),
    ],
)
async def test_no_failure_shows_more_of_an_address_than_the_host(site, web, reply):
    site.serve("/SECRET", lambda request: reply)
    source = Source("feed", "http://me:SECRET@news.test/SECRET?key=SECRET", "Wire")
    with pytest.raises(FetchError) as raised:
        await poll(web, source, {})
    assert "SECRET" not in "".join(traceback.format_exception(raised.value)) + repr(source) + source.label
    assert source.label == "Wire (news.test)"
