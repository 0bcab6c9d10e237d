"""Decides when a desk's digest is due. Every answer follows from the time that it is given."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from difflib import get_close_matches
from functools import cache
from itertools import pairwise
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from core.domain.english import listed
from models.errors import UserError

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NAMED_DAYS = {"daily": frozenset(range(7)), "weekdays": frozenset(range(5)), "weekends": frozenset({5, 6})}
MOST_EDITIONS = 4
EXAMPLE = "Write it like 07:30 weekdays America/New_York."

_TIME = re.compile(r"(?<![\w/+-])(\d{1,2})(?:[:.h]?(\d\d))?\s*(?:([ap])\.?m\.?)?(?![\w:])", re.IGNORECASE | re.ASCII)
_RANGE = re.compile(r"(?i)\d\s*(?:[ap]\.?m\.?)?\s*(?:to|till?|until|-|–)\s*\d")
_FILLERS = {"at", "on", "in", "and", "&", "every", "time", "twice"}
_SPELLINGS = {
    r"\b(noon|midday)\b": "12:00",
    r"\bmidnight\b": "0:00",
    "twice (a day|daily)": "twice",
    "in the morning": "am",
    "in the (afternoon|evening)": "pm",
    r"(?<=[\dm])\s*[/+]\s*(?=\d)": " ",
}
_SYNONYMS = {"day": "daily", "everyday": "daily", "weekday": "weekdays", "weekend": "weekends"}
_REGION = re.compile("(US|Canada|Brazil|Mexico|Chile)/|Australia/(North|South|West)")  # These end in no city.
# People write EST in July too. CST, IST and BST each name several zones, and are left out.
_ABBREVIATIONS = {
    **dict.fromkeys(("utc", "etc/utc", "gmt"), "UTC"),
    **dict.fromkeys(("et", "est", "edt"), "America/New_York"),
    **dict.fromkeys(("pt", "pst", "pdt"), "America/Los_Angeles"),
    **dict.fromkeys(("cet", "cest"), "Europe/Paris"),
}


class EditionSlot(NamedTuple):
    """Names a scheduled edition by its place in its day, so that moving its time never brings it twice."""

    day: date
    number: int  # from 1

    @classmethod
    def from_key(cls, key: str) -> "EditionSlot":
        day, number = key.split("/")
        return cls(date.fromisoformat(day), int(number))

    @property
    def key(self) -> str:
        """Keys sort as their slots do."""
        return f"{self.day}/{self.number}"


@dataclass(frozen=True)
class Schedule:
    """Says at which local times, and on which days, a desk wants its digest."""

    times: tuple[time, ...] = (time(8),)
    weekdays: frozenset[int] = NAMED_DAYS["daily"]
    time_zone: str = "UTC"

    def local(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.time_zone))

    def moment(self, day: date, at: time) -> datetime:
        """A time that the clocks skip falls an hour later; of a repeated one, the first counts."""
        return datetime.combine(day, at, ZoneInfo(self.time_zone)).astimezone(UTC)

    def slots(self, day: date) -> dict[EditionSlot, datetime]:
        """Returns the day's editions in order. Two that a change of the clocks brings together are one."""
        moments = {self.moment(day, at) for at in self.times if day.weekday() in self.weekdays}
        return {EditionSlot(day, number): moment for number, moment in enumerate(sorted(moments), 1)}

    def end_of(self, day: date) -> datetime:
        return self.moment(day + timedelta(days=1), time())

    def __str__(self) -> str:
        named = [name for name, days in NAMED_DAYS.items() if days == self.weekdays]
        days = named[0] if named else ", ".join(DAYS[day][:3].title() for day in sorted(self.weekdays))
        times = listed([f"{at:%H:%M}" for at in self.times], MOST_EDITIONS)
        return f"{times} {days} ({self.time_zone})"


