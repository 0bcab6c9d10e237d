import json

import pytest

from core.sources.adding.resolve import resolve
from core.sources.fetch import poll
from core.sources.types import FetchError, Source

FEED = "/bluesky/xrpc/app.bsky.feed.getAuthorFeed"
STATUSES = "/mastodon/m.test/api/v1/accounts/7/statuses"
BLUESKY = Source("bluesky", "desk.test", "@desk.test")
MASTODON = Source("mastodon", "desk@m.test", "@desk@m.test")
HIDDEN = [{"val": "!no-unauthenticated"}]


def profile(handle, labels=()):
    return {"did": f"did:plc:{handle}", "handle": handle, "labels": labels}


def skeet(minute, author="desk.test", link=None, card=None, labels=()):
    facets = [{"features": [{"uri": link}]}] if link else []
    at = f"2024-01-01T00:{minute:02}:00Z"
    record = {"text": "Worth reading news.test/a...", "facets": facets}
    post = {"uri": f"at://{minute}", "author": profile(author, labels), "record": record, "indexedAt": at}
    if card:
        post["embed"] = {"external": {"uri": card, "title": "From the card", "description": ""}}
    return {"post": post} | ({"reason": {"by": profile("desk.test"), "indexedAt": at}} if author != "desk.test" else {})


def toot(number, link="https://a.test/", author="desk", **fields):
    content = f'<p>Look <a href="https://m.test/tags/x">#<span>x</span></a> <a href="{link}">{link}</a></p>'
    return {"id": str(number), "account": {"acct": author}, "content": content} | fields


def shares(found):
    return [(entry.headline, entry.url, entry.account, entry.reshared_from) for entry in found.entries]


async def test_bluesky_posts_reposts_and_quotes_are_shares(site, web):
    site.redirect("/short", "http://news.test/long?utm_source=x", 301)
    site.serve("/page", "<title>From the page</title>")
    quote = skeet(3)
    quoted = skeet(0, link="http://news.test/page")["post"]
    quote["post"]["embed"] = {"record": {"author": profile("quoted.test"), "value": quoted["record"]}}
    feed = [
        skeet(6, link="http://bit.ly/short", card="http://bit.ly/short"),
        skeet(5, "writer.test", link="http://news.test/page"),
        skeet(4, link="http://news.test/paywall"),
        quote,
        skeet(2, "shy.test", card="https://a.test/hidden", labels=HIDDEN),
        skeet(1, card="https://media.tenor.com/cat.gif"),
        {"post": None},
    ]
    site.serve(FEED, {"feed": feed})
    [(source, first)] = (await resolve(web, "@Desk.test")).sources
    assert source == BLUESKY
    assert shares(first) == [
        ("From the card", "http://news.test/long", "@desk.test", ""),
        ("From the page", "http://news.test/page", "@desk.test", "@writer.test"),
        ("Worth reading", "http://news.test/paywall", "@desk.test", ""),
        ("From the page", "http://news.test/page", "@desk.test", "@quoted.test"),
    ]
    assert site.hits("/long") == 0


async def test_bluesky_pages_back_to_the_last_poll_and_follows_a_renamed_account(site, web):
    posts = [skeet(minute, card=f"https://a.test/{minute}") for minute in (4, 3, 2, 1)]
    site.serve(FEED, {"feed": posts[3:], "cursor": "more"})
    first = await poll(web, BLUESKY, {})
    posts[0]["post"]["author"]["handle"] = posts[2]["post"]["author"]["handle"] = "renamed.test"
    site.serve(FEED, lambda request: {"feed": posts[2:] if "cursor" in request.query else posts[:2], "cursor": "more"})
    second = await poll(web, BLUESKY, first.cursor)
    assert [entry.item_id for entry in second.entries] == ["at://4", "at://3", "at://2"]
    assert (site.requests[-1].query["actor"], second.moved_to) == ("did:plc:desk.test", "renamed.test")
    assert (await poll(web, BLUESKY, second.cursor)).entries == ()


async def test_a_hidden_or_unknown_bluesky_account_is_refused(site, web):
    site.serve(FEED, {"feed": [skeet(1, card="https://a.test/", labels=HIDDEN)]})
    with pytest.raises(FetchError, match="signed in"):
        await poll(web, BLUESKY, {})
    site.serve(FEED, {"error": "InvalidRequest"}, 400)
    with pytest.raises(FetchError, match=r"no public account @desk\.test"):
        await poll(web, BLUESKY, {})


