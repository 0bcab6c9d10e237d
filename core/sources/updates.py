"""Decides what a poll changes: what is news, whose news it is, and when to poll again. Pure, given the time.

Desks that gave the very same address share its fetches, and must not be able to tell. So polls keep to a timetable
that follows from the address alone, and a desk that joins others judges news by a memory of its own until it
has settled in.

For desks with alerts there are extra polls between the timetable's. Those leave the source's state as it is, and only
such desks see what they find, until the next poll of the timetable brings it to all.
"""

import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple
from urllib.parse import urlsplit

from core.domain.backoff import back_off
from core.sources.arrivals import Arrival, Memory, arrivals
from core.sources.health import OVERDUE_AFTER, POLL_EVERY
from core.sources.keys import reveals_key
from core.sources.types import ASKED_WAIT, Cursor, FetchError, Poll, Source

POLL_HACKER_NEWS_EVERY = timedelta(minutes=5)  # Some stories are on the front page for only minutes.
# The keys are times since the source last had news. Each interval divides the timetable's.
EXTRA_POLLS_EVERY = {
    timedelta(hours=4): timedelta(minutes=5),
    timedelta(hours=12): timedelta(minutes=10),
    timedelta(days=1): timedelta(minutes=15),
}
LATENESS = timedelta(seconds=30)  # A poll ends this much after its turn, which must not cost it the next.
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
    extra_until: datetime | None = None  # the timetable's next turn, while an extra poll comes first

    def is_extra(self, polled_at: datetime) -> bool:
        return self.extra_until is not None and polled_at < self.extra_until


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
    extra: bool = False  # The news is for desks with alerts alone.


class PollPlan(NamedTuple):
    next_poll_at: datetime
    extra_until: datetime | None


def after_poll(
    old: SourceState, newcomers: Mapping[int, Newcomer], poll: Poll, now: datetime, alerting: Collection[int] = ()
) -> SourceUpdate:
    """Returns what a successful poll changes. `alerting` holds the ids of the following desks that have alerts."""

    @cache
    def judged(memory: Memory) -> tuple[list[Arrival], Memory]:
        return ([], replace(memory, fetched_at=now)) if poll.unchanged else arrivals(memory, poll.entries, now)

    news, memory = judged(old.memory)
    plan = plan_polls(old.source, poll.cursor, now if news else old.last_story_at, now, bool(alerting))
    if old.is_extra(now):
        early = {
            desk_id: NewcomerUpdate(judged(newcomer.memory)[0], newcomer.memory)
            for desk_id, newcomer in newcomers.items()
            if desk_id in alerting
        }
        return SourceUpdate(replace(old, **plan._asdict()), news, early, extra=True)

    title = old.source.host if reveals_key(poll.title, old.source.address) else poll.title or old.source.title
    state = SourceState(
        source=replace(old.source, title=title, site=poll.site or old.source.site),
        moved_to=poll.moved_to or old.moved_to,
        cursor=poll.cursor,
        memory=memory,
        last_story_at=now if news else old.last_story_at,
        **plan._asdict(),
    )
    updates = {}
    for desk_id, newcomer in newcomers.items():
        own_news, own_memory = judged(newcomer.memory)
        settled = _alike(own_memory, memory) or now - newcomer.added_at >= SETTLING_IN
        updates[desk_id] = NewcomerUpdate(own_news, None if settled else own_memory)
    return SourceUpdate(state, news, updates)


def after_failure(old: SourceState, error: FetchError, now: datetime) -> SourceState:
    """Returns the state after a failed poll, which puts the next one off."""
    if old.extra_until and old.is_extra(now):
        return replace(old, next_poll_at=max(old.extra_until, now + _asked(error.retry_after)))
    failures = old.failures + 1
    return replace(old, failures=failures, error=str(error), next_poll_at=now + retry_in(failures, error.retry_after))


def on_joining(shared: SourceState, first: Poll, now: datetime) -> NewcomerUpdate | None:
    """Returns what a desk's first poll brings it, or None if the source's past would hold the desk back."""
    fetched_at = shared.memory.fetched_at
    if shared.failures or shared.moved_to != first.moved_to or not fetched_at or now - fetched_at > OVERDUE_AFTER:
        return None
    news, memory = arrivals(Memory(), first.entries, now)
    return NewcomerUpdate(news, None if _alike(memory, shared.memory) else memory)


def plan_polls(source: Source, cursor: Cursor, last_story_at: datetime | None, now: datetime, alerts: bool) -> PollPlan:
    """Plans an extra poll if a follower has alerts, the source has had news lately, and its server allows one."""
    usual = _turn_after(source, now, POLL_HACKER_NEWS_EVERY if source.kind == "hn" else POLL_EVERY)
    quiet_for = now - (last_story_at or EPOCH)
    every = next((every for limit, every in EXTRA_POLLS_EVERY.items() if quiet_for < limit), None)
    if alerts and every:
        wait = max(_asked(float(cursor.get(ASKED_WAIT, 0))) - LATENESS, timedelta(0))
        extra = _turn_after(source, now + wait, every)
        if extra + wait < usual:
            return PollPlan(extra, usual)
    return PollPlan(usual, None)


def retry_in(failures: int, retry_after: float | None = None) -> timedelta:
    """Returns the wait after this many failures in a row, or the longer one that the server asked for."""
    return max(back_off(failures, FIRST_BACK_OFF, LONGEST_BACK_OFF), _asked(retry_after))


def _asked(seconds: float | None) -> timedelta:
    return timedelta(seconds=min(seconds or 0, LONGEST_RETRY_AFTER.total_seconds()))


def _turn_after(source: Source, moment: datetime, every: timedelta) -> datetime:
    """Each address has its own place in the interval, which spreads the load."""
    parts = urlsplit(source.address)
    place = timedelta(seconds=zlib.crc32(f"{parts.hostname}{parts.path}{parts.query}".encode()))
    return moment + every - (moment - EPOCH - place) % every


def _alike(one: Memory, other: Memory) -> bool:
    return replace(one, fetched_at=None) == replace(other, fetched_at=None)
