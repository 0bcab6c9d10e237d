"""Says what a desk may ask of alerts, and when it is to be left in peace."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta
from enum import StrEnum

from core.domain.schedule import Schedule

MOST_ALERTS_A_DAY = 3
BREAKING_FOR = timedelta(hours=2)  # An older story brings no alert.


class AlertMode(StrEnum):
    OFF = "off"
    WATCHED = "watched"
    ON = "on"


def quiet_from(quiet_hours: Sequence[str], schedule: Schedule, now: datetime) -> datetime | None:
    """Returns the start of the quiet hours that are under way, or else of the next. A desk may have none."""
    if not quiet_hours:
        return None
    start, end = map(time.fromisoformat, quiet_hours)
    day = schedule.local(now).date() - timedelta(days=1)
    while schedule.moment(day + timedelta(days=end < start), end) <= now:
        day += timedelta(days=1)
    return schedule.moment(day, start)