@dataclass(frozen=True)
class Calendar:
    """Holds a schedule, and how far a desk has got through it."""

    schedule: Schedule
    owed_since: datetime
    last: EditionSlot | None = None

    def due(self, now: datetime) -> EditionSlot | None:
        """Returns today's latest edition that is owed by now. No earlier one is caught up, however long the outage."""
        today = self.schedule.local(now).date()
        return max((slot for slot, moment in self._owed(today).items() if moment <= now), default=None)

    def missed(self, before: EditionSlot) -> list[EditionSlot]:
        first = max(self.schedule.local(self.owed_since).date(), self.last.day if self.last else date.min)
        days = (first + timedelta(days=n) for n in range((before.day - first).days + 1))
        return [slot for day in days for slot in self._owed(day) if slot < before]

    def next(self, now: datetime) -> datetime:
        day = self.schedule.local(now).date()
        while not (owed := self._owed(day)):
            day += timedelta(days=1)
        return max(now, min(owed.values()))

    def _owed(self, day: date) -> dict[EditionSlot, datetime]:
        return {
            slot: moment
            for slot, moment in self.schedule.slots(day).items()
            if moment > self.owed_since and (self.last is None or slot > self.last)
        }


def parse_schedule(text: str, current: Schedule) -> Schedule:
    """Reads times, days and a zone in any order. What is left out stays as it is."""
    schedule = current
    text = _plainly(text)
    if times := _times(text):
        schedule = replace(schedule, times=times)
    elif re.search(r"(?i)\b(twice|times)\b", text):
        raise UserError("Give the times, as in 7am and 5pm.")
    parts = [_days_and_zone(part) for part in _TIME.sub("\n", " ".join(text.split())).split("\n")]
    if len(times) > 1 and len({days for days, _ in parts if days}) > 1:
        raise UserError("Every edition comes on the same days, so give them once, as in 7am and 5pm weekdays.")
    if zone_words := [word for _, words in parts for word in words]:
        schedule = replace(schedule, time_zone=find_time_zone("_".join(zone_words)))
    return replace(schedule, weekdays=frozenset(day for days, _ in parts for day in days) or schedule.weekdays)


def parse_time(text: str) -> time | None:
    """Returns None unless the whole text is one time of day."""
    match = _TIME.fullmatch(_plainly(text).strip())
    return _time(match) if match else None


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


def _plainly(text: str) -> str:
    for typed, plain in _SPELLINGS.items():
        text = re.sub(typed, plain, text, flags=re.IGNORECASE)
    return text


def _times(text: str) -> tuple[time, ...]:
    if _RANGE.search(text):
        raise UserError("Give each time, and not a range, as in 7am and 5pm.")
    matches = list(_TIME.finditer(text))
    times = sorted({_time(match) for match in matches})
    if len(times) > MOST_EDITIONS:
        raise UserError(f"A desk has at most {MOST_EDITIONS} editions a day, and that is {len(times)} times.")
    # In "9 and 5" and "2 and 5pm", an hour that would be the morning's is more likely the afternoon's.
    for first, second in pairwise(matches):
        goes_back = int(second[1]) < _time(first).hour <= 12
        shares_pm = int(first[1]) < int(second[1]) < 12 < _time(second).hour
        for match, in_doubt in ((second, goes_back), (first, shares_pm)):
            if in_doubt and not match[3] and not match[1].startswith("0"):
                typed = match[0].strip()
                raise UserError(f"Is “{typed}” before or after noon? Write {typed}am or {typed}pm.")
    return tuple(times)


def _time(match: re.Match[str]) -> time:
    hour, minute, half = int(match[1]), int(match[2] or 0), (match[3] or "").lower()
    if minute > 59 or hour > (12 if half else 23):
        raise UserError(f"“{match[0].strip()}” is not a time of day. {EXAMPLE}")
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    return time(hour, minute)


def _days_and_zone(text: str) -> tuple[frozenset[int], list[str]]:
    """Returns the days that a text names, and its other words, which can only be a zone."""
    days: set[int] = set()
    zone_words = []
    for word in re.sub(r"\s+(?:to|through|thru|-|–)\s+|–", "-", text).replace(",", " ").split():
        if all(named := [_days(part) for part in re.split("[/&+]", word.lower())]):
            days.update(*named)
        elif word.lower() not in _FILLERS:
            zone_words.append(word.strip("()"))
    return frozenset(days), zone_words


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
