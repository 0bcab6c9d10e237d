"""Composes a desk's digest and records it in the outbox, at its time or just ahead of it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from core.digest.compose import compose
from core.domain.desk import Desk
from core.domain.digest import Edition
from core.jobs.services import Services
from core.store import desks, digests, outbox

AHEAD = timedelta(minutes=6)  # This is enough for a thousand desks on two busy cores.
CROWD = 20  # Fewer take a few seconds, and gain from having the very latest stories and votes.


def publish(services: Services, desk_id: int, now: datetime, scheduled: bool) -> Edition | None:
    """Returns None if no scheduled digest is due. An extra edition with no story is returned but not posted."""
    db = services.db
    db.write_now(outbox.expire, desk_id, now)
    while True:
        after = db.read_now(digests.latest_id, desk_id)
        desk = db.read_now(desks.get, desk_id)
        if scheduled and (desk.paused or not desk.calendar.due(now)):
            return None
        edition = compose(services.pools.pool(desk, now), scheduled)
        if not (scheduled or edition.considered) or db.write_now(digests.record, desk, edition, after):
            return edition


def crowd(active: Sequence[Desk], now: datetime) -> list[Desk]:
    """Returns the desks to compose ahead. When many are due at one time, only the platforms should set the pace."""
    soon = [desk for desk in active if _coming_slot(desk, now)]
    return soon if len(soon) >= CROWD else []


def publish_ahead(services: Services, desk_id: int, now: datetime) -> None:
    """Where this comes to nothing, the digest is composed at its time like any other."""
    db = services.db
    db.write_now(outbox.expire, desk_id, now)
    after = db.read_now(digests.latest_id, desk_id)
    desk = db.read_now(desks.get, desk_id)
    if slot := _coming_slot(desk, now):
        db.write_now(digests.record, desk, compose(services.pools.pool(desk, now), scheduled=True), after, slot)


def _coming_slot(desk: Desk, now: datetime) -> datetime | None:
    slot = desk.schedule.slot(desk.schedule.local(now).date())
    return slot if now < slot <= now + AHEAD and not desk.paused and desk.calendar.due(slot) else None
