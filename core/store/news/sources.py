"""Stores sources, the desks that follow them, and what `core.sources.updates` makes of each poll."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Update, func, or_, select

from core.sources import updates
from core.sources.arrivals import Memory
from core.sources.health import SAMPLE, Followed
from core.sources.types import HACKER_NEWS_HOSTS, Cursor, FetchError, Poll, Source
from core.sources.updates import EPOCH, Newcomer, NewcomerUpdate, SourceState
from core.store.database import AnyRow, upsert
from core.store.desk import desks as desk_store
from core.store.news import alerts, hacker_news, stories
from core.store.parameters import DESK
from core.store.schema import EARLY, desks, shares, shown, sources, subscriptions

POLL_LEASE = timedelta(minutes=10)  # After a crash in mid-fetch, the source is due again this much later.


@dataclass(frozen=True)
class DuePoll:
    """A source that this process has claimed, under the address to fetch."""

    id: int
    source: Source
    cursor: Cursor


def follow_all(
    connection: Connection, desk_id: int, found: Iterable[tuple[Source, Poll]], now: datetime
) -> list[Source]:
    """Follows every source or, on an error, none. Returns those that are new to the desk."""
    return [source for source, first in found if follow(connection, desk_id, source, first, now)]


def follow(connection: Connection, desk_id: int, source: Source, first: Poll, now: datetime) -> bool:
    """Subscribes the desk, and returns False if it follows the source already. No other desk gets the first poll."""
    addresses = [source.address, first.moved_to or source.address]
    mine = select(sources.c.id).join(subscriptions).where(subscriptions.c.desk_id == desk_id)
    same = or_(sources.c.address.in_(addresses), sources.c.moved_to.in_(addresses))
    if connection.scalar(mine.where(sources.c.kind == source.kind, same).limit(1)):
        return False

    shared = select(sources).filter_by(kind=source.kind, address=source.address).order_by(sources.c.id)
    for row in connection.execute(shared.with_for_update()).all():
        if joining := updates.on_joining(_state(row), first, now):
            _subscribe(connection, desk_id, row.id, source, now)
            _record_newcomer(connection, desk_id, row, joining, now)
            return True

    created = sources.insert().values(kind=source.kind, address=source.address, title=source.title)
    source_id = connection.execute(created.returning(sources.c.id)).scalar_one()
    record_poll(connection, source_id, first, now)
    _subscribe(connection, desk_id, source_id, source, now)
    return True


def rename(connection: Connection, desk_id: int, source_id: int, title: str) -> None:
    """Gives the source a title for this desk alone, which no poll changes."""
    connection.execute(_subscription(desk_id, source_id).values(title=title, keeps_title=True))


def own_source(connection: Connection, desk_id: int, kind: Any, title: str, now: datetime) -> int:
    """Returns the id of the desk's one source of a kind that is never fetched, and makes it at first."""
    key = str(desk_id)
    created = upsert(connection, sources).values(kind=kind, key=key, address="", title=title)
    connection.execute(created.on_conflict_do_nothing())
    source_id: int = connection.execute(select(sources.c.id).filter_by(kind=kind, key=key)).scalar_one()
    _subscribe(connection, desk_id, source_id, Source(kind, "", title), now)
    return source_id


def drop_own_source(connection: Connection, desk_id: int, kind: str) -> None:
    connection.execute(sources.delete().filter_by(kind=kind, key=str(desk_id)))


def drop_samples(connection: Connection, desk_id: int) -> None:
    """Those that were shown then count as typed in, so that no real story is taken for a repeat of an invented one."""
    samples = select(shares.c.story_id).join(sources).where(sources.c.kind == SAMPLE, sources.c.key == str(desk_id))
    invented = shown.update().where(shown.c.desk_id == desk_id, shown.c.story_id.in_(samples))
    connection.execute(invented.values(by_member=True, typed=True))
    drop_own_source(connection, desk_id, SAMPLE)


def unfollow(connection: Connection, desk_id: int, source_id: int) -> None:
    connection.execute(subscriptions.delete().filter_by(desk_id=desk_id, source_id=source_id))
    connection.execute(shares.delete().filter_by(source_id=source_id, only_for=desk_id))
    drop_unfollowed(connection)


def drop_unfollowed(connection: Connection) -> None:
    connection.execute(sources.delete().where(sources.c.id.not_in(select(subscriptions.c.source_id))))


_FOLLOWED = (
    select(
        *sources.c["id", "kind", "address", "site", "fetched_at", "last_story_at", "failures", "error"],
        *subscriptions.c["title", "keeps_title", "added_at", "told", "first_site"],
    )
    .join(subscriptions)
    .where(subscriptions.c.desk_id == DESK, sources.c.next_poll_at.is_not(None))
    .order_by(subscriptions.c.added_at, subscriptions.c.position)
)


def followed(connection: Connection, desk_id: int) -> list[Followed]:
    """Returns the desk's fetched sources, in the order that it added them."""
    return [_followed(row) for row in connection.execute(_FOLLOWED, {"desk": desk_id})]


def any_hacker_news(connection: Connection) -> bool:
    """Tells whether some desk may follow Hacker News, directly or by a feed."""
    like = or_(sources.c.kind == "hn", *map(sources.c.address.contains, HACKER_NEWS_HOSTS))
    return connection.scalar(select(sources.c.id).where(like).limit(1)) is not None


def record_told(connection: Connection, desk_id: int, trouble_by_source: Mapping[int, str]) -> None:
    for source_id, trouble in trouble_by_source.items():
        connection.execute(_subscription(desk_id, source_id).values(told=trouble))


