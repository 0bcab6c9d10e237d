"""Loads the thousands of recent stories of which a taste needs only the meaning and the domain."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection, select

from core.store.database import joined_bytes, json_list
from core.store.news.stories import VECTOR, latest_shares, seen_from
from core.store.schema import shares, stories
from models.taste.crowd import Crowd


def read(
    connection: Connection, desk_id: int, since: datetime, most: int, reader: str, before: datetime | None = None
) -> tuple[list[int], Crowd]:
    """Returns the ids, the last stored first, and the stories.

    They come as one row. SQLite's driver gives up the interpreter for every row, and beside other busy threads
    the wait to get it back would cost more than fitting the taste.
    """
    seen = seen_from(since) & ~seen_from(before) if before else seen_from(since)
    latest = latest_shares(desk_id, seen, most).with_only_columns(shares.c.story_id)
    lists = (json_list(connection, column) for column in stories.c["id", "english", "domain"])
    query = select(*lists, joined_bytes(connection, stories.c.vector))
    wanted = query.where(stories.c.id.in_(latest), stories.c.encoder == reader)
    row: Sequence[Any] = connection.execute(wanted).one()
    ids, english, domains, packed = row
    if not ids:
        return [], Crowd.of([])
    vectors = np.frombuffer(packed, VECTOR).reshape(len(ids), -1)
    found = Crowd(vectors, np.array(english, bool), np.array(domains, object))
    order = np.argsort(ids)[::-1]
    return np.array(ids)[order].tolist(), found.take(order)
