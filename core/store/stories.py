"""Stories and their shares. Whatever is read for a desk comes through that desk's own sources."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, and_, bindparam, func, or_, select

from core.domain.links import link_key
from core.domain.story import Reading, Share, Vector
from core.sources.arrivals import Arrival
from core.sources.health import ACCOUNT_KINDS, COLLEAGUES
from core.store.database import AnyRow, in_chunks, upsert
from core.store.schema import shares, sources, stories, subscriptions

MOST_SHARES = 5000  # A desk considers its latest this many.
VECTOR = "<f2"

CONTENT = stories.c[
    "id", "headline", "url", "link_key", "domain", "summary", "submitter", "encoder", "english", "chance", "vector"
]


@dataclass(slots=True)
class Sighted:
    """A story's row with one desk's shares of it. The models may not have read it yet."""

    row: AnyRow
    dated_at: datetime
    seen_at: datetime
    shares: list[Share]


def link_hash(key: str) -> int:
    """Indexed in place of the key, which may be longer than PostgreSQL can index."""
    return int.from_bytes(hashlib.blake2b(key.encode(), digest_size=8).digest(), signed=True)


def unpack_vector(packed: bytes) -> Vector:
    return np.frombuffer(packed, VECTOR).astype(np.float32)


def add_shares(
    connection: Connection,
    source_id: int,
    arrivals: Sequence[Arrival],
    now: datetime,
    from_hacker_news: bool = False,
    only_for: int = 0,
) -> None:
    for chunk in in_chunks(arrivals):
        contents = [_content(arrival, now, from_hacker_news) for arrival in chunk]
        insert = upsert(connection, stories)
        # Touching stored_at keeps a story that has just been shared again from being pruned.
        connection.execute(
            insert.on_conflict_do_update(index_elements=["fingerprint"], set_={"stored_at": insert.excluded.stored_at}),
            list({content["fingerprint"]: content for content in contents}.values()),
        )
        known = stories.c.fingerprint.in_([content["fingerprint"] for content in contents])
        ids = {
            row.fingerprint: row.id
            for row in connection.execute(select(stories.c.fingerprint, stories.c.id).where(known))
        }
        sightings = [
            {
                "story_id": ids[content["fingerprint"]],
                "source_id": source_id,
                "only_for": only_for,
                "account": arrival.entry.account,
                "reshared_from": arrival.entry.reshared_from,
                "dated_at": arrival.dated_at,
                "seen_at": now,
            }
            for arrival, content in zip(chunk, contents, strict=True)
        ]
        connection.execute(upsert(connection, shares).on_conflict_do_nothing(), sightings)


def seen_since(connection: Connection, desk_id: int, since: datetime, most: int = MOST_SHARES) -> list[Sighted]:
    return _sighted(connection, desk_id, seen_from(since), most)


def with_link(connection: Connection, desk_id: int, key: str) -> list[Sighted]:
    linked = connection.scalars(select(stories.c.id).filter_by(link_hash=link_hash(key))).all()
    return with_ids(connection, desk_id, linked)


def with_ids(connection: Connection, desk_id: int, story_ids: Sequence[int]) -> list[Sighted]:
    chunks = (_sighted(connection, desk_id, shares.c.story_id.in_(ids), MOST_SHARES) for ids in in_chunks(story_ids))
    return [sighted for chunk in chunks for sighted in chunk]


def texts_since(connection: Connection, desk_id: int, since: datetime) -> list[AnyRow]:
    query = (
        select(*stories.c["id", "headline", "domain"], func.min(shares.c.seen_at).label("seen_at"))
        .join_from(stories, shares)
        .where(_of_desk(desk_id), seen_from(since))
        .group_by(stories.c.id)
    )
    return list(connection.execute(query))


def reshares(connection: Connection, desk_id: int) -> list[tuple[str, str]]:
    """(account, whose post it passed on), for the accounts that the desk follows."""
    query = (
        select(shares.c.account, shares.c.reshared_from)
        .join_from(shares, sources)
        .where(_of_desk(desk_id), sources.c.kind.in_(ACCOUNT_KINDS))
    )
    return [(account, origin) for account, origin in connection.execute(query)]


def count_shared_by(connection: Connection, source_id: int, account: str, since: datetime) -> int:
    mine = select(func.count()).select_from(shares).filter_by(source_id=source_id, account=account)
    return connection.execute(mine.where(shares.c.seen_at > since)).scalar_one()


def unread(connection: Connection, most: int) -> list[AnyRow]:
    return list(connection.execute(select(*CONTENT).filter_by(encoder="").limit(most)))


def save_readings(connection: Connection, readings: Mapping[int, Reading]) -> None:
    changes = [
        {
            "story": story_id,
            "encoder": reading.encoder,
            "english": reading.english,
            "chance": reading.chance,
            "vector": reading.vector.astype(VECTOR).tobytes(),
        }
        for story_id, reading in sorted(readings.items())  # in one order, or two writers could deadlock
    ]
    connection.execute(stories.update().where(stories.c.id == bindparam("story")), changes)


def rows_by_id(connection: Connection, story_ids: Collection[int]) -> dict[int, AnyRow]:
    queries = (select(*CONTENT).where(stories.c.id.in_(ids)) for ids in in_chunks(list(story_ids)))
    return {row.id: row for query in queries for row in connection.execute(query)}


def _of_desk(desk_id: int) -> ColumnElement[bool]:
    """A source that others followed first brings a desk what it would have brought if nobody had."""
    common = and_(shares.c.only_for == 0, shares.c.seen_at >= subscriptions.c.shared_since)
    visible = or_(common, shares.c.only_for == desk_id)
    return and_(subscriptions.c.desk_id == desk_id, subscriptions.c.source_id == shares.c.source_id, visible)


def seen_from(since: datetime) -> ColumnElement[bool]:
    return shares.c.seen_at >= since


def latest_shares(desk_id: int, wanted: ColumnElement[bool], most: int) -> Select[*tuple[Any, ...]]:
    latest_first = (shares.c.seen_at.desc(), shares.c.id)
    return select(shares).where(_of_desk(desk_id), wanted).order_by(*latest_first).limit(most)


def _sighted(connection: Connection, desk_id: int, wanted: ColumnElement[bool], most: int) -> list[Sighted]:
    # Sorting whole stories would take the database four times as long as sorting their shares.
    picked = latest_shares(desk_id, wanted, most).subquery()
    query = select(*CONTENT, *picked.c["id", "source_id", "account", "dated_at", "seen_at"])
    rows = list(connection.execute(query.join_from(picked, stories, picked.c.story_id == stories.c.id)).all())
    rows.sort(key=itemgetter(len(CONTENT)))
    rows.sort(key=itemgetter(-1), reverse=True)
    own = select(*sources.c["id", "kind"], subscriptions.c.title).join(subscriptions).filter_by(desk_id=desk_id)
    origins = {row.id: (row.title, row.kind) for row in connection.execute(own)}

    @cache
    def share(source_id: int, account: str) -> Share:
        title, kind = origins[source_id]
        # A colleague's account is a voter's hash, which is kept only to limit their shares.
        return Share(title, source_id, by_member=True) if kind == COLLEAGUES else Share(title, source_id, account)

    found: dict[int, Sighted] = {}
    for row in rows:
        source_id, account, dated_at, seen_at = row[-4:]
        if source_id not in origins:  # removed between the two queries
            continue
        if sighted := found.get(row[0]):
            sighted.dated_at, sighted.seen_at = min(sighted.dated_at, dated_at), max(sighted.seen_at, seen_at)
            sighted.shares.append(share(source_id, account))
        else:
            found[row[0]] = Sighted(row, dated_at, seen_at, [share(source_id, account)])
    return list(found.values())


def _content(arrival: Arrival, now: datetime, from_hacker_news: bool) -> dict[str, Any]:
    entry = arrival.entry
    texts = {
        "url": entry.url,
        "headline": entry.headline,
        "summary": entry.summary,
        "domain": entry.domain,
        "submitter": entry.account if from_hacker_news else "",
    }
    fingerprint = hashlib.blake2b("\0".join(texts.values()).encode(), digest_size=16).digest()
    key = link_key(entry.url)
    return texts | {"fingerprint": fingerprint, "link_key": key, "link_hash": link_hash(key), "stored_at": now}
