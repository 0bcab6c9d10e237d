"""Pruning, and the record of when each recurring job is next due."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Table, exists, select

from core.store import sources
from core.store.database import upsert
from core.store.schema import digests, hn_submissions, jobs, mentions, outbox, reactions, shares, stories

KEEP_STORIES = timedelta(days=14)
KEEP_MENTIONS = timedelta(days=35)
KEEP_MESSAGES = timedelta(days=90)
KEEP_SUBMISSIONS = timedelta(days=730)
PRUNED_AT_ONCE = 2000  # Small steps let votes and posts take their turn at the writer.


def prune_some(connection: Connection, now: datetime) -> bool:
    """Deletes part of what is old and unvoted. True if there may be more."""
    sources.drop_unfollowed(connection)
    connection.execute(mentions.delete().where(mentions.c.seen_at < now - KEEP_MENTIONS))
    connection.execute(hn_submissions.delete().where(hn_submissions.c.posted_at < now - KEEP_SUBMISSIONS))
    old_digest = digests.c.created_at < now - KEEP_MESSAGES
    voted = exists().where(reactions.c.outbox_id == outbox.c.id, reactions.c.present)
    posted = exists().where(outbox.c.story_id == stories.c.id)
    mentioned = exists().where(mentions.c.story_id == stories.c.id)
    old_story = stories.c.stored_at < now - KEEP_STORIES
    counts = [
        _delete_some(connection, outbox, outbox.c.digest_id.in_(select(digests.c.id).where(old_digest)), ~voted),
        _delete_some(connection, digests, old_digest, ~exists().where(outbox.c.digest_id == digests.c.id)),
        _delete_some(connection, stories, old_story, ~posted, ~mentioned),
        # A story that only a removed source had shared goes at once, with whatever was private in it.
        _delete_some(connection, stories, ~exists().where(shares.c.story_id == stories.c.id), ~posted),
    ]
    return PRUNED_AT_ONCE in counts


def claim_job(connection: Connection, name: str, now: datetime, first_in: timedelta, next_in: timedelta) -> bool:
    """True for one caller each time that the job is due, across restarts and processes."""
    connection.execute(upsert(connection, jobs).values(name=name, next_run_at=now + first_in).on_conflict_do_nothing())
    due = jobs.update().filter_by(name=name).where(jobs.c.next_run_at <= now)
    return connection.execute(due.values(next_run_at=now + next_in)).rowcount == 1


def postpone_job(connection: Connection, name: str, until: datetime) -> None:
    connection.execute(jobs.update().filter_by(name=name).values(next_run_at=until))


def _delete_some(connection: Connection, table: Table, *conditions: ColumnElement[bool]) -> int:
    ids = connection.scalars(select(table.c.id).where(*conditions).limit(PRUNED_AT_ONCE)).all()
    connection.execute(table.delete().where(table.c.id.in_(ids), *conditions))
    return len(ids)
