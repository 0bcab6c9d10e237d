"""Finds the breaking stories that could bring an alert, and the desks that have asked for alerts."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, select

from core.domain.digest import EditionKind
from core.store.database import in_chunks
from core.store.desk.desks import has_alerts
from core.store.news.stories import of_desk
from core.store.schema import desks, digests, shares, stories, subscriptions


def breaking_shares(connection: Connection, least: float, since: datetime) -> set[int]:
    """Returns the ids of all desks' breaking shares since then, of stories with at least this significance."""
    big = select(stories.c.id).where(stories.c.stored_at >= since, stories.c.significance >= least)
    query = select(shares.c.id).where(shares.c.story_id.in_(big), shares.c.breaking, shares.c.seen_at >= since)
    return set(connection.scalars(query))


def stories_by_desk(connection: Connection, share_ids: Collection[int]) -> dict[int, set[int]]:
    """Returns the ids of the stories that these shares bring to each desk with alerts."""
    query = select(desks.c.id, shares.c.story_id).where(of_desk(desks.c.id), has_alerts())
    found = defaultdict(set)
    for some in in_chunks(sorted(share_ids)):
        for desk_id, story_id in connection.execute(query.where(shares.c.id.in_(some))):
            found[desk_id].add(story_id)
    return found


def followers(connection: Connection, source_id: int) -> set[int]:
    """Returns the ids of the desks with alerts that follow a source."""
    query = select(desks.c.id).join(subscriptions).where(subscriptions.c.source_id == source_id, has_alerts())
    return set(connection.scalars(query))


def expire_unsent(connection: Connection, desk_id: int) -> None:
    alerts = digests.update().filter_by(desk_id=desk_id, kind=EditionKind.ALERT)
    connection.execute(alerts.values(expires_at=digests.c.created_at))
