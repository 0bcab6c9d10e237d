"""Sources, the desks that follow them, and what each poll leaves behind."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, or_, select

from core.sources.arrivals import BACKLOG_AGE, Memory, arrivals
from core.sources.health import Followed, next_poll_in
from core.sources.types import FetchError, Poll, Source
from core.store import desks as desk_store
from core.store import hacker_news, stories
from core.store.database import AnyRow, upsert
from core.store.schema import desks, sources, subscriptions

POLL_LEASE = timedelta(minutes=10)  # After a crash in mid-fetch, the source is due again this much later.


@dataclass(frozen=True)
class DuePoll:
    id: int
    source: Source
    cursor: dict[str, str]


def follow(connection: Connection, desk_id: int, source: Source, first: Poll, now: datetime) -> bool:
    """False if the desk follows it already."""
    same = or_(sources.c.address == source.address, sources.c.moved_to == source.address)
    source_id = connection.scalar(select(sources.c.id).where(sources.c.kind == source.kind, same))
    source_id = source_id or _create(connection, source.kind, source.address, source.title)
    record_poll(connection, source_id, first, now)
    return _subscribe(connection, desk_id, source_id, now)


def own_source(connection: Connection, desk_id: int, kind: str, title: str, now: datetime) -> int:
    source_id = _create(connection, kind, str(desk_id), title)
    _subscribe(connection, desk_id, source_id, now)
    return source_id


def drop_own_source(connection: Connection, desk_id: int, kind: str) -> None:
    connection.execute(sources.delete().filter_by(kind=kind, address=str(desk_id)))


def unfollow(connection: Connection, desk_id: int, source_id: int) -> None:
    connection.execute(subscriptions.delete().filter_by(desk_id=desk_id, source_id=source_id))
    drop_unfollowed(connection)


def drop_unfollowed(connection: Connection) -> None:
    connection.execute(sources.delete().where(sources.c.id.not_in(select(subscriptions.c.source_id))))


def followed(connection: Connection, desk_id: int) -> list[Followed]:
    """The desk's fetched sources, in the order that it added them."""
    own = sources.c["id", "kind", "address", "title", "fetched_at", "last_story_at", "failures", "error"]
    query = (
        select(*own, subscriptions.c.added_at, subscriptions.c.told)
        .join(subscriptions)
        .where(subscriptions.c.desk_id == desk_id, sources.c.next_poll_at.is_not(None))
        .order_by(subscriptions.c.added_at, sources.c.id)
    )
    return [
        Followed(
            row.id, _source(row), row.added_at, row.fetched_at, row.last_story_at, row.failures, row.error, row.told
        )
        for row in connection.execute(query)
    ]


def record_told(connection: Connection, desk_id: int, trouble_by_source: Mapping[int, str]) -> None:
    for source_id, trouble in trouble_by_source.items():
        connection.execute(subscriptions.update().filter_by(desk_id=desk_id, source_id=source_id).values(told=trouble))


def claim_due(connection: Connection, platforms: Collection[str], now: datetime, most: int) -> list[DuePoll]:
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
    row = connection.execute(select(sources).filter_by(id=source_id).with_for_update()).first()
    if row is None:  # removed while it was being fetched
        return
    changes: dict[str, Any] = {
        "cursor": poll.cursor,
        "title": poll.title or row.title,
        "moved_to": poll.moved_to or row.moved_to,
        "next_poll_at": now + next_poll_in(row.kind),
        "fetched_at": now,
        "failures": 0,
        "error": "",
    }
    if not poll.unchanged:
        news, memory = arrivals(Memory(row.remembered, row.grows_at_top, row.fetched_at), poll.entries, now)
        stories.add_shares(connection, source_id, news, now, from_hacker_news=row.kind == "hn")
        changes |= {"remembered": memory.marks, "grows_at_top": memory.grows_at_top}
        if news:
            changes["last_story_at"] = now
    if row.kind == "hn":
        hacker_news.record(connection, poll, row.fetched_at, now)
    connection.execute(sources.update().filter_by(id=source_id).values(changes))


def record_failure(connection: Connection, source_id: int, error: FetchError, now: datetime) -> None:
    if row := connection.execute(select(sources.c.kind, sources.c.failures).filter_by(id=source_id)).first():
        wait = next_poll_in(row.kind, row.failures + 1, error.retry_after)
        changes = {"failures": row.failures + 1, "error": str(error), "next_poll_at": now + wait}
        connection.execute(sources.update().filter_by(id=source_id).values(changes))


def _create(connection: Connection, kind: str, address: str, title: str) -> int:
    insert = upsert(connection, sources).values(kind=kind, address=address, title=title)
    connection.execute(insert.on_conflict_do_nothing())
    return connection.execute(select(sources.c.id).filter_by(kind=kind, address=address)).scalar_one()


def _subscribe(connection: Connection, desk_id: int, source_id: int, now: datetime) -> bool:
    insert = upsert(connection, subscriptions).values(
        desk_id=desk_id, source_id=source_id, added_at=now, backlog_since=now - BACKLOG_AGE
    )
    return connection.scalar(insert.on_conflict_do_nothing().returning(subscriptions.c.source_id)) is not None


def _source(row: AnyRow) -> Source:
    return Source(row.kind, row.address, row.title)
