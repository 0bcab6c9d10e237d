"""Stores what members follow. This is the one place that holds the ids of members who are not editors."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, exists, func, select

from core.domain.digest import DIGEST_KINDS
from core.store.database import upsert
from core.store.desk import desks as desk_store
from core.store.posts.outbox import UNPOSTED
from core.store.schema import desks, digests, follows, outbox

FIRST_COVERS = timedelta(days=1)  # A member's first message has the news of the digest that it follows.


@dataclass(frozen=True)
class Follower:
    desk_id: int
    voter: str
    member: str
    texts: Sequence[str]
    covered_until: datetime  # Stories that came later are news to the member.
    quiet_until: datetime  # Only a later digest brings a message.


def texts_of(connection: Connection, desk_id: int, voter: str) -> list[str]:
    return sorted(connection.scalars(select(follows.c.text).filter_by(desk_id=desk_id, voter=voter)), key=str.casefold)


def add(connection: Connection, desk_id: int, voter: str, member: str, texts: Sequence[str], now: datetime) -> None:
    """All of a member's rows have the same two times."""
    theirs = select(*follows.c["covered_until", "quiet_until"]).filter_by(desk_id=desk_id, voter=voter)
    covered_until, quiet_until = connection.execute(theirs).first() or (now - FIRST_COVERS, now)
    common = {"desk_id": desk_id, "voter": voter, "member": member}
    for text in texts:
        row = common | {"text": text, "covered_until": covered_until, "quiet_until": quiet_until}
        connection.execute(upsert(connection, follows).values(row).on_conflict_do_nothing())


def drop(connection: Connection, desk_id: int, voter: str, texts: Collection[str] | None = None) -> None:
    theirs = follows.delete().filter_by(desk_id=desk_id, voter=voter)
    connection.execute(theirs if texts is None else theirs.where(follows.c.text.in_(texts)))


def forget(connection: Connection, voter: str) -> None:
    connection.execute(follows.delete().filter_by(voter=voter))


def due(connection: Connection, platforms: Collection[str], now: datetime) -> list[Follower]:
    """Returns the followers whose desk has posted a digest today, all of it, since they were last looked after."""
    in_digest = outbox.c.digest_id == digests.c.id
    posted = (
        select(digests.c.desk_id, func.max(digests.c.created_at).label("at"))
        .where(digests.c.desk_id.in_(select(follows.c.desk_id)))
        .where(digests.c.kind.in_(DIGEST_KINDS), digests.c.expires_at > now)
        .where(exists().where(in_digest, outbox.c.sent_at.is_not(None)))
        .where(~exists().where(in_digest, outbox.c.state.in_(UNPOSTED)))
        .group_by(digests.c.desk_id)
        .subquery()
    )
    query = select(follows).join_from(follows, desks).join(posted, posted.c.desk_id == follows.c.desk_id)
    query = query.where(desk_store.is_active(platforms), posted.c.at > follows.c.quiet_until)
    rows = connection.execute(query.order_by(*follows.primary_key))
    members = (list(own) for _, own in groupby(rows, lambda row: (row.desk_id, row.voter)))
    return [
        Follower(one.desk_id, one.voter, one.member, [row.text for row in own], one.covered_until, one.quiet_until)
        for own in members
        for one in own[:1]
    ]


def advance(connection: Connection, follower: Follower, covered_until: datetime, quiet_until: datetime) -> bool:
    """Returns False if another process has done so, or the member has stopped following."""
    theirs = follows.update().filter_by(desk_id=follower.desk_id, voter=follower.voter)
    unchanged = theirs.filter_by(quiet_until=follower.quiet_until)
    return connection.execute(unchanged.values(covered_until=covered_until, quiet_until=quiet_until)).rowcount > 0


def rows_of(connection: Connection) -> list[dict[str, Any]]:
    return [dict(row) for row in connection.execute(select(follows)).mappings()]


def restore(connection: Connection, live: Sequence[dict[str, Any]], desk_ids: Mapping[int, int], now: datetime) -> None:
    """Puts what members follow now in place of what the backup had. `desk_ids` maps the live ids to the restored."""
    connection.execute(follows.delete().where(follows.c.desk_id.in_(desk_ids.values())))
    # Of the other desks nothing later is known, so today's message may have gone out.
    for desk_id in connection.scalars(select(follows.c.desk_id).distinct()).all():
        schedule = desk_store.get(connection, desk_id).schedule
        times = {"covered_until": now, "quiet_until": schedule.end_of(schedule.local(now).date())}
        connection.execute(follows.update().filter_by(desk_id=desk_id).values(times))
    for row in live:
        if row["desk_id"] in desk_ids:
            connection.execute(follows.insert(), row | {"desk_id": desk_ids[row["desk_id"]]})
