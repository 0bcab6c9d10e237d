"""Stores desks: their places, schedules and settings, and whether they are suspended."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, select, true

from core.domain.alerts import AlertMode
from core.domain.chat import Place
from core.domain.desk import Desk, Preferences
from core.domain.schedule import Calendar, EditionSlot, Schedule
from core.domain.stored import from_stored, to_stored
from core.store.database import AnyRow, upsert
from core.store.schema import desks, subscriptions, watches


def find(connection: Connection, place: Place) -> Desk | None:
    row = connection.execute(select(desks).filter_by(**_place_columns(place))).first()
    return _desk(row) if row else None


def get(connection: Connection, desk_id: int) -> Desk:
    return _desk(connection.execute(select(desks).filter_by(id=desk_id)).one())


def active(connection: Connection, platforms: Collection[str] | None = None) -> list[Desk]:
    return [_desk(row) for row in connection.execute(select(desks).where(is_active(platforms)).order_by(desks.c.id))]


def every(connection: Connection) -> list[tuple[Desk, datetime | None]]:
    """Returns each desk with the time at which it was suspended, if it is."""
    return [(_desk(row), row.suspended_at) for row in connection.execute(select(desks).order_by(desks.c.id))]


def following(connection: Connection, source_id: int, platforms: Collection[str]) -> list[Desk]:
    """Returns the desks that follow a source, suspended ones included."""
    query = select(desks).join(subscriptions).where(subscriptions.c.source_id == source_id)
    return [_desk(row) for row in connection.execute(query.where(desks.c.platform.in_(platforms)))]


def with_unscanned_watches(connection: Connection) -> list[Desk]:
    unscanned = select(watches.c.desk_id).filter_by(scanned_until=None)
    return [_desk(row) for row in connection.execute(select(desks).where(desks.c.id.in_(unscanned), is_active(None)))]


def any_in_workspace(connection: Connection, place: Place) -> bool:
    query = select(desks.c.id).filter_by(platform=place.platform, workspace=place.workspace)
    return connection.scalar(query.limit(1)) is not None


def is_active(platforms: Collection[str] | None) -> ColumnElement[bool]:
    return and_(desks.c.suspended_at.is_(None), true() if platforms is None else desks.c.platform.in_(platforms))


def has_alerts() -> ColumnElement[bool]:
    return and_(desks.c.preferences["alerts"].as_string() != AlertMode.OFF.value, ~desks.c.paused, is_active(None))


def create(connection: Connection, place: Place, contact: str, schedule: Schedule, now: datetime) -> Desk:
    values = _place_columns(place) | _schedule_columns(schedule, now)
    values |= {"contact": contact, "created_at": now, "preferences": to_stored(Preferences())}
    connection.execute(upsert(connection, desks).values(values).on_conflict_do_nothing())
    return _desk(connection.execute(select(desks).filter_by(**_place_columns(place))).one())


def update(connection: Connection, desk_id: int, **columns: Any) -> Desk:
    return _desk(connection.execute(desks.update().filter_by(id=desk_id).values(columns).returning(desks)).one())


def reschedule(connection: Connection, desk_id: int, schedule: Schedule, now: datetime) -> Desk:
    return update(connection, desk_id, **_schedule_columns(schedule, now))


def resume(connection: Connection, desk_id: int, at: datetime) -> Desk:
    """Ends a pause. Its days were not missed and are not owed, but a digest due at that very moment is."""
    return update(connection, desk_id, paused=False, paused_until=None, owed_since=at - timedelta.resolution)


def prefer(connection: Connection, desk_id: int, **changes: Any) -> Desk:
    current = connection.execute(select(desks.c.preferences).filter_by(id=desk_id).with_for_update()).scalar_one()
    return update(connection, desk_id, preferences=to_stored(replace(from_stored(Preferences, current), **changes)))


def move(connection: Connection, place: Place, channel: str) -> None:
    """Gives a desk its channel's new id, unless another desk has been started under that id."""
    if find(connection, Place(place.platform, place.workspace, channel)) is None:
        connection.execute(desks.update().filter_by(**_place_columns(place)).values(channel=channel))


def suspend(connection: Connection, platform: str, workspace: str | None, now: datetime) -> None:
    here = true() if workspace is None else desks.c.workspace == workspace
    connection.execute(desks.update().where(is_active([platform]), here).values(suspended_at=now))


def suspend_all_but(connection: Connection, platform: str, workspaces: Collection[str], now: datetime) -> None:
    gone = desks.c.workspace.not_in(workspaces)
    connection.execute(desks.update().where(is_active([platform]), gone).values(suspended_at=now))


def reinstate(connection: Connection, platform: str, workspaces: Collection[str]) -> None:
    back = and_(desks.c.platform == platform, desks.c.workspace.in_(workspaces))
    connection.execute(desks.update().where(back).values(suspended_at=None))


def erase(connection: Connection, desk_id: int) -> None:
    connection.execute(desks.delete().filter_by(id=desk_id))


def erase_suspended(connection: Connection, platforms: Collection[str], before: datetime) -> None:
    connection.execute(desks.delete().where(desks.c.platform.in_(platforms), desks.c.suspended_at < before))


def _place_columns(place: Place) -> dict[str, Any]:
    return {"platform": place.platform, "workspace": place.workspace, "channel": place.channel}


def _schedule_columns(schedule: Schedule, now: datetime) -> dict[str, Any]:
    return {
        "post_times": [f"{at:%H:%M}" for at in schedule.times],
        "weekdays": sorted(schedule.weekdays),
        "time_zone": schedule.time_zone,
        "owed_since": now,
    }


def _desk(row: AnyRow) -> Desk:
    schedule = Schedule(tuple(map(time.fromisoformat, row.post_times)), frozenset(row.weekdays), row.time_zone)
    return Desk(
        id=row.id,
        place=Place(row.platform, row.workspace, row.channel),
        contact=row.contact,
        created_at=row.created_at,
        calendar=Calendar(schedule, row.owed_since, EditionSlot.from_key(row.last_slot) if row.last_slot else None),
        paused=row.paused,
        paused_until=row.paused_until,
        preferences=from_stored(Preferences, row.preferences),
        tuning=row.tuning,
        sentiment_head=row.sentiment_head,
    )
