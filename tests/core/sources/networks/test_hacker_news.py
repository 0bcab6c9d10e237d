import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from core.sources.fetch import poll
from core.sources.networks import hn_history
from core.sources.networks.hacker_news import NEW_AT_FIRST
from core.sources.networks.hn_history import recent_history
from core.sources.types import HACKER_NEWS, Entry, FetchError
from tests.support.web import Reply

NOW = datetime(2024, 1, 10, 12, tzinfo=UTC)


def story(number, **fields):
    usual = {"type": "story", "title": f"Story {number}", "url": f"https://a.test/{number}", "by": "poster"}
    return usual | {"id": number, "time": int(NOW.timestamp())} | fields


def serve(site, top, new, items=None):
    site.serve("/hn/topstories.json", list(top))
    site.serve("/hn/newstories.json", list(new))
    for number in {*top, *new}:
        site.serve(f"/hn/item/{number}.json", (items or {}).get(number, story(number)))


async def test_a_story_is_fetched_when_new_and_once_more_on_the_front_page(site, web):
    serve(site, top=[1], new=[2])
    first = await poll(web, HACKER_NEWS, {})
    comments = "https://news.ycombinator.com/item?id=2"
    expected = Entry("Story 2", "https://a.test/2", "a.test", "", NOW, "poster", item_id="2", discussion=comments)
    assert first.entries[1] == expected
    assert (first.front_page, first.new_ids) == ({"1"}, {"2"})

    serve(site, top=[2, 1], new=[3, 2])
    second = await poll(web, HACKER_NEWS, first.cursor)
    assert [entry.item_id for entry in second.entries] == ["2", "3"]
    assert (second.front_page, second.new_ids) == ({"1", "2"}, {"3"})

    assert (await poll(web, HACKER_NEWS, second.cursor)).entries == ()
    assert [site.hits(f"/hn/item/{number}.json") for number in (1, 2, 3)] == [1, 2, 1]


async def test_null_and_failed_items_are_asked_for_again(site, web):
    serve(site, [], [1, 2, 3], {1: None, 2: lambda request: Reply(status=500)})
    first = await poll(web, HACKER_NEWS, {})
    serve(site, [], [1, 2, 3])
    assert (first.new_ids, (await poll(web, HACKER_NEWS, first.cursor)).new_ids) == ({"3"}, {"1", "2"})


async def test_odd_items(site, web):
    odd = {1: story(1, dead=True), 2: {"deleted": True}, 3: story(3, type="job")}
    serve(site, [], [1, 2, 3, 4], odd | {4: story(4, url=None, title="Ask: Q&amp;A", text="One<p>It&#x27;s two")})
    [entry] = (await poll(web, HACKER_NEWS, {})).entries
    assert (entry.headline, entry.summary) == ("Ask: Q&A", "One It's two")
    assert entry.url == "https://news.ycombinator.com/item?id=4"


async def test_the_first_poll_leaves_the_backlog_alone(site, web):
    serve(site, [], range(500, 0, -1))
    first = await poll(web, HACKER_NEWS, {})
    assert len(first.entries) == NEW_AT_FIRST
    assert (await poll(web, HACKER_NEWS, first.cursor)).entries == ()


async def test_an_outage_is_no_quiet_day(site, web):
    serve(site, [1], [], {1: lambda request: Reply(status=503)})
    with pytest.raises(FetchError, match="503"):
        await poll(web, HACKER_NEWS, {})
    site.serve("/hn/topstories.json", None)
    with pytest.raises(FetchError, match="as its API should"):
        await poll(web, HACKER_NEWS, {})


async def test_recorded_items(site, web, corpus):
    items = {item["id"]: item for item in json.loads((corpus / "api/hn-firebase/topstories.json").read_bytes())[:40]}
    serve(site, items, [], items)
    found = await poll(web, HACKER_NEWS, {})
    assert [entry.headline for entry in found.entries] == [i["title"] for i in items.values() if i["type"] != "job"]
    assert len(found.front_page) == 30


async def test_history_is_sliced_past_the_hit_limit_and_resumes(site, web, tmp_path, monkeypatch):
    monkeypatch.setattr(hn_history, "_HITS_PER_QUERY", 10)
    times = [datetime(2024, 1, 5, tzinfo=UTC) + timedelta(hours=hour) for hour in range(120)]
    hits = [
        {"created_at_i": int(time.timestamp()), "title": f"Story {hour}", "author": "poster", "points": hour}
        for hour, time in enumerate(times)
    ]
    failing_from, asked_from = times[24].timestamp(), []

    def search(request):
        start, end = map(int, re.findall(r"\d+", request.query["numericFilters"]))
        asked_from.append(start)
        found = [hit for hit in reversed(hits) if start <= hit["created_at_i"] < end]
        return Reply(status=500) if start >= failing_from else {"hits": found[: int(request.query["hitsPerPage"])]}

    site.serve("/algolia/search_by_date", search)
    with pytest.raises(FetchError):
        [row async for row in recent_history(web, tmp_path / "hn", 3, NOW)]
    (tmp_path / "hn/2024-01-06.json").write_text('[{"cut')
    failing_from, asked_from = float("inf"), []

    rows = [row async for row in recent_history(web, tmp_path / "hn", 3, NOW)]
    assert [row.posted_at for row in rows] == times[:72]
    assert [row.frontpage for row in rows] == [False] * 30 + [True] * 42
    assert min(asked_from) == times[24].timestamp()
