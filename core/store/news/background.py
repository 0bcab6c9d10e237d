"""Loads the thousands of recent stories of which a taste needs only the meaning and the domain."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import numpy as np
from sqlalchemy import Connection, Select, select

from core.store.database import in_one_row
from core.store.news.stories import VECTOR, latest_shares, seen_from
from core.store.parameters import BEFORE, DESK, IDS, READER, SINCE
from core.store.schema import pages, shares, stories
from models.taste.crowd import Crowd

_NEVER = datetime.max.replace(tzinfo=UTC)
_LATEST = latest_shares(seen_from(SINCE) & ~seen_from(BEFORE)).with_only_columns(shares.c.story_id)
_COLUMNS = stories.c["english", "domain", "vector"]
# As a bare column, the encoder would make SQLite find each story by way of that index.
_RECENT = select(stories.c.id, *_COLUMNS).where(stories.c.id.in_(_LATEST), stories.c.encoder + "" == READER)
_FETCHED = (
    select(pages.c.story_id, *_COLUMNS)
    .join_from(pages, stories, stories.c.id == pages.c.fuller_id)
    .where(pages.c.desk_id == DESK, pages.c.story_id.in_(IDS), stories.c.encoder + "" == READER)
)


def read(
    connection: Connection, desk_id: int, since: datetime, most: int, reader: str, before: datetime | None = None
) -> tuple[list[int], Crowd]:
    """Returns the ids, the last stored first, and the stories."""
    given = {"desk": desk_id, "since": since, "before": before or _NEVER, "most": most, "reader": reader}
    return _crowd(connection, _RECENT, given)


def fetched(connection: Connection, desk_id: int, story_ids: Sequence[int], reader: str) -> tuple[list[int], Crowd]:
    """Returns in the same way those of some stories whose summaries were fetched for the desk, as read with these."""
    return _crowd(connection, _FETCHED, {"desk": desk_id, "ids": story_ids, "reader": reader})


def _crowd(connection: Connection, query: Select, given: Mapping[str, object]) -> tuple[list[int], Crowd]:
    ids, english, domains, packed = in_one_row(connection, query, given)
    if not ids:
        return [], Crowd.of([])
    vectors = np.frombuffer(packed, VECTOR).reshape(len(ids), -1)
    found = Crowd(vectors, np.array(english, bool), np.array(domains, object))
    order = np.argsort(numbers := np.array(ids))[::-1]
    return numbers[order].tolist(), found.take(order)