async def test_mastodon_posts_and_boosts_are_shares(site, web):
    site.serve("/mastodon/m.test/api/v1/accounts/lookup", {"id": "7"})
    card = {"url": "https://a.test/card", "title": "From the card"}
    statuses = [
        toot(4, card=card),
        toot(3, reblog=toot(1, author="Neighbour")),
        toot(2, reblog=toot(1, author="far@o.test", visibility="private")),
        {"id": "1"},
    ]
    site.serve(STATUSES, statuses)
    [(source, first)] = (await resolve(web, "https://m.test/@desk")).sources
    assert source == MASTODON
    assert shares(first) == [
        ("From the card", "https://a.test/card", "@desk@m.test", ""),
        ("Look #x", "https://a.test/", "@desk@m.test", "@neighbour@m.test"),
    ]
    assert first.cursor["newest"] == "4"


async def test_mastodon_pages_back_to_the_last_poll(site, web):
    def statuses(request):
        numbers = range(int(request.query.get("max_id", 101)) - 1, int(request.query["since_id"]), -1)
        return [toot(number) for number in numbers[:40]]

    site.serve(STATUSES, statuses)
    found = await poll(web, MASTODON, {"server": "m.test", "id": "7", "newest": "50"})
    assert [int(entry.item_id) for entry in found.entries] == list(range(100, 50, -1))
    assert (await poll(web, MASTODON, found.cursor)).cursor == found.cursor


async def test_a_mastodon_handle_may_name_another_domain_than_its_server(site, web):
    with pytest.raises(FetchError, match="no Mastodon account"):
        await resolve(web, "@desk@brand.test")
    site.serve("/mastodon/brand.test/.well-known/webfinger", {"links": [{"rel": "self", "href": "https://m.test/u"}]})
    site.serve("/mastodon/m.test/api/v1/accounts/lookup", {"id": "7"})
    site.serve(STATUSES, [toot(1)])
    [(_, first)] = (await resolve(web, "@desk@brand.test")).sources
    assert first.entries[0].account == "@desk@brand.test"


async def test_recorded_replies(site, web, corpus):
    for name, domain in (("getAuthorFeed", "psky.app"), ("getListFeed", "github.com")):
        site.serve(FEED, (corpus / f"api/bluesky/{name}.json").read_bytes())
        [entry] = (await poll(web, BLUESKY, {})).entries
        assert (entry.domain, entry.account) == (domain, "@shinyakato.dev")
    statuses = json.loads((corpus / "api/mastodon/tag_timeline.json").read_bytes())
    site.serve(STATUSES, statuses)
    found = (await poll(web, MASTODON, {"server": "m.test", "id": "7"})).entries
    assert found
    assert all(entry.headline and entry.published_at for entry in found)
    assert [entry.url for entry in found if any(part in entry.url for part in ("/tags/", "/media/", "/@"))] == []


@pytest.mark.parametrize("label", ["!hide", "!warn", "porn", "sexual", "nudity", "graphic-media"])
async def test_what_bluesky_hides_is_skipped(site, web, label):
    labelled, self_labelled, withdrawn, quoting = (skeet(n, card=f"https://a.test/{n}") for n in range(4))
    labelled["post"]["labels"] = [{"val": label}]
    self_labelled["post"]["record"]["labels"] = {"values": [{"val": label}]}
    withdrawn["post"]["labels"] = [{"val": label}, {"val": label, "neg": True}]
    quoted = {"author": profile("q.test"), "value": skeet(0, link="https://a.test/q")["post"]["record"]}
    quoting["post"]["embed"] = {"record": quoted | {"labels": [{"val": label}]}}
    reposted = skeet(5, "other.test", card="https://a.test/5", labels=[{"val": label}])
    site.serve(FEED, {"feed": [labelled, self_labelled, withdrawn, quoting, reposted]})
    [entry] = (await poll(web, BLUESKY, {})).entries
    assert (entry.url, entry.discussion) == ("https://a.test/2", "https://bsky.app/profile/did:plc:desk.test/post/2")


async def test_what_mastodon_marks_sensitive_is_skipped(site, web):
    plain = toot(1, url="https://m.test/@desk/1")
    site.serve(STATUSES, [toot(3, sensitive=True), toot(2, reblog=toot(0, sensitive=True)), plain])
    [entry] = (await poll(web, MASTODON, {"server": "m.test", "id": "7"})).entries
    assert (entry.item_id, entry.discussion) == ("1", "https://m.test/@desk/1")
