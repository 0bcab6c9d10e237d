"""Stores stories and their shares. Whatever is loaded for a desk comes through that desk's own sources.

A loader's `reader` is the identity of the current reader model. A story that another model read, or that none has,
comes without a vector, so that vectors of two spaces never meet.
"""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, and_, exists, func, or_, select

from core.domain.story import NO_VECTOR, Share, Story
from core.sources.arrivals import Arrival
from core.sources.health import ACCOUNT_KINDS, COLLEAGUES
from core.store.database import in_chunks, upsert
from core.store.desk.desks import has_alerts
from core.store.parameters import DESK, IDS, MOST, READER, SINCE
from core.store.schema import EARLY, desks, pages, shares, sources, stories, subscriptions
from models.reader.labels import PLAIN_PROFILE, USUAL_SIGNIFICANCE

VECTOR, PROFILE = "<f2", "<f4"

_TEXTS = stories.c["id", "headline", "url", "link_key", "domain", "summary", "authors", "discussion"]
_READING = stories.c["encoder", "english", "chance", "significance", "profile", "vector"]
_CONTENT = (*_TEXTS, *_READING)
_LATEST_FIRST = (shares.c.seen_at.desc(), shares.c.dated_at.desc(), shares.c.id)


class Headline(NamedTuple):
    """Holds as much of a story as a mute, a company's name or a few words are matched against."""

    id: int
    headline: str
    domain: str
    seen_at: datetime


def link_hash(key: str) -> int:
    """Returns what is indexed in place of the key, which may be longer than PostgreSQL can index."""
    page = key.partition(" ")[0] or key  # The stories that share a page are all found by its link.
    return int.from_bytes(hashlib.blake2b(page.encode(), digest_size=8).digest(), signed=True)


def add_shares(
    connection: Connection,
    source_id: int,
    arrivals: Sequence[Arrival],
    now: datetime,
    from_hacker_news: bool = False,
    only_for: int = 0,
    typed: bool = False,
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
                "typed": typed,
                "breaking": arrival.breaking,
                "account": arrival.entry.account,
                "reshared_from": arrival.entry.reshared_from,
                "dated_at": arrival.dated_at,
                "seen_at": now,
            }
            for arrival, content in zip(chunk, contents, strict=True)
        ]
        connection.execute(upsert(connection, shares).on_conflict_do_nothing(), sightings)


def seen_since(connection: Connection, desk_id: int, since: datetime, most: int, reader: str = "") -> list[Story]:
    """Loads the stories of the desk's latest `most` shares."""
    return _shared(connection, _LATEST, desk_id, reader, since=since, most=most)


def count_by_source(connection: Connection, desk_id: int, since: datetime) -> dict[int, int]:
    return dict(connection.execute(_COUNTS, {"desk": desk_id, "since": since}).all())


def latest_of_each_source(
    connection: Connection, desk_id: int, since: datetime, quota: int, reader: str
) -> list[Story]:
    return _shared(connection, _WITHIN_QUOTA, desk_id, reader, since=since, most=quota)


def with_link(connection: Connection, desk_id: int, key: str, reader: str = "") -> list[Story]:
    linked = connection.scalars(select(stories.c.id).filter_by(link_hash=link_hash(key))).all()
    return with_ids(connection, desk_id, linked, reader)


def with_ids(connection: Connection, desk_id: int, story_ids: Sequence[int], reader: str = "") -> list[Story]:
    return [story for ids in in_chunks(story_ids) for story in _shared(connection, _WITH_IDS, desk_id, reader, ids=ids)]


def without_shares(connection: Connection, desk_id: int, story_ids: Collection[int], reader: str) -> dict[int, Story]:
    """Loads stories that a desk was shown, by id. The caller has the record of their dates and shares."""
    given = ({"desk": desk_id, "reader": reader, "ids": ids} for ids in in_chunks(list(story_ids)))
    rows = (row for each in given for row in connection.execute(_WITHOUT_SHARES, each).all())
    return {row.id: _story(row[1:], reader, row.stored_at, None, ()) for row in rows}


