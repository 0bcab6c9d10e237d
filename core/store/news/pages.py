"""Stores the summaries that were fetched for a desk.

A story is its content, and desks have it in common. So a fetched summary makes a second story, which has no shares and
is read like any other. It stands in for the first, under the first one's id, for that desk alone.
"""

import hashlib
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, func, select

from core.store.database import upsert
from core.store.news.stories import of_desk, seen_from
from core.store.schema import desks, pages, shares, stories, subscriptions


def any_without_summary(connection: Connection, desk_id: int, since: datetime) -> bool:
    query = select(stories.c.id).join_from(shares, stories).where(of_desk(desk_id), seen_from(since))
    return connection.scalar(query.where(stories.c.summary.in_(["", stories.c.headline])).limit(1)) is not None


def sources_added(connection: Connection, since: datetime) -> dict[int, datetime]:
    """Returns when each desk last added a source, if it has since then."""
    desk_id, added_at = subscriptions.c["desk_id", "added_at"]
    query = select(desk_id, func.max(added_at)).where(added_at >= since).group_by(desk_id)
    return {row[0]: row[1] for row in connection.execute(query)}


def tried(connection: Connection, desk_id: int, story_ids: Collection[int]) -> set[int]:
    query = select(pages.c.story_id).filter_by(desk_id=desk_id).where(pages.c.story_id.in_(story_ids))
    return set(connection.scalars(query))


def record(connection: Connection, desk_id: int, story_id: int, summary: str, now: datetime) -> int | None:
    """Records what the page gave, which may be nothing. Returns the id of the story that has the summary."""
    story = connection.execute(select(stories).filter_by(id=story_id)).mappings().first()
    if story is None or not connection.scalar(select(desks.c.id).filter_by(id=desk_id)):
        return None  # One of them was erased during the fetch.
    fuller_id = None
    if summary:
        kept = ("link_hash", "link_key", "url", "headline", "domain", "submitter", "authors", "discussion")
        fingerprint = hashlib.blake2b(summary.encode(), key=story["fingerprint"], digest_size=16).digest()
        fuller = {name: story[name] for name in kept} | {"summary": summary, "fingerprint": fingerprint}
        insert = upsert(connection, stories).values(fuller | {"stored_at": now})
        touch = insert.on_conflict_do_update(index_elements=["fingerprint"], set_={"stored_at": now})
        fuller_id = connection.scalar(touch.returning(stories.c.id))
    page = {"desk_id": desk_id, "story_id": story_id, "fuller_id": fuller_id}
    connection.execute(upsert(connection, pages).values(page).on_conflict_do_nothing())
    return fuller_id
