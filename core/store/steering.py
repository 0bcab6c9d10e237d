"""Stores a desk's typed interests and mutes."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, select

from core.store.database import upsert
from core.store.schema import interests, mutes


@dataclass(frozen=True)
class TypedInterest:
    """A topic that an editor typed, or the headline of a link that they gave."""

    id: int
    text: str
    url: str
    domain: str


def interests_of(connection: Connection, desk_id: int) -> list[TypedInterest]:
    rows = connection.execute(select(interests).filter_by(desk_id=desk_id).order_by(interests.c.id))
    return [TypedInterest(row.id, row.text, row.url, row.domain) for row in rows]


def add_interest(connection: Connection, desk_id: int, text: str, url: str = "", domain: str = "") -> bool:
    if any(known.text.casefold() == text.casefold() for known in interests_of(connection, desk_id)):
        return False
    connection.execute(interests.insert().values(desk_id=desk_id, text=text, url=url, domain=domain))
    return True


def drop_interests(connection: Connection, interest_ids: Collection[int]) -> None:
    connection.execute(interests.delete().where(interests.c.id.in_(interest_ids)))


def mutes_of(connection: Connection, desk_id: int) -> list[str]:
    return sorted(connection.scalars(select(mutes.c.text).filter_by(desk_id=desk_id)))


def mute(connection: Connection, desk_id: int, text: str) -> None:
    connection.execute(upsert(connection, mutes).values(desk_id=desk_id, text=text).on_conflict_do_nothing())


def unmute(connection: Connection, desk_id: int, text: str) -> bool:
    return connection.execute(mutes.delete().filter_by(desk_id=desk_id, text=text)).rowcount > 0
