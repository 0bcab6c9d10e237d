"""Many digests that are due at one time are composed just ahead of it, so that only the platforms set the pace."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from core.digest.compose import compose
from core.digest.pool import Archive
from core.domain.desk import Desk
from core.store import desks, digests, outbox

AHEAD = timedelta(minutes=6)  # enough for a thousand desks on two busy cores
CROWD = 20  # Fewer take a few seconds, and gain from having the very latest stories and votes.


def crowd(active: Sequence[Desk], now: datetime) -> list[Desk]:
    soon = [desk for desk in active if _coming_slot(desk, now)]
    return soon if len(soon) >= CROWD else []


def publish_ahead(archive: Archive, desk_id: int, now: datetime) -> None:
    """Where this comes to nothing, the digest is composed at its time like any other."""
    archive.db.write_now(outbox.expire, desk_id, now)
    after = archive.db.read_now(digests.latest_id, desk_id)
    desk = archive.db.read_now(desks.get, desk_id)
    if slot := _coming_slot(desk, now):
        archive.db.write_now(digests.record, desk, compose(archive, desk, now, scheduled=True), after, slot)


def _coming_slot(desk: Desk, now: datetime) -> datetime | None:
    slot = desk.schedule.slot(desk.schedule.local(now).date())
    return slot if now < slot <= now + AHEAD and not desk.paused and desk.calendar.due(slot) else None
