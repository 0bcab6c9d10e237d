"""Training labels from watching Hacker News: each submission as first seen, and whether it reached the front page."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from core.sources.types import Poll
from core.store.database import AnyRow, upsert
from core.store.schema import hn_submissions

LONGEST_GAP = timedelta(minutes=20)
WATCHED_FOR = timedelta(days=1)


def record(connection: Connection, poll: Poll, previous_poll: datetime | None, now: datetime) -> None:
    unsettled = hn_submissions.c.settled.is_(False)
    if previous_poll is None or now - previous_poll > LONGEST_GAP:
        # Any of these may have come and gone unseen. The known successes go too, or they would be over-represented.
        connection.execute(hn_submissions.delete().where(unsettled))
    newborn = [
        {"item_id": e.item_id, "posted_at": e.published_at, "headline": e.headline, "url": e.url, "sharer": e.account}
        for e in poll.entries
        if e.item_id in poll.new_ids and e.published_at and now - e.published_at <= LONGEST_GAP
    ]
    if newborn:
        connection.execute(upsert(connection, hn_submissions).on_conflict_do_nothing(), newborn)
    watched = hn_submissions.update().where(unsettled)
    connection.execute(watched.where(hn_submissions.c.item_id.in_(poll.front_page)).values(frontpage=True))
    connection.execute(watched.where(hn_submissions.c.posted_at <= now - WATCHED_FOR).values(settled=True))


def settled(connection: Connection, most: int) -> list[AnyRow]:
    """The latest, oldest first."""
    query = select(hn_submissions).where(hn_submissions.c.settled).order_by(hn_submissions.c.posted_at.desc())
    return list(connection.execute(query.limit(most)))[::-1]