def texts_since(connection: Connection, desk_id: int, since: datetime) -> list[Headline]:
    query = (
        select(*stories.c["id", "headline", "domain"], func.min(shares.c.seen_at))
        .join_from(stories, shares)
        .where(of_desk(desk_id), seen_from(since))
        .group_by(stories.c.id)
    )
    return [Headline._make(row) for row in connection.execute(query).all()]


def reshares(connection: Connection, desk_id: int, since: datetime) -> list[tuple[str, str]]:
    """Returns (account, whose post it passed on) for the accounts that the desk follows."""
    return [(account, origin) for account, origin in connection.execute(_RESHARES, {"desk": desk_id, "since": since})]


def source_titles(connection: Connection, desk_id: int) -> dict[int, str]:
    return {source_id: origin.title for source_id, origin in _origins(connection, desk_id).items()}


def of_desk(desk_id: int | ColumnElement[int]) -> ColumnElement[bool]:
    """Picks a desk's shares. A source that others followed first brings it what it would have if nobody had."""
    alerting = subscriptions.c.desk_id.in_(select(desks.c.id).where(has_alerts()).correlate(None))
    early = and_(shares.c.only_for == EARLY, alerting)
    common = and_(or_(shares.c.only_for == 0, early), shares.c.seen_at >= subscriptions.c.shared_since)
    visible = or_(common, shares.c.only_for == desk_id)
    return and_(subscriptions.c.desk_id == desk_id, subscriptions.c.source_id == shares.c.source_id, visible)


def seen_from(since: datetime | ColumnElement[datetime]) -> ColumnElement[bool]:
    return shares.c.seen_at >= since


