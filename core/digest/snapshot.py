"""Loads all that a desk's next digest is made from. Nothing here writes, or runs a model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from core.digest.watchlist import Watchlist, load_watchlist
from core.domain.desk import Desk
from core.domain.digest import Track
from core.domain.mutes import Mute, Mutes
from core.domain.story import Story
from core.ranking.sharer_weights import account_weights
from core.sources.health import Followed
from core.store.desk import steering
from core.store.news import sources, stories
from core.store.posts import digests, shown
from core.store.posts.shown import ShownEvent
from core.store.retention import KEEP_STORIES

MOST_SHARES = 5000  # A digest ranks no more than this many.
SHORTEST_COVER = timedelta(days=1)  # An extra edition just after the scheduled one takes the runners-up.
OVERLAP = timedelta(minutes=5)  # A poll may have been half stored while the last digest was composed.
RETOLD_WITHIN = timedelta(days=3)


@dataclass(frozen=True)
class Window:
    """Says which of its sources' stories a desk's next digest ranks."""

    track: Track
    since: datetime
    quota: int  # The latest this many of each source are ranked.
    over_quota: Mapping[int, int]  # by source, how many it brought, where that is more


@dataclass(frozen=True)
class Snapshot:
    """Holds a desk's data as of one moment."""

    desk: Desk
    now: datetime
    window: Window
    stories: Sequence[Story]  # These are read, and not muted.
    unread: int
    shown: Sequence[ShownEvent]
    mutes: Sequence[Mute]
    followed: Sequence[Followed]
    watchlist: Watchlist


def load_snapshot(connection: Connection, desk: Desk, now: datetime, reader: str) -> Snapshot:
    window = load_window(connection, desk, now)
    watchlist = load_watchlist(connection, desk, window.since)
    recent = stories.latest_of_each_source(connection, desk.id, window.since, window.quota, reader)
    # No quota keeps a watched company's news out.
    beyond_quota = watchlist.story_ids - {story.id for story in recent}
    recent += stories.with_ids(connection, desk.id, sorted(beyond_quota), reader)

    mute_keys = steering.mutes_of(connection, desk.id)
    mutes = Mutes(mute_keys)
    wanted = [story for story in recent if not mutes.hiding(story)]
    reshares = stories.reshares(connection, desk.id, now - KEEP_STORIES)
    read = _weighed([story for story in wanted if story.is_read], reshares)
    return Snapshot(
        desk=desk,
        now=now,
        window=window,
        stories=read,
        unread=len(wanted) - len(read),
        shown=load_shown(connection, desk, read, now, reader),
        mutes=mute_keys,
        followed=sources.followed(connection, desk.id),
        watchlist=watchlist,
    )


def load_window(connection: Connection, desk: Desk, now: datetime) -> Window:
    track = digests.track(connection, desk.id)
    covered = min((track.covered_until or desk.created_at) - OVERLAP, now - SHORTEST_COVER)
    since = max(covered, now - KEEP_STORIES)
    counts = stories.count_by_source(connection, desk.id, since)
    quota = fair_quota(counts.values(), MOST_SHARES)
    return Window(track, since, quota, {source: count for source, count in counts.items() if count > quota})


def load_shown(
    connection: Connection, desk: Desk, like: Sequence[Story], now: datetime, reader: str
) -> list[ShownEvent]:
    """Loads whatever the desk has been shown that one of `like` could repeat."""
    since = min((story.dated_at for story in like), default=now) - RETOLD_WITHIN
    return shown.recall(connection, desk.id, since, {story.link_key for story in like}, reader)


def fair_quota(counts: Collection[int], room: int) -> int:
    """Returns the most that each source may bring. What the small ones leave is split evenly among the large."""
    left = room
    for served, count in enumerate(sorted(counts)):
        even_part = left // (len(counts) - served)
        if count > even_part:
            return even_part
        left -= count
    return room


def _weighed(found: list[Story], reshares: Sequence[tuple[str, str]]) -> list[Story]:
    if not reshares:
        return found
    weights = account_weights(reshares)
    return [
        replace(story, shares=tuple(replace(share, weight=weights.get(share.account, 1.0)) for share in story.shares))
        for story in found
    ]
