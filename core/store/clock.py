"""Keeps the store sound when the machine's clock jumps.

Ahead, a jump looks like downtime, so nothing is erased until the new time has stood for a while. Back, it leaves
records in the future, where they would hold up polls, digests and votes, so they are brought to the present.
"""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Text, cast, exists, func, select

from core.domain.delivery import LEASE
from core.domain.digest import EditionKind
from core.domain.schedule import MOST_EDITIONS, EditionSlot
from core.sources.arrivals import BACKLOG_AGE
from core.store.database import upsert
from core.store.posts.outbox import UNPOSTED
from core.store.schema import (
    desks,
    digests,
    follows,
    forgotten,
    jobs,
    mentions,
    outbox,
    reactions,
    shares,
    shown,
    sources,
    stories,
    subscriptions,
    watches,
)

NOTED_EVERY = timedelta(minutes=1)
SLACK = timedelta(minutes=1)  # Two processes' clocks may differ by this much.
LEAP = timedelta(days=120)  # Downtime is seldom so long.
PROBATION = timedelta(days=7)
LONGEST_JOB_WAIT = timedelta(days=8)
DAY = timedelta(days=1)

# Rows of `jobs`: the latest time seen, and the time from which erasing is safe.
_LAST_SEEN, _TRUSTED_FROM = "clock", "erasing"

# The columns that record when something happened, which therefore cannot be later than now.
_PAST = (
    *desks.c["created_at", "owed_since", "suspended_at"],
    *sources.c["fetched_at", "last_story_at"],
    *subscriptions.c["added_at", "shared_since"],
    *shares.c["dated_at", "seen_at"],
    *outbox.c["uncertain_since", "sent_at", "dated_at"],
    *shown.c["dated_at", "shown_at"],
    stories.c.stored_at,
    mentions.c.seen_at,
    reactions.c.at,
    forgotten.c.at,
    follows.c.covered_until,
)


def note(connection: Connection, now: datetime) -> bool:
    """Records the time, and mends the store if the clock has jumped. Returns True if it went back."""
    last = _time_of(connection, _LAST_SEEN)
    if last and -SLACK <= now - last < NOTED_EVERY:
        return False
    _set_time(connection, _LAST_SEEN, now)
    if last and now - last > LEAP:
        _set_time(connection, _TRUSTED_FROM, now + PROBATION)
    # A store with no time on record may bear the marks of any jump.
    last = last or connection.scalar(select(func.max(sources.c.fetched_at))) or now
    if last - now <= SLACK:
        return False
    _rewind(connection, now)
    return True


def is_trusted(connection: Connection, now: datetime) -> bool:
    """Tells whether data may be erased for its age."""
    last = _time_of(connection, _LAST_SEEN) or now
    return now - last <= LEAP and (_time_of(connection, _TRUSTED_FROM) or now) <= now


def _rewind(connection: Connection, now: datetime) -> None:
    _rewind_sources(connection, now)
    _rewind_outbox(connection, now)
    _rewind_digests(connection, now)
    for column in _PAST:
        connection.execute(column.table.update().where(column > now).values({column: now}))
    connection.execute(watches.update().where(watches.c.scanned_until > now).values(scanned_until=None))
    connection.execute(follows.update().where(follows.c.quiet_until > now + 2 * DAY).values(quiet_until=now))
    connection.execute(jobs.update().where(jobs.c.next_run_at > now + LONGEST_JOB_WAIT).values(next_run_at=now))


def _rewind_sources(connection: Connection, now: datetime) -> None:
    # While the clock was far ahead, new entries were passed over as old. A first poll finds them again.
    misjudged = sources.c.fetched_at > now + BACKLOG_AGE
    newcomers = subscriptions.update().filter_by(shared_since=None)
    connection.execute(
        newcomers.where(subscriptions.c.source_id.in_(select(sources.c.id).where(misjudged))).values(remembered=b"")
    )
    connection.execute(sources.update().where(misjudged).values(remembered=b"", cursor={}, fetched_at=None))
    connection.execute(sources.update().where(sources.c.next_poll_at > now).values(next_poll_at=now, extra_until=None))


def _rewind_outbox(connection: Connection, now: datetime) -> None:
    # Nobody can tell how long ago these were tried, and so whether the platform would still recognise a repeat.
    in_doubt = outbox.update().where(outbox.c.state.in_(UNPOSTED), outbox.c.uncertain_since > now)
    connection.execute(in_doubt.values(state="unknown"))
    leased = outbox.update().where(outbox.c.state == "sending", outbox.c.not_before > now + LEASE)
    connection.execute(leased.values(not_before=now + LEASE))
    # A digest that was composed ahead of its time still waits for it.
    composed_at = select(digests.c.created_at).where(digests.c.id == outbox.c.digest_id).scalar_subquery()
    ahead = (outbox.c.attempts == 0) & (outbox.c.not_before > composed_at) & (outbox.c.not_before < now + DAY)
    held = outbox.update().where(outbox.c.state.in_(["waiting", "reacting"]), outbox.c.not_before > now, ~ahead)
    connection.execute(held.values(not_before=now))


def _rewind_digests(connection: Connection, now: datetime) -> None:
    # Somewhere it is tomorrow already, and a step back over midnight must not bring that digest twice.
    latest_date = (now + DAY).date()
    # An edition under a date that has not come must leave that date's keys free.
    misdated = digests.update().where(digests.c.local_date > latest_date)
    renamed = misdated.values(kind=EditionKind.MISDATED, key=cast(digests.c.id, Text))
    connection.execute(renamed.values(local_date=now.date(), expires_at=now + DAY))
    scheduled = select(func.max(digests.c.key)).filter_by(desk_id=desks.c.id, kind=EditionKind.SCHEDULED)
    too_far = desks.update().where(desks.c.last_slot > EditionSlot(latest_date, MOST_EDITIONS).key)
    connection.execute(too_far.values(last_slot=scheduled.scalar_subquery()))
    # A message's key holds its digest's time, and is how an unconfirmed one is recognised.
    unconfirmed: ColumnElement[bool] = exists().where(outbox.c.digest_id == digests.c.id, outbox.c.state == "unknown")
    near = digests.c.created_at < now + DAY
    connection.execute(digests.update().where(digests.c.created_at > now, ~(unconfirmed & near)).values(created_at=now))


def _time_of(connection: Connection, name: str) -> datetime | None:
    return connection.scalar(select(jobs.c.next_run_at).filter_by(name=name))


def _set_time(connection: Connection, name: str, moment: datetime) -> None:
    insert = upsert(connection, jobs).values(name=name, next_run_at=moment)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"next_run_at": moment}))
