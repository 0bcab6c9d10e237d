from datetime import timedelta

from core.sources.types import Entry, Poll
from core.store.news import hacker_news
from tests.support.office import MONDAY

STEP = timedelta(minutes=20)


def watch(connection, polls, skipped=()):
    """`polls` gives, by step, the ids that are new and those on the front page. It covers two days."""
    previous = None
    for step in (step for step in range(144) if step not in skipped):
        now = MONDAY + step * STEP
        new, front = polls.get(step, ({}, ""))
        entries = tuple(
            Entry(f"{name} at {step}", "https://a.example", "a.example", published_at=now - age * STEP, item_id=name)
            for name, age in new.items()
        )
        hacker_news.record(
            connection, Poll(entries, front_page=frozenset(front), new_ids=frozenset(new)), previous, now
        )
        previous = now
    return {row.headline: row.frontpage for row in hacker_news.settled(connection, 100)}


async def test_a_story_is_labelled_as_first_seen_after_a_full_days_watch(stored):
    polls = {1: ({"a": 0, "b": 0, "c": 9}, ""), 9: ({"a": 0}, "ac"), 140: ({"d": 0}, "d")}
    assert stored.db.write_now(watch, polls) == {"a at 1": True, "b at 1": False}


async def test_a_gap_in_the_watch_yields_no_label_either_way(stored):
    polls = {1: ({"a": 0, "b": 0}, "a"), 30: ({"c": 0}, "")}
    assert stored.db.write_now(watch, polls, skipped=range(10, 14)) == {"c at 30": False}
