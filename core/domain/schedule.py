"""Decides when a desk's digest is due. Every answer follows from the time that it is given."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from models.errors import UserError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NAMED_DAYS = {"daily": frozenset(range(7)), "weekdays": frozenset(range(5)), "weekends": frozenset({5, 6})}
EXAMPLE = "Write it like 07:30 weekdays America/New_York."

_TIME = re.compile(r"(?<![\w/+-])(\d{1,2})(?:[:.h]?(\d\d))?\s*(?:([ap])\.?m\.?)?(?![\w:])", re.IGNORECASE | re.ASCII)
_FILLERS = {"at", "on", "in", "and", "&", "every", "time"}
_SYNONYMS = {"day": "daily", "everyday": "daily", "weekday": "weekdays", "weekend": "weekends"}
_REGION = re.compile("(US|Canada|Brazil|Mexico|Chile)/|Australia/(North|South|West)")  # These end in no city.
# People write EST in July too. CST, IST and BST each name several zones, and are left out.
_ABBREVIATIONS = {
    **dict.fromkeys(("utc", "etc/utc", "gmt"), "UTC"),
    **dict.fromkeys(("et", "est", "edt"), "America/New_York"),
    **dict.fromkeys(("pt", "pst", "pdt"), "America/Los_Angeles"),
    **dict.fromkeys(("cet", "cest"), "Europe/Paris"),
}


@dataclass(frozen=True)
class Schedule:
    """Says at which local time, and on which days, a desk wants its digest."""

    at: time = time(8)
    weekdays: frozenset[int] = NAMED_DAYS["daily"]
    time_zone: str = "UTC"

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.time_zone))

    def slot(self, day: date) -> datetime:
        """Returns the day's time. One that the clocks skip falls an hour later; of a repeated one, the first counts."""
        return datetime.combine(day, self.at, ZoneInfo(self.time_zone)).astimezone(UTC)

    def end_of(self, day: date) -> datetime:
        return replace(self, at=time()).slot(day + timedelta(days=1))

    def __str__(self) -> str:
        named = [name for name, days in NAMED_DAYS.items() if days == self.weekdays]
        days = named[0] if named else ", ".join(DAYS[day][:3].title() for day in sorted(self.weekdays))
        return f"{self.at:%H:%M} {days} ({self.time_zone})"


@dataclass(frozen=True)
class Calendar:
    """Holds a schedule, and how far a desk has got through it."""

    schedule: Schedule
    owed_since: datetime
    last_date: date | None = None

    def due(self, now: datetime) -> date | None:
        """Returns today if its digest is owed by now. Earlier days are not caught up, however long the bot was down."""
        today = self.schedule.local(now).date()
        return today if self._owed(today) and self.schedule.slot(today) <= now else None

    def missed(self, today: date) -> list[date]:
        first = max(self.schedule.local(self.owed_since).date(), self.last_date or date.min)
        days = (first + timedelta(days=n) for n in range((today - first).days))
        return [day for day in days if self._owed(day)]

    def next(self, now: datetime) -> datetime:
        day = self.schedule.local(now).date()
        while not self._owed(day):
            day += timedelta(days=1)
        return max(now, self.schedule.slot(day))

    def _owed(self, day: date) -> bool:
        return (
            day.weekday() in self.schedule.weekdays
            and day > (self.last_date or date.min)
            and self.schedule.slot(day) > self.owed_since
        )


def parse_schedule(text: str, current: Schedule) -> Schedule:
    """Reads a time, days and a zone in any order. What is left out stays as it is."""
    schedule = current
    text = re.sub(r"(?i)\bmidnight\b", "0:00", re.sub(r"(?i)\b(noon|midday)\b", "12:00", text))
    if match := _TIME.search(text):
        schedule = replace(schedule, at=_time(match))
        text = f"{text[: match.start()]} {text[match.end() :]}"
        if _TIME.search(text):
            raise UserError(f"A desk has one digest a day, so give one time. {EXAMPLE}")
    days: set[int] = set()
    zone_words = []
    for word in re.sub(r"\s+(?:to|through|thru|-|–)\s+|–", "-", text).replace(",", " ").split():
        if all(named := [_days(part) for part in re.split("[/&+]", word.lower())]):
            days.update(*named)
        elif word.lower() not in _FILLERS:
            zone_words.append(word.strip("()"))
    if zone_words:
        schedule = replace(schedule, time_zone=find_time_zone("_".join(zone_words)))
    return replace(schedule, weekdays=frozenset(days) or schedule.weekdays)


def find_time_zone(text: str) -> str:
    zones = _zones()
    if text.lower() in zones:
        return zones[text.lower()]
    close = get_close_matches(text.lower(), zones, n=1, cutoff=0.8) if len(text) > 4 else []
    advice = f"Did you mean {zones[close[0]]}?" if close else f"A zone is named for its largest city. {EXAMPLE}"
    raise UserError(f"“{text.replace('_', ' ')[:60]}” is no time, day or time zone that I know. {advice}")


def day_name(day: date) -> str:
    return f"{day:%A} {day.day} {day:%B}"


@cache
def _zones() -> dict[str, str]:
    # Left out: MST and its like, which ignore summer time, and Etc/GMT+5, whose sign is the reverse of the usual.
    names = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    cities = {name.rpartition("/")[2].lower(): name for name in reversed(names) if not _REGION.match(name)}
    return cities | {name.lower(): name for name in names} | _ABBREVIATIONS


def _time(match: re.Match[str]) -> time:
    hour, minute, half = int(match[1]), int(match[2] or 0), (match[3] or "").lower()
    if minute > 59 or hour > (12 if half else 23):
        raise UserError(f"“{match[0].strip()}” is not a time of day. {EXAMPLE}")
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    return time(hour, minute)


def _days(word: str) -> frozenset[int]:
    if named := NAMED_DAYS.get(_SYNONYMS.get(word, word)):
        return named
    ends = word.split("-", 1)
    first, last = _weekday(ends[0]), _weekday(ends[-1])
    if first is None or last is None:
        return frozenset()
    length = (last - first) % 7 + 1  # A range such as Sat-Mon runs over the week's end.
    return frozenset((first + n) % 7 for n in range(length))


def _weekday(word: str) -> int | None:
    for number, day in enumerate(DAYS):
        if len(word) > 2 and f"{day}s".startswith(word):
            return number
    return None
