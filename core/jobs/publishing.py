"""Composes a desk's digest and records it in the outbox, at its time or just ahead of it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from core.digest.compose import compose
from core.domain.desk import Desk
from core.domain.digest import Edition
from core.domain.schedule import EditionSlot
from core.jobs.services import Services
from core.store.desk import desks
from core.store.posts import digests, outbox

AHEAD = timedelta(minutes=6)
AHEAD_FOR_EACH = timedelta(seconds=1.2)  # A digest takes so long while commands have most of the processor.
FURTHEST_AHEAD = timedelta(minutes=30)
CROWD = 20  # Fewer take a few seconds, and gain from having the very latest stories and votes.


def publish(services: Services, desk_id: int, now: datetime, scheduled: bool) -> Edition | None:
    """Returns None if no scheduled digest is due. An extra edition with no story is returned but not posted."""
    db = services.db
    db.write_now(outbox.expire, desk_id, now)
    while True:
        after = db.read_now(digests.latest_id, desk_id)
        desk = db.read_now(desks.get, desk_id)
        slot = desk.calendar.due(now) if scheduled else None
        if scheduled and (desk.paused or not slot):
            return None
        edition = compose(services.pools.pool(desk, now), slot)
        if not (scheduled or edition.considered) or db.write_now(digests.record, desk, edition, after):
            return edition


def crowd(active: Sequence[Desk], now: datetime) -> list[Desk]:
    """Returns the desks to compose ahead. When many are due at one time, only the platforms should set the pace."""
    coming = [desk for desk in active if _coming_slot(desk, now)]
    soon = [desk for desk in coming if desk.calendar.next(now) <= now + max(AHEAD, AHEAD_FOR_EACH * len(coming))]
    return soon if len(soon) >= CROWD else []


def publish_ahead(services: Services, desk_id: int, now: datetime) -> None:
    """Where this comes to nothing, the digest is composed at its time like any other."""
    db = services.db
    db.write_now(outbox.expire, desk_id, now)
    after = db.read_now(digests.latest_id, desk_id)
    desk = db.read_now(desks.get, desk_id)
    if desk.calendar.due(now):  # Its time came while it waited for its turn.
        publish(services, desk_id, now, scheduled=True)
    # An earlier edition that is still unposted is given up at this one's time, and its stories then belong here.
    elif (slot := _coming_slot(desk, now)) and not db.read_now(outbox.has_unposted, desk_id):
        edition = compose(services.pools.pool(desk, now), slot)
        db.write_now(digests.record, desk, edition, after, desk.calendar.next(now))


def _coming_slot(desk: Desk, now: datetime) -> EditionSlot | None:
    if desk.paused:
        return None
    moment = desk.calendar.next(now)
    today = desk.schedule.local(now).date()
    is_coming = now < moment <= now + FURTHEST_AHEAD and moment < desk.schedule.end_of(today)
    return desk.calendar.due(moment) if is_coming else None
