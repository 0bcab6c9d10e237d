"""Stores the links that members share. Each desk has one source for them, where an account is a voter's hash."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Text, cast, func, select

from core.sources.arrivals import Arrival
from core.sources.health import COLLEAGUES
from core.sources.types import Entry
from core.store.news import sources as source_store
from core.store.news import stories
from core.store.posts import message_json
from core.store.schema import outbox, shares, sources

TITLE = "a colleague"


def count_since(connection: Connection, desk_id: int, member: str, since: datetime) -> int:
    theirs = select(func.count()).select_from(shares).where(_of_desks([desk_id]), shares.c.account == member)
    return connection.execute(theirs.where(shares.c.seen_at > since)).scalar_one()


def add(connection: Connection, desk_id: int, member: str, entry: Entry, typed: bool, now: datetime) -> None:
    source_id = source_store.own_source(connection, desk_id, COLLEAGUES, TITLE, now)
    stories.add_shares(connection, source_id, [Arrival(replace(entry, account=member), now)], now, typed=typed)


def drop_all(connection: Connection, desk_id: int) -> None:
    connection.execute(shares.delete().where(_of_desks([desk_id])))


def forget(connection: Connection, desk_ids: Collection[int], member: str) -> None:
    """Erases a member's shares, and their key from the record of each story that was posted."""
    connection.execute(shares.delete().where(_of_desks(desk_ids), shares.c.account == member))
    naming = select(*outbox.c["id", "shares"]).where(cast(outbox.c.shares, Text).contains(member))
    for row in connection.execute(naming.where(outbox.c.desk_id.in_(desk_ids))).all():
        stored = message_json.shares_from_json(row.shares)
        erased = [replace(share, member="") if share.member == member else share for share in stored]
        connection.execute(outbox.update().filter_by(id=row.id).values(shares=message_json.shares_to_json(erased)))


def is_by_member() -> ColumnElement[bool]:
    return shares.c.source_id.in_(select(sources.c.id).filter_by(kind=COLLEAGUES))


def _of_desks(desk_ids: Collection[int]) -> ColumnElement[bool]:
    keys = [str(desk_id) for desk_id in desk_ids]
    return shares.c.source_id.in_(select(sources.c.id).where(sources.c.kind == COLLEAGUES, sources.c.key.in_(keys)))
