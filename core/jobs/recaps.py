"""Composes a desk's recap, and records the weekly one in the outbox."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from sqlalchemy import Connection

from core.domain.chat import Message
from core.domain.desk import Desk
from core.domain.digest import Edition, EditionKind, Post
from core.domain.period import Period
from core.domain.schedule import Schedule
from core.jobs.services import Services
from core.search.recap import load_recap, write_recap
from core.store.desk import desks
from core.store.posts import digests
from core.store.retention import KEEP_MENTIONS

WEEK = timedelta(weeks=1)


def compose_recap(services: Services, desk: Desk, period: Period, now: datetime) -> Message:
    # Older labels are gone, and a count of those that are left would be wrong.
    covered = services.pools.coverage(desk, period.start, now) if period.start >= now - KEEP_MENTIONS else []
    covered = [each.before(period.end) for each in covered]
    recap = services.db.read_now(load_recap, desk, period, now, services.models.reader_identity(), covered)
    return write_recap(recap, services.chats[desk.place.platform].message_room)


def recap_schedule(desk: Desk) -> Schedule | None:
    if not (wanted := desk.preferences.recap):
        return None
    return replace(desk.schedule, times=(time.fromisoformat(wanted["time"]),), weekdays=frozenset([wanted["weekday"]]))


def next_recap(connection: Connection, desk: Desk, now: datetime) -> datetime | None:
    """Returns the time of the recap that is owed next. It is in the past only on its own day."""
    if not (desk.preferences.recap and (schedule := recap_schedule(desk))):
        return None
    # A clock that has gone back leaves the time of asking in the future.
    asked_at = min(now, datetime.fromisoformat(desk.preferences.recap["asked_at"]))
    day = schedule.local(now).date()
    while True:
        for moment in schedule.slots(day).values():
            if moment > asked_at and not digests.is_recorded(connection, desk.id, EditionKind.RECAP, _key(day)):
                return moment
        day += timedelta(days=1)


def owed_recaps(connection: Connection, active: Sequence[Desk], now: datetime) -> list[Desk]:
    return [desk for desk in active if _is_owed(connection, desk, now)]


def publish_recap(services: Services, desk_id: int, now: datetime) -> None:
    db = services.db
    after = db.read_now(digests.latest_id, desk_id)
    desk = db.read_now(desks.get, desk_id)
    if db.read_now(_is_owed, desk, now):
        local = desk.schedule.local(now)
        message = compose_recap(services, desk, Period(local - WEEK, local + timedelta.resolution), now)
        edition = Edition(EditionKind.RECAP, _key(local.date()), local.date(), now, [Post(message)])
        db.write_now(digests.record, desk, edition, after)


def _is_owed(connection: Connection, desk: Desk, now: datetime) -> bool:
    schedule = recap_schedule(desk)
    # Most ticks end here, without a query.
    if desk.paused or not schedule or all(now < at for at in schedule.slots(schedule.local(now).date()).values()):
        return False
    coming = next_recap(connection, desk, now)
    return coming is not None and coming <= now


def _key(day: date) -> str:
    """Names the week, so that moving the recap's day never brings it twice."""
    return f"{day:%G-W%V}"
