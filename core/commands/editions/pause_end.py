"""Reads when a pause ends, as people type it: `until Monday`, `for two weeks`, `through 12 Jan`."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser
from dateutil.relativedelta import relativedelta

from core.domain.english import quoted
from core.domain.schedule import Schedule
from models.errors import UserError

LONGEST_PAUSE = timedelta(days=366)
EXAMPLE = "Write it like: until Monday, until 12 January, or for 2 weeks."

_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: count for count, word in enumerate(_NUMBER_WORDS, 1)} | {"a": 1, "an": 1, "a couple of": 2}
_UNITS = {
    **dict.fromkeys(("min", "minute"), relativedelta(minutes=1)),
    **dict.fromkeys(("h", "hr", "hour"), relativedelta(hours=1)),
    **dict.fromkeys(("d", "day"), relativedelta(days=1)),
    **dict.fromkeys(("w", "wk", "week"), relativedelta(weeks=1)),
    **dict.fromkeys(("mo", "month"), relativedelta(months=1)),
    "fortnight": relativedelta(weeks=2),
    "year": relativedelta(years=1),
}
_DURATION = re.compile(rf"(?:for )?(?:the next )?([0-9]{{1,3}}|{'|'.join(_COUNTS)}) ?({'|'.join(_UNITS)})s?")
_UNTIL = re.compile(r"(?:until|untill|till|til|'til|to|up to) (.+)")
_THROUGH = re.compile(r"(?:through|thru|until after|until (?:the )?end of|for the rest of|for|over) (.+)")
_NEXT = re.compile(r"(?:(?:next|the new|new) (week|month|year))")
_THIS = re.compile(r"(?:this |the )?(week|weekend|month|year)")
_TIMES_OF_DAY = {"morning": "", "noon": "12:00", "midday": "12:00", "afternoon": "12:00", "evening": "17:00"}
_WEEKDAY = re.compile(r"\b(tue|thu)(?:s|r|rs)\b")


def pause_end(text: str, schedule: Schedule, now: datetime) -> datetime:
    """Returns the moment from which digests come again. "Until Monday" brings Monday's, and "through Monday" not."""
    local = schedule.local(now)
    try:
        end = _end(text.lower().rstrip(".!"), local.replace(tzinfo=None))
    except (ValueError, OverflowError):
        raise UserError(f"I cannot tell when {quoted(text, 60)} ends, so nothing changed. {EXAMPLE}") from None
    if end <= local.replace(tzinfo=None):
        raise UserError(f"{quoted(text, 60)} has passed, so nothing changed. {EXAMPLE}")
    if end > local.replace(tzinfo=None) + LONGEST_PAUSE:
        raise UserError("A timed pause lasts a year at most. Pause without an end, and resume when you like.")
    return end.replace(tzinfo=local.tzinfo).astimezone(UTC)


def _end(text: str, now: datetime) -> datetime:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if match := _DURATION.fullmatch(text):
        count = _COUNTS.get(match[1]) or int(match[1])
        return now + _UNITS[match[2]] * count
    if through := _THROUGH.fullmatch(text):
        return _after(through[1], today)
    if until := _UNTIL.fullmatch(text):
        return _start(until[1], now)
    # Alone, these words name the time to leave out, and not its end.
    if text in ("today", "tomorrow") or _THIS.fullmatch(text):
        return _after(text, today)
    if text.isdecimal():
        raise ValueError(text)
    return _start(text, now)


def _after(text: str, today: datetime) -> datetime:
    """Returns the midnight that ends a day, week, month or year."""
    if match := _THIS.fullmatch(text):
        return _next_period(match[1].removesuffix("end"), today)
    if match := _NEXT.fullmatch(text):
        return _next_period(match[1], _next_period(match[1], today))
    if text.isdecimal():
        raise ValueError(text)
    # Today counts, so that "through Monday", said on a Monday, ends that night.
    first = _start(text, today, today_counts=True)
    if parser.parserinfo().month(text):
        return _next_period("month", today if today.month == first.month else first)
    return first.replace(hour=0, minute=0) + timedelta(days=1)


def _start(text: str, now: datetime, today_counts: bool = False) -> datetime:
    """Returns the next time that fits the text."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if match := _NEXT.fullmatch(text):
        return _next_period(match[1], today)
    words = [_TIMES_OF_DAY.get(word, word) for word in _WEEKDAY.sub(r"\1", text).split()]
    words = [word for word in words if word not in ("next", "this", "the", "coming")]
    for name, day in (("today", today), ("tomorrow", today + timedelta(days=1))):
        words = [f"{day:%Y-%m-%d}" if word == name else word for word in words]
    text = " ".join(words)
    if parser.parserinfo().month(text):
        text = f"1 {text}"

    # What the text leaves out is taken from each of these in turn, until the result lies ahead.
    defaults = (today, today + timedelta(days=1), _next_period("month", today), _next_period("year", today))
    for default in defaults:
        moment = _parsed(text, default)
        if moment > now or (today_counts and moment == today):
            break
    return moment


def _parsed(text: str, default: datetime) -> datetime:
    """Parses a date, and refuses one such as 2/3, whose day and month could be swapped."""
    readings = set()
    for dayfirst in (False,) if re.match("[0-9]{4}", text) else (False, True):
        with suppress(parser.ParserError):
            readings.add(parser.parse(text, default=default, ignoretz=True, dayfirst=dayfirst))
    if not readings:
        raise ValueError(text)
    if len(readings) > 1:
        raise UserError(f"{quoted(text, 60)} can be read in two ways. Write the month as a word, as in 12 January.")
    return readings.pop()


def _next_period(period: str, today: datetime) -> datetime:
    if period == "week":
        return today + timedelta(days=7 - today.weekday())
    if period == "month":
        return today + relativedelta(months=1, day=1)
    return today + relativedelta(years=1, month=1, day=1)
