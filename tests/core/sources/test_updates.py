from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from core.sources.syndication.feeds import poll_feed
from core.sources.types import ASKED_WAIT, FetchError, Source
from core.sources.updates import SourceState, after_failure, plan_polls
from tests.support.web import rss

NOW = datetime(2027, 1, 4, 9, tzinfo=UTC)
WIRE = Source("feed", "https://wire.example/feed", "Wire")


def turns(quiet_hours=0, asked=0, alerts=True):
    """Lists a dozen turns, each of whose polls ends three seconds late."""
    found = [NOW]
    for _ in range(12):
        now = found[-1] + timedelta(seconds=3)
        plan = plan_polls(WIRE, {ASKED_WAIT: str(asked)}, now - timedelta(hours=quiet_hours), now, alerts)
        found.append(plan.next_poll_at)
    return found[2:]


@pytest.mark.parametrize(
    ("conditions", "minutes"),
    [
        ({}, 5),
        ({"quiet_hours": 5}, 10),
        ({"quiet_hours": 20}, 15),
        ({"quiet_hours": 30}, 30),
        ({"alerts": False}, 30),
        ({"asked": 300}, 5),
        ({"asked": 600}, 10),
        ({"asked": 1200}, 30),
        ({"asked": 86400}, 30),
    ],
)
def test_a_source_is_polled_as_often_as_it_changes_and_its_server_allows(conditions, minutes):
    found = turns(**conditions)
    assert {later - earlier for earlier, later in pairwise(found[2:])} == {timedelta(minutes=minutes)}
    assert {turn for turn in turns(alerts=False) if found[0] <= turn <= found[-1]} <= set(found)


@pytest.mark.parametrize(("retry_after", "minutes"), [(None, 20), (3600, 60)])
def test_a_failed_extra_poll_ends_the_extra_ones_and_marks_no_source_as_failing(retry_after, minutes):
    state = SourceState(WIRE, extra_until=NOW + timedelta(minutes=20))
    after = after_failure(state, FetchError("Too many requests.", retry_after), NOW)
    assert (after.failures, after.next_poll_at) == (0, NOW + timedelta(minutes=minutes))


@pytest.mark.parametrize(
    ("ttl", "caching", "asked"),
    [("", "no-cache", None), ("soon", "public, max-age=600", "600"), ("15", "s-maxage=9999, max-age=60", "900")],
)
async def test_a_feed_and_its_server_may_each_ask_for_a_wait(site, web, ttl, caching, asked):
    body = rss([]).replace("<channel>", f"<channel><ttl>{ttl}</ttl>")
    source = Source("feed", site.serve("/feed", body, headers={"Cache-Control": caching, "ETag": '"1"'}), "")
    first = await poll_feed(web, source, {})
    site.serve("/feed", "", 304)
    assert first.cursor.get(ASKED_WAIT) == (await poll_feed(web, source, first.cursor)).cursor.get(ASKED_WAIT) == asked
