"""Deletes what has grown old, and records when each recurring job is next due."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Table, exists, select

from core.store import clock
from core.store.database import Database, in_chunks, upsert
from core.store.desk import desks
from core.store.news import member_shares, sources
from core.store.schema import (
    digests,
    hn_submissions,
    jobs,
    mentions,
    outbox,
    pages,
    reactions,
    shares,
    shown,
    stories,
    subscriptions,
    watches,
)
from models.reader.labels import SOLID_NEWS

KEEP_SUSPENDED = timedelta(days=7)
KEEP_STORIES = timedelta(days=14)
KEEP_MENTIONS = timedelta(days=35)
KEEP_MESSAGES = timedelta(days=90)
KEEP_ARCHIVE = timedelta(days=366)  # Posted and significant stories can be searched for so long.
KEEP_SUBMISSIONS = timedelta(days=730)
SIGNIFICANT = SOLID_NEWS
PRUNED_AT_ONCE = 500  # Small steps let votes and posts take their turn at the writer.
FOUND_AT_ONCE = 200_000


async def prune(db: Database, now: datetime) -> None:
    """Deletes what is old and unvoted. The search reads whole tables, so it is kept out of the writer's way."""
    if not await db.read(clock.is_trusted, now):
        return
    await db.write(_drop_expired, now)
    for table, unwanted in _unwanted(now):
        while ids := await db.read(_find, table, unwanted):
            for some in in_chunks(ids, PRUNED_AT_ONCE):
                await db.write(_delete, table, table.c.id.in_(some) & unwanted)


def erase_suspended(connection: Connection, platforms: Collection[str], now: datetime) -> None:
    if clock.is_trusted(connection, now):
        desks.erase_suspended(connection, platforms, now - KEEP_SUSPENDED)


def claim_job(connection: Connection, name: str, now: datetime, first_in: timedelta, next_in: timedelta) -> bool:
    """Returns True for one caller each time that the job is due, across restarts and processes."""
    connection.execute(upsert(connection, jobs).values(name=name, next_run_at=now + first_in).on_conflict_do_nothing())
    due = jobs.update().filter_by(name=name).where(jobs.c.next_run_at <= now)
    return connection.execute(due.values(next_run_at=now + next_in)).rowcount == 1


def postpone_job(connection: Connection, name: str, until: datetime) -> None:
    connection.execute(jobs.update().filter_by(name=name).values(next_run_at=until))


def _drop_expired(connection: Connection, now: datetime) -> None:
    sources.drop_unfollowed(connection)
    _delete(connection, mentions, mentions.c.seen_at < now - KEEP_MENTIONS)
    _delete(connection, hn_submissions, hn_submissions.c.posted_at < now - KEEP_SUBMISSIONS)


def _unwanted(now: datetime) -> list[tuple[Table, ColumnElement[bool]]]:
    old_digest = digests.c.created_at < now - KEEP_MESSAGES
    in_old_digest = exists().where(digests.c.id == outbox.c.digest_id, old_digest)
    voted = exists().where(reactions.c.outbox_id == outbox.c.id, reactions.c.present)
    fetched = exists().where(pages.c.fuller_id == stories.c.id)
    posted: ColumnElement[bool] = exists().where(outbox.c.story_id == stories.c.id)
    # The record of what a desk was shown names the story's sources, so no share has to stay for it.
    posted |= exists().where(shown.c.story_id == stories.c.id, shown.c.shown_at >= now - KEEP_ARCHIVE)
    # A share goes by its own age and its story's significance, however long another desk has a use for the story.
    significant = exists().where(stories.c.id == shares.c.story_id, stories.c.significance >= SIGNIFICANT)
    archived = significant & (shares.c.seen_at >= now - KEEP_ARCHIVE) & ~member_shares.is_by_member()
    following = subscriptions.c.source_id == shares.c.source_id
    watched = (watches.c.id == mentions.c.watch_id) & (watches.c.desk_id == subscriptions.c.desk_id)
    mentioned = exists().where(mentions.c.story_id == shares.c.story_id, watched, following)
    claimed = exists().where(subscriptions.c.desk_id == shares.c.only_for, following)
    return [
        (outbox, in_old_digest & ~voted),
        (digests, old_digest & ~exists().where(outbox.c.digest_id == digests.c.id)),
        (shares, (shares.c.seen_at < now - KEEP_STORIES) & ~mentioned & ~archived),
        (shares, (shares.c.only_for > 0) & ~claimed),
        # A story that only a removed source had shared goes at once, with whatever was private in it.
        (stories, ~exists().where(shares.c.story_id == stories.c.id) & ~posted & ~fetched),
    ]


def _find(connection: Connection, table: Table, condition: ColumnElement[bool]) -> Sequence[int]:
    return connection.scalars(select(table.c.id).where(condition).limit(FOUND_AT_ONCE)).all()


def _delete(connection: Connection, table: Table, condition: ColumnElement[bool]) -> None:
    connection.execute(table.delete().where(condition))