def latest_shares(wanted: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    """Selects the latest `MOST` of the `DESK`'s shares."""
    return select(shares).where(of_desk(DESK), wanted).order_by(*_LATEST_FIRST).limit(MOST)


def shares_within_quota() -> Select[*tuple[Any, ...]]:
    """Selects the latest `MOST` of each of the `DESK`'s sources."""
    place = func.row_number().over(partition_by=shares.c.source_id, order_by=_LATEST_FIRST).label("place")
    numbered = select(shares, place).where(of_desk(DESK), seen_from(SINCE)).subquery()
    return select(numbered).where(numbered.c.place <= MOST)


class _Origin(NamedTuple):
    title: str
    kind: str


def _origins(connection: Connection, desk_id: int) -> Mapping[int, _Origin]:
    return {source_id: _Origin(*origin) for source_id, *origin in connection.execute(_ORIGINS, {"desk": desk_id})}


def _fullest(story_id: ColumnElement[int]) -> ColumnElement[bool]:
    """Picks a story's content for a desk. A fetched summary counts once it has been read, so nothing waits for that."""
    fuller = stories.alias()
    fetched = select(fuller.c.id).join_from(pages, fuller, fuller.c.id == pages.c.fuller_id)
    fetched = fetched.where(pages.c.desk_id == DESK, pages.c.story_id == story_id)
    fetched = fetched.where(or_(READER == "", fuller.c.encoder == READER))
    return stories.c.id == func.coalesce(fetched.correlate_except(pages, fuller).scalar_subquery(), story_id)


def _with_content(wanted: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    picked = wanted.subquery()
    of_share = picked.c["id", "source_id", "account", "typed", "dated_at", "seen_at"]
    return select(picked.c.story_id, *_CONTENT[1:], *of_share).join_from(picked, stories, _fullest(picked.c.story_id))


_LATEST = _with_content(latest_shares(seen_from(SINCE)))
_WITHIN_QUOTA = _with_content(shares_within_quota())
# With a join, SQLite would look every story up once for each of the desk's sources.
_WITH_IDS = _with_content(select(shares).where(shares.c.story_id.in_(IDS), exists().where(of_desk(DESK))))
_bare = stories.alias()
_WITHOUT_SHARES = (
    select(_bare.c.stored_at, _bare.c.id, *_CONTENT[1:])
    .join_from(_bare, stories, _fullest(_bare.c.id))
    .where(_bare.c.id.in_(IDS))
)
_COUNTS = select(shares.c.source_id, func.count()).where(of_desk(DESK), seen_from(SINCE)).group_by(shares.c.source_id)
_RESHARES = (
    select(shares.c.account, shares.c.reshared_from)
    .join_from(shares, sources)
    .where(of_desk(DESK), seen_from(SINCE), sources.c.kind.in_(ACCOUNT_KINDS))
)
_ORIGINS = (
    select(sources.c.id, subscriptions.c.title, sources.c.kind)
    .join_from(sources, subscriptions)
    .where(subscriptions.c.desk_id == DESK)
)


def _shared(
    connection: Connection, query: Select[*tuple[Any, ...]], desk_id: int, reader: str, **given: object
) -> list[Story]:
    """Loads the stories of a query's shares, the last seen first."""
    rows = list(connection.execute(query, {"desk": desk_id, "reader": reader, **given}).all())
    # Sorting whole stories would take the database four times as long.
    rows.sort(key=itemgetter(len(_CONTENT)))
    rows.sort(key=itemgetter(-1), reverse=True)
    origins = _origins(connection, desk_id)

    @cache
    def share_of(source_id: int, account: str, typed: bool) -> Share:
        title, kind = origins[source_id]
        if kind == COLLEAGUES:  # A colleague's account is a voter's hash, which is never shown.
            return Share(title, source_id, by_member=True, typed=typed, member=account)
        return Share(title, source_id, account)

    found: dict[int, Story] = {}
    for row in rows:
        source_id, account, typed, dated_at, seen_at = row[-5:]
        if source_id not in origins:  # It was removed between the two queries.
            continue
        share = share_of(source_id, account, typed)
        if known := found.get(row[0]):
            dated_at, seen_at = min(known.dated_at, dated_at), max(known.seen_at or seen_at, seen_at)
            found[known.id] = replace(known, dated_at=dated_at, seen_at=seen_at, shares=(*known.shares, share))
        else:
            found[row[0]] = _story(row, reader, dated_at, seen_at, (share,))
    return list(found.values())


def _story(
    row: Sequence[Any], reader: str, dated_at: datetime, seen_at: datetime | None, shared: tuple[Share, ...]
) -> Story:
    story_id, headline, url, key, domain, summary, authors, discussion = row[: len(_TEXTS)]
    read_by, english, chance, significance, profile, vector = row[len(_TEXTS) : len(_CONTENT)]
    current = bool(reader) and read_by == reader
    return Story(
        id=story_id,
        headline=headline,
        url=url,
        link_key=key,
        domain=domain,
        dated_at=dated_at,
        vector=np.frombuffer(vector, VECTOR).astype(np.float32) if current else NO_VECTOR,
        chance=chance or 0.0,
        summary=summary,
        english=current and english,
        shares=shared,
        significance=USUAL_SIGNIFICANCE if significance is None else significance,
        profile=tuple(np.frombuffer(profile, PROFILE).tolist()) if current and profile else PLAIN_PROFILE,
        authors=tuple(authors.splitlines()),
        discussion=discussion,
        seen_at=seen_at,
    )


def _content(arrival: Arrival, now: datetime, from_hacker_news: bool) -> dict[str, Any]:
    entry = arrival.entry
    texts = {
        "url": entry.url,
        "headline": entry.headline,
        "summary": entry.summary,
        "domain": entry.domain,
        "submitter": entry.account if from_hacker_news else "",
    }
    # These are part of the content too, or one desk's feed could put them on another desk's card.
    extras = {"authors": "\n".join(entry.authors), "discussion": entry.discussion}
    parts = [*texts.values(), *(f"{name}={text}" for name, text in extras.items() if text)]
    if entry.part:
        parts.append(entry.part)
    fingerprint = hashlib.blake2b("\0".join(parts).encode(), digest_size=16).digest()
    key = entry.link_key
    return texts | extras | {"fingerprint": fingerprint, "link_key": key, "link_hash": link_hash(key), "stored_at": now}
