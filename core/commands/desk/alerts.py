"""`set alerts` and `set quiet` say which news may interrupt a channel, and when."""

import re
from datetime import time

from sqlalchemy import Connection

from core.commands.call import Call, CommandError
from core.commands.desk.settings import Changes, setting
from core.domain.alerts import MOST_ALERTS_A_DAY, AlertMode
from core.domain.chat import Command, Line
from core.domain.desk import Desk, Preferences
from core.domain.schedule import parse_time
from core.store.news import alerts

_MODES = {
    **dict.fromkeys(("on", "yes", "true", "all"), AlertMode.ON),
    **dict.fromkeys(("watched", "watch", "watchlist", "watched only", "only watched"), AlertMode.WATCHED),
    **dict.fromkeys(("off", "no", "false", "none"), AlertMode.OFF),
}
_RANGE = re.compile(r"(?:from |between )?(.+?)(?: (?:to|until|till|and) | ?[-–—] ?)(.+)", re.IGNORECASE)
_QUIET_EXAMPLE = Command("newsdesk set quiet 22:00 to 07:00")


def _shown_alerts(now: Preferences) -> Line:
    if now.alerts == AlertMode.OFF:
        return ["off"]
    news = "big news on watched companies"
    if now.alerts == AlertMode.ON:
        news = f"major news that fits this desk, and {news}"
    quiet = f", and none from {' to '.join(now.quiet_hours)}" if now.quiet_hours else ""
    return [f"{news}; {MOST_ALERTS_A_DAY} a day at most{quiet}"]


def _expire_if_off(connection: Connection, desk: Desk) -> None:
    if desk.preferences.alerts == AlertMode.OFF:
        alerts.expire_unsent(connection, desk.id)


@setting(
    "alerts <on, watched or off>",
    "Alerts",
    does="Posts big news on watched companies at once; on adds major news that fits this desk",
    shown=_shown_alerts,
    values=["on", "watched", "off"],
    synonyms=["alert"],
    then=_expire_if_off,
)
def _alerts(call: Call, value: str) -> Changes:
    if value.lower() not in _MODES:
        raise CommandError("Alerts are on, watched or off: ", Command("newsdesk set alerts watched"), ".")
    return {"alerts": _MODES[value.lower()]}


@setting(
    "quiet <hours, or off>",
    "Hours without alerts, in the schedule's time zone",
    shown=lambda now: [" to ".join(now.quiet_hours) or "none"],
    values=["22:00 to 07:00", "18:00 to 09:00", "off"],
    synonyms=["quiet-hours"],
)
def _quiet(call: Call, value: str) -> Changes:
    value = re.sub(r"(?i)^hours? (?:to )?", "", value)
    if _MODES.get(value.lower()) == AlertMode.OFF:
        return {"quiet_hours": []}
    typed = match.groups() if (match := _RANGE.fullmatch(value)) else ("", "")
    start, end = map(parse_time, typed)
    if start is None or end is None or start == end:
        raise CommandError("Give two times of day, as in ", _QUIET_EXAMPLE, ", or off.")
    # "10 to 7" is more likely to mean a night than 21 hours.
    if any(text.isdecimal() and 0 < int(text) <= 12 for text in typed) and _hours_between(start, end) > 12:
        raise CommandError("Say which is am and which is pm, or write it like ", _QUIET_EXAMPLE, ".")
    return {"quiet_hours": [f"{start:%H:%M}", f"{end:%H:%M}"]}


def _hours_between(start: time, end: time) -> int:
    return (end.hour - start.hour) % 24
