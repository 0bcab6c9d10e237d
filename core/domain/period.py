"""Reads a stretch of the past as people type it: `last week`, `in March`, `since Monday`, `3 days ago`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from core.domain.schedule import Schedule

_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: count for count, word in enumerate(_NUMBER_WORDS, 1)} | {"a": 1, "couple of": 2, "couple": 2, "few": 4}
_UNITS = {
    "hour": relativedelta(hours=1),
    "day": relativedelta(days=1),
    "week": relativedelta(weeks=1),
    "fortnight": relativedelta(weeks=2),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
_AMOUNT = rf"(?:a )?(?:([1-9][0-9]{{0,2}}|{'|'.join(_COUNTS)}) )?({'|'.join(_UNITS)})s?"
_ROLLING = re.compile(rf"(?:the )?(?:last|past) {_AMOUNT}")
_AGO = re.compile(rf"(?:about |around )?{_AMOUNT} (?:ago|back)")
_CALENDAR = re.compile(r"(this|last) (week|month|year)")
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?)"
)
_NUMBER, _YEAR = r"[0-9]{1,2}(?:st|nd|rd|th)?", r"20[0-9]{2}"
_ISO_DATE = rf"{_YEAR}-[0-9]{{2}}-[0-9]{{2}}"
_DATE = re.compile(rf"(?:{_NUMBER} (?:of )?{_MONTH}|{_MONTH} {_NUMBER})(?:,? {_YEAR})?|{_ISO_DATE}")
_RANGE = re.compile(r"(?:between|from) (.+) (?:and|to|until) (.+)")
_PREPOSITION = re.compile(r"(?:(since|after|before|until|in|on|from|during|over|within|for|of) )?(.+)")
_LONGEST = 9  # words
_EVER = datetime.fromisoformat("2000-01-01T00:00Z")


@dataclass(frozen=True)
class Period:
    """Runs from `start` up to, but not including, `end`. Both are in the desk's time zone."""

    start: datetime
    end: datetime

    def __str__(self) -> str:
        first, last = self.start.date(), (self.end - timedelta.resolution).date()
        if self.start == _EVER:
            return f"up to {short_date(last)}"
        ending = short_date(last)
        return ending if first == last else f"{short_date(first, last)} to {ending}"


def short_date(day: date, today: date | None = None) -> str:
    """Writes "3 Jan 2027", or "3 Jan" in today's year."""
    return f"{day.day} {day:%b}" + ("" if today and today.year == day.year else f" {day.year}")


def split_period(text: str, schedule: Schedule, now: datetime) -> tuple[str, Period | None]:
    """Takes a period off the end or the start of a text, and returns the other words with it."""
    for words, phrase in _splits(text.split()):
        if period := read_period(phrase, schedule, now, alone=not words):
            return words, period
    return text, None


def read_period(text: str, schedule: Schedule, now: datetime, alone: bool = True) -> Period | None:
    """Beside other words a name needs its preposition, since "Black Friday" and "Theresa May" are no times."""
    local, text = schedule.local(now), text.lower().strip(" .,?!")
    end = local + timedelta.resolution
    if ends := _RANGE.fullmatch(text):
        last = _named(ends[2], local)
        first = last and _named(ends[1], min(local, last.end - timedelta.resolution))
        return Period(first.start, min(last.end, end)) if first and last else None
    if not (match := _PREPOSITION.fullmatch(text)):
        return None
    preposition, name = match.groups()
    period = _relative(name, local)
    if period is None and (alone or preposition not in (None, "for", "of") or re.match(f"last |{_ISO_DATE}", name)):
        period = _named(name, local)
    if period is None or period.start > local:
        return None
    if preposition in ("since", "after"):
        return Period(period.start if preposition == "since" else min(period.end, local), end)
    if preposition in ("before", "until"):
        return Period(_EVER, period.start if preposition == "before" else min(period.end, end))
    return replace(period, end=min(period.end, end))


def _splits(words: list[str]) -> Iterator[tuple[str, str]]:
    for length in range(min(_LONGEST, len(words)), 0, -1):
        yield " ".join(words[:-length]), " ".join(words[-length:])
    for length in range(min(_LONGEST, len(words)), 0, -1):
        yield " ".join(words[length:]), " ".join(words[:length])


def _relative(text: str, now: datetime) -> Period | None:
    today, tomorrow = _midnight(now), _midnight(now) + timedelta(days=1)
    if text in ("today", "this morning"):
        return Period(today, tomorrow)
    if text in ("yesterday", "last night"):
        return Period(today - timedelta(days=1), today if text == "yesterday" else tomorrow)
    if match := _CALENDAR.fullmatch(text):
        monday, first = today - timedelta(days=today.weekday()), today.replace(day=1)
        start = {"week": monday, "month": first, "year": first.replace(month=1)}[match[2]]
        # Some mean the calendar's last week, and some the last seven days, so "last week" has both.
        return Period(start - _UNITS[match[2]] * (match[1] == "last"), tomorrow)
    if match := _ROLLING.fullmatch(text) or _AGO.fullmatch(text):
        unit, count = _UNITS[match[2]], _COUNTS.get(match[1]) or int(match[1] or 1)
        if match.re is _ROLLING:
            return Period(max(_EVER, now - unit * count), tomorrow)
        slack = 3 if match[1] == "few" else 1  # Nobody remembers just how long ago.
        return Period(max(_EVER, _midnight(now - unit * (count + slack))), tomorrow - unit * (count - slack))
    return None


def _named(text: str, now: datetime) -> Period | None:
    """Returns the latest day, month or year of that name."""
    today, name = _midnight(now), text.removeprefix("last ").removeprefix("the ")
    if text in ("today", "yesterday"):
        return _relative(text, now)
    if re.fullmatch(_WEEKDAY, name):
        ago = (today.weekday() - (parser.parserinfo().weekday(name[:3]) or 0)) % 7
        start = today - timedelta(days=ago or 7 * text.startswith("last "))
        return Period(start, start + timedelta(days=1))
    if re.fullmatch(_YEAR, name) and 0 <= now.year - int(name) <= 1:  # Any other year is what the story is about.
        start = today.replace(year=int(name), month=1, day=1)
        return Period(start, start + _UNITS["year"])
    is_month = re.fullmatch(rf"{_MONTH}(?: {_YEAR})?", name)
    if is_month or _DATE.fullmatch(name):
        for year in (now.year, now.year - 1):
            with suppress(ValueError):
                start = parser.parse(name, default=today.replace(year=year, month=1, day=1))
                if start <= now:
                    return Period(start, start + _UNITS["month" if is_month else "day"])
    return None


def _midnight(moment: datetime) -> datetime:
    return datetime.combine(moment.date(), time(), moment.tzinfo)
