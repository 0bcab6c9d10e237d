"""Decides what a poll changes: what is news, whose news it is, and when to poll again. Pure, given the time.

Desks that gave the very same address share its fetches, and must not be able to tell. So polls keep to a timetable
that follows from the address alone, and a desk that joins others judges news by a memory of its own until it
has settled in.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from urllib.parse import urlsplit

from core.domain.backoff import back_off
from core.sources.arrivals import Arrival, Memory, arrivals
from core.sources.health import OVERDUE_AFTER, POLL_EVERY
from core.sources.keys import reveals_key
from core.sources.types import Cursor, FetchError, Poll, Source

POLL_HACKER_NEWS_EVERY = timedelta(minutes=5)  # Some stories are on the front page for only minutes.
FIRST_BACK_OFF = timedelta(minutes=5)
LONGEST_BACK_OFF = timedelta(hours=4)
LONGEST_RETRY_AFTER = timedelta(days=1)
SETTLING_IN = timedelta(days=1)  # Until then, a list may bring back an entry that only the earlier desks have had.
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class SourceState:
    """What the polls of a source have left behind."""

    source: Source  # under the address that it was added by
    moved_to: str | None = field(default=None, repr=False)
    cursor: Cursor = field(default_factory=dict)
    memory: Memory = field(default_factory=Memory)
    next_poll_at: datetime | None = None
    last_story_at: datetime | None = None
    failures: int = 0
    error: str = ""


@dataclass(frozen=True)
class Newcomer:
    """A desk that has joined a source and not yet settled in."""

    added_at: datetime
    memory: Memory


@dataclass(frozen=True)
class NewcomerUpdate:
    """The news for one newcomer alone."""

    news: list[Arrival]
    memory: Memory | None  # None once it has settled in


@dataclass(frozen=True)
class SourceUpdate:
    """Everything that one poll asks the store to write."""

    state: SourceState
    news: list[Arrival]
    newcomers: Mapping[int, NewcomerUpdate]  # by desk


def after_poll(old: SourceState, newcomers: Mapping[int, Newcomer], poll: Poll, now: datetime) -> SourceUpdate:
    """Returns what a successful poll changes, for the source and for each desk that is new to it."""

    @cache
    def judged(memory: Memory) -> tuple[list[Arrival], Memory]:
        return ([], replace(memory, fetched_at=now)) if poll.unchanged else arrivals(memory, poll.entries, now)

    news, memory = judged(old.memory)
    title = old.source.host if reveals_key(poll.title, old.source.address) else poll.title or old.source.title
    state = SourceState(
        source=replace(old.source, title=title, site=poll.site or old.source.site),
        moved_to=poll.moved_to or old.moved_to,
        cursor=poll.cursor,
        memory=memory,
        next_poll_at=next_poll_at(old.source, now),
        last_story_at=now if news else old.last_story_at,
    )
    updates = {}
    for desk_id, newcomer in newcomers.items():
        own_news, own_memory = judged(newcomer.memory)
        settled = _alike(own_memory, memory) or now - newcomer.added_at >= SETTLING_IN
        updates[desk_id] = NewcomerUpdate(own_news, None if settled else own_memory)
    return SourceUpdate(state, news, updates)


def after_failure(old: SourceState, error: FetchError, now: datetime) -> SourceState:
    """Returns the state after a failed poll, which puts the next one off."""
    failures = old.failures + 1
    return replace(old, failures=failures, error=str(error), next_poll_at=now + retry_in(failures, error.retry_after))


def on_joining(shared: SourceState, first: Poll, now: datetime) -> NewcomerUpdate | None:
    """Returns what a desk's first poll brings it, or None if the source's past would hold the desk back."""
    fetched_at = shared.memory.fetched_at
    if shared.failures or shared.moved_to != first.moved_to or not fetched_at or now - fetched_at > OVERDUE_AFTER:
        return None
    news, memory = arrivals(Memory(), first.entries, now)
    return NewcomerUpdate(news, None if _alike(memory, shared.memory) else memory)


def next_poll_at(source: Source, now: datetime) -> datetime:
    """Returns the source's next turn. Each address has its own place in the interval, which spreads the load."""
    every = POLL_HACKER_NEWS_EVERY if source.kind == "hn" else POLL_EVERY
    parts = urlsplit(source.address)
    place = timedelta(seconds=zlib.crc32(f"{parts.hostname}{parts.path}{parts.query}".encode()))
    return now + every - (now - EPOCH - place) % every


def retry_in(failures: int, retry_after: float | None = None) -> timedelta:
    """Returns the wait after this many failures in a row, or the longer one that the server asked for."""
    asked = timedelta(seconds=min(retry_after or 0, LONGEST_RETRY_AFTER.total_seconds()))
    return max(back_off(failures, FIRST_BACK_OFF, LONGEST_BACK_OFF), asked)


def _alike(one: Memory, other: Memory) -> bool:
    return replace(one, fetched_at=None) == replace(other, fetched_at=None)
