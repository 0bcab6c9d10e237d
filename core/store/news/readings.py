"""Finds the stories that the current reader model has yet to read, and stores what it made of them."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import ColumnElement, Connection, Select, bindparam, exists, func, or_, select

from core.domain.story import Reading
from core.events.sketch import sketch_of
from core.store.database import in_chunks
from core.store.news.stories import PROFILE, VECTOR, latest_shares, of_desk, seen_from, shares_within_quota
from core.store.parameters import DESK, READER
from core.store.schema import outbox, shares, shown, stories

MOST_CHECKED = 500


class UnreadStory(NamedTuple):
    id: int
    headline: str
    url: str
    domain: str
    summary: str
    submitter: str


def next_unread(connection: Connection, reader: str, most: int) -> list[int]:
    """Returns ids of new stories first, then of those that were posted, and then of the rest."""
    posted = exists().where(outbox.c.story_id == stories.c.id)
    for wanted in (stories.c.encoder == "", _unread(reader) & posted, _unread(reader)):
        if ids := connection.scalars(select(stories.c.id).where(wanted).limit(most)).all():
            return list(ids)
    return []


def may_concern(connection: Connection, reader: str, desk_id: int) -> bool:
    """Tells quickly whether the desk may need an unread story. On a busy bot, some other desk nearly always does."""
    count, concerning = connection.execute(_FIRST_UNREAD, {"reader": reader, "desk": desk_id}).one()
    return bool(concerning) or count == MOST_CHECKED


def unread_among(connection: Connection, reader: str, story_ids: Collection[int]) -> list[UnreadStory]:
    columns = select(*stories.c[UnreadStory._fields]).where(stories.c.encoder != reader)
    queries = (columns.where(stories.c.id.in_(ids)) for ids in in_chunks(list(story_ids)))
    return [UnreadStory(*row) for query in queries for row in connection.execute(query)]


def unread_shown(connection: Connection, reader: str, desk_id: int) -> list[int]:
    """Returns those that the desk was shown, which include all that it voted on."""
    posted = select(outbox.c.story_id).filter_by(desk_id=desk_id)
    told = select(shown.c.story_id).filter_by(desk_id=desk_id)
    return list(dict.fromkeys([*_unread_of(connection, reader, posted), *_unread_of(connection, reader, told)]))


def unread_within_quota(connection: Connection, reader: str, desk_id: int, since: datetime, quota: int) -> list[int]:
    """Returns them with the sources taking turns, so that a small one is read before a large one's backlog."""
    kept = shares_within_quota().subquery()
    query = select(stories.c.id).join_from(kept, stories, kept.c.story_id == stories.c.id)
    query = query.where(stories.c.encoder != reader).order_by(kept.c.place, stories.c.id)
    return list(connection.scalars(query, {"desk": desk_id, "since": since, "most": quota}))


def unread_latest(connection: Connection, reader: str, desk_id: int, since: datetime, most: int) -> list[int]:
    latest = latest_shares(seen_from(since)).with_only_columns(shares.c.story_id)
    return _unread_of(connection, reader, latest.params(desk=desk_id, most=most))


def save(connection: Connection, readings: Mapping[int, Reading]) -> None:
    texts = select(*stories.c["id", "headline", "summary", "authors", "domain"])
    sketches = {
        row.id: sketch_of(row.headline, row.summary, [row.authors], row.domain, readings[row.id].vector)
        for ids in in_chunks(list(readings))
        for row in connection.execute(texts.where(stories.c.id.in_(ids)))
    }
    changes = [
        {
            "story": story_id,
            "encoder": reading.encoder,
            "english": reading.english,
            "chance": reading.chance,
            "significance": reading.significance,
            "profile": np.array(reading.profile, PROFILE).tobytes(),
            "vector": reading.vector.astype(VECTOR).tobytes(),
            "sketch": sketches.get(story_id),
        }
        for story_id, reading in sorted(readings.items())  # In any other order, two writers could deadlock.
    ]
    connection.execute(stories.update().where(stories.c.id == bindparam("story")), changes)


def _unread(reader: str | ColumnElement[str]) -> ColumnElement[bool]:
    """Says `encoder != reader` as two ranges, which the index can serve."""
    return or_(stories.c.encoder < reader, stories.c.encoder > reader)


def _unread_of(connection: Connection, reader: str, story_ids: Select[*tuple[Any, ...]]) -> list[int]:
    query = select(stories.c.id).where(stories.c.id.in_(story_ids), stories.c.encoder != reader)
    return list(connection.scalars(query.order_by(stories.c.id.desc())))


_first = select(stories.c.id).where(_unread(READER)).limit(MOST_CHECKED).subquery()
_concerns = or_(
    exists().where(shares.c.story_id == _first.c.id, exists().where(of_desk(DESK))),
    *(exists().where(table.c.story_id == _first.c.id, table.c.desk_id == DESK) for table in (outbox, shown)),
)
_FIRST_UNREAD = select(func.count(), func.count().filter(_concerns)).select_from(_first)