def claim_due(connection: Connection, platforms: Collection[str], now: datetime, most: int) -> list[DuePoll]:
    """Leases the sources that are due, so that no other worker or process fetches them meanwhile."""
    wanted = select(subscriptions.c.source_id).join(desks).where(desk_store.is_active(platforms))
    due = (
        select(sources.c.id)
        .where(sources.c.next_poll_at <= now, sources.c.id.in_(wanted))
        .order_by(sources.c.next_poll_at)
        .limit(most)
        .with_for_update(skip_locked=True)
    )
    claim = sources.update().where(sources.c.id.in_(connection.scalars(due).all()))
    claimed = claim.values(next_poll_at=now + POLL_LEASE).returning(
        *sources.c["id", "kind", "address", "moved_to", "title", "cursor"]
    )
    return [
        DuePoll(row.id, Source(row.kind, row.moved_to or row.address, row.title), row.cursor)
        for row in connection.execute(claimed)
    ]


def record_poll(connection: Connection, source_id: int, poll: Poll, now: datetime) -> None:
    row = _locked(connection, source_id)
    if row is None:
        return
    unsettled = select(subscriptions).filter_by(source_id=source_id, shared_since=None)
    newcomers = {
        each.desk_id: Newcomer(each.added_at, _memory(each, max(each.added_at, row.fetched_at or each.added_at)))
        for each in connection.execute(unsettled)
    }
    update = updates.after_poll(_state(row), newcomers, poll, now, alerts.followers(connection, source_id))

    _save(connection, source_id, update.state)
    stories.add_shares(connection, source_id, update.news, now, row.kind == "hn", only_for=EARLY if update.extra else 0)
    for desk_id, own in update.newcomers.items():
        _record_newcomer(connection, desk_id, row, own, now)
    if update.extra:
        return
    early = shares.delete().filter_by(source_id=source_id, only_for=EARLY)
    connection.execute(early.where(stories.seen_from(row.fetched_at or EPOCH)))
    if poll.title:
        title = update.state.source.title
        retitled = subscriptions.update().filter_by(source_id=source_id, keeps_title=False)
        connection.execute(retitled.where(subscriptions.c.title != title).values(title=title))
    if row.kind == "hn":
        hacker_news.record(connection, poll, row.fetched_at, now)


def record_failure(connection: Connection, source_id: int, error: FetchError, now: datetime) -> None:
    if row := _locked(connection, source_id):
        _save(connection, source_id, updates.after_failure(_state(row), error, now))


def _locked(connection: Connection, source_id: int) -> AnyRow | None:
    """Returns None for a source that was removed while it was being fetched."""
    return connection.execute(select(sources).filter_by(id=source_id).with_for_update()).first()


def _subscribe(connection: Connection, desk_id: int, source_id: int, source: Source, now: datetime) -> None:
    last = connection.scalar(select(func.max(subscriptions.c.position)).filter_by(desk_id=desk_id)) or 0
    insert = upsert(connection, subscriptions).values(
        desk_id=desk_id,
        source_id=source_id,
        added_at=now,
        position=last + 1,
        title=source.title,
        keeps_title=source.keeps_title,
        first_site=source.site,
        shared_since=EPOCH,
    )
    connection.execute(insert.on_conflict_do_nothing())


def _record_newcomer(connection: Connection, desk_id: int, source: AnyRow, own: NewcomerUpdate, now: datetime) -> None:
    stories.add_shares(connection, source.id, own.news, now, from_hacker_news=source.kind == "hn", only_for=desk_id)
    # What the other desks were brought at this very instant, the newcomer has just had for itself.
    shared_since = None if own.memory else now + timedelta.resolution
    changes = _memory_columns(own.memory or Memory()) | {"shared_since": shared_since}
    connection.execute(_subscription(desk_id, source.id).values(changes))


def _subscription(desk_id: int, source_id: int) -> Update:
    return subscriptions.update().filter_by(desk_id=desk_id, source_id=source_id)


def _save(connection: Connection, source_id: int, state: SourceState) -> None:
    columns = _memory_columns(state.memory) | {
        "title": state.source.title,
        "site": state.source.site,
        "moved_to": state.moved_to,
        "cursor": state.cursor,
        "fetched_at": state.memory.fetched_at,
        "next_poll_at": state.next_poll_at,
        "extra_until": state.extra_until,
        "last_story_at": state.last_story_at,
        "failures": state.failures,
        "error": state.error,
    }
    connection.execute(sources.update().filter_by(id=source_id).values(columns))


def _state(row: AnyRow) -> SourceState:
    return SourceState(
        source=_source(row),
        moved_to=row.moved_to,
        cursor=row.cursor,
        memory=_memory(row, row.fetched_at),
        next_poll_at=row.next_poll_at,
        last_story_at=row.last_story_at,
        failures=row.failures,
        error=row.error,
        extra_until=row.extra_until,
    )


def _memory(row: AnyRow, fetched_at: datetime | None) -> Memory:
    return Memory(row.remembered, row.grows_at_top, fetched_at)


def _memory_columns(memory: Memory) -> dict[str, Any]:
    return {"remembered": memory.marks, "grows_at_top": memory.grows_at_top}


def _source(row: AnyRow) -> Source:
    return Source(row.kind, row.address, row.title, site=row.site)


def _followed(row: AnyRow) -> Followed:
    return Followed(
        id=row.id,
        source=replace(_source(row), keeps_title=row.keeps_title),
        added_at=row.added_at,
        fetched_at=max(row.fetched_at or row.added_at, row.added_at),
        last_story_at=max(row.last_story_at or row.added_at, row.added_at),
        failures=row.failures,
        error=row.error,
        told=row.told,
        first_site=row.first_site,
    )
