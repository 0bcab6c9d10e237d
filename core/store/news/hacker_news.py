"""Stores each Hacker News submission as first seen, and whether it reached the front page, as training labels."""

from datetime import datetime

from sqlalchemy import Connection, select

from core.sources.networks.submissions import WATCHED_FOR, Submission, newborn, watch_was_broken
from core.sources.types import Poll
from core.store.database import upsert
from core.store.schema import hn_submissions


def record(connection: Connection, poll: Poll, previous_poll: datetime | None, now: datetime) -> None:
    unsettled = hn_submissions.c.settled.is_(False)
    if watch_was_broken(previous_poll, now):
        # Any of these may have come and gone unseen. The known successes go too, or they would be over-represented.
        connection.execute(hn_submissions.delete().where(unsettled))
    rows = [
        {"item_id": e.item_id, "posted_at": e.published_at, "headline": e.headline, "url": e.url, "sharer": e.account}
        for e in newborn(poll, now)
    ]
    if rows:
        connection.execute(upsert(connection, hn_submissions).on_conflict_do_nothing(), rows)
    watched = hn_submissions.update().where(unsettled)
    connection.execute(watched.where(hn_submissions.c.item_id.in_(poll.front_page)).values(frontpage=True))
    connection.execute(watched.where(hn_submissions.c.posted_at <= now - WATCHED_FOR).values(settled=True))


def settled(connection: Connection, most: int) -> list[Submission]:
    """Returns the latest submissions whose fate is known, the oldest first."""
    query = select(hn_submissions).where(hn_submissions.c.settled).order_by(hn_submissions.c.posted_at.desc())
    rows = connection.execute(query.limit(most)).all()
    return [Submission(row.headline, row.url, row.sharer, row.posted_at, row.frontpage) for row in reversed(rows)]
