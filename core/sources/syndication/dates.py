"""Reads the dates that feeds write, in the standard forms and in their publishers' own languages."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache

from babel.dates import get_day_names, get_month_names

# Where an abbreviation fits several languages, and the feed does not say which is its own, the first wins.
_LANGUAGES = (
    *("en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "fi", "pl", "cs", "sk", "hu", "ro", "tr", "ru"),
    *("uk", "bg", "el", "ca", "gl", "eu", "hr", "sl", "sr", "sr_Latn", "et", "lv", "lt", "is", "cy", "ga", "id"),
    *("ms", "af", "sw", "fil", "he", "ar", "fa", "hi", "bn", "ta", "ur"),
)
_WINDOWS_MONTHS = {"de": [(3, "mrz")]}  # Its abbreviation is in no Unicode table.
# Hours from UTC. An abbreviation that names several zones, such as IST, is left out and so read as UTC.
_ZONES = {
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "et": -5, "pt": -8},
    **{"akst": -9, "akdt": -8, "hst": -10, "brt": -3, "bst": 1, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2},
    **{"eet": 2, "eest": 3, "sast": 2, "msk": 3, "wib": 7, "hkt": 8, "sgt": 8, "awst": 8, "jst": 9, "kst": 9},
    **{"aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13, "utc": 0, "ut": 0, "gmt": 0, "z": 0},
}
_CLOCK = re.compile(
    r"(?<![\d+])(?P<hour>\d\d?)[:h](?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.\d+)?)?"
    r"\s*(?:(?P<half>[ap])\.?\s?m\b\.?)?"
    rf"\s*(?:(?P<zone>{'|'.join(_ZONES)})\b)?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b)?"
)
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"[^\s\d.,/()|@+-]{2,}")
_LEADING_WEEKDAY = re.compile(r"[^\d\s,]+\s*,")


@dataclass(frozen=True, slots=True)
class DateReading:
    """Holds a date as it is most likely meant, and the other way to read it if it is as ambiguous as 03/10."""

    usual: datetime
    swapped: datetime | None = None


def parse_time(iso: object) -> datetime | None:
    """Reads an ISO 8601 time, which is taken for UTC if it names no zone."""
    try:
        moment = datetime.fromisoformat(str(iso))
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    return moment if moment.year > 1970 else None  # The zero of a clock means that no date was set.


def read_date(text: str, language: str = "") -> DateReading | None:
    """Reads a date in UTC. `language` is the feed's, such as `fi-FI`."""
    if len(text) in (10, 13) and text.isdecimal():  # seconds or milliseconds since 1970
        return DateReading(datetime.fromtimestamp(int(text[:10]), UTC))
    if moment := parse_time(text):
        return DateReading(moment)
    text = text[:100].lower()
    clock = _CLOCK.search(text)
    if clock:
        text = f"{text[: clock.start()]} {text[clock.end() :]}"
    readings = []
    for year, month, day in _calendar_days(text, language[:2].lower()):
        with suppress(ValueError, OverflowError):
            midnight = datetime(_full_year(year), month, day, tzinfo=UTC)
            if midnight.year > 1970:
                readings.append(midnight + _since_midnight(clock) if clock else midnight)
    return DateReading(*dict.fromkeys(readings)) if readings else None


def _calendar_days(text: str, language: str) -> list[tuple[str, int, int]]:
    """Returns each (year, month, day) that the text may mean, the usual reading first."""
    match _NUMBER.findall(text):
        case [first, second]:
            year, day = (first, second) if len(first) == 4 else (second, first)
            month = _named_month(tuple(_WORD.findall(text)), bool(_LEADING_WEEKDAY.match(text)), language)
            return [(year, month, int(day))] if month else []
        case [year, first, second] if len(year) == 4:
            return [(year, int(first), int(second))]
        case [first, second, year]:
            day_first, month_first = (year, int(second), int(first)), (year, int(first), int(second))
            american = "/" in text and language in ("", "en")
            return [month_first, day_first] if american else [day_first, month_first]
    return []


def _full_year(year: str) -> int:
    if len(year) != 2:
        return int(year)
    return int(year) + (2000 if int(year) < 70 else 1900)


def _since_midnight(clock: re.Match[str]) -> timedelta:
    """Returns the time from midnight in UTC, which an offset may take into another day."""
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + (12 if clock["half"] == "p" else 0)
    offset = _ZONES.get(clock["zone"], 0) * 60
    if clock["sign"]:
        offset = (int(clock["hours"]) * 60 + int(clock["minutes"] or 0)) * (-1 if clock["sign"] == "-" else 1)
    return timedelta(hours=hour, minutes=int(clock["minute"]) - offset, seconds=int(clock["second"] or 0))


@lru_cache(maxsize=4096)
def _named_month(words: tuple[str, ...], weekday_leads: bool, own_language: str) -> int | None:
    """Takes the language that explains the most words: "mar" is March, a Spanish Tuesday or a Finnish November."""
    words = tuple(map(_unaccented, words))
    month_words = words[1:] if weekday_leads else words
    best_month, best_fit = None, 0
    for language in sorted(_LANGUAGES, key=lambda language: language != own_language):
        months, weekdays = _calendar_words(language)
        month_word = next((word for word in reversed(month_words) if word in months), None)
        if month_word is None:
            continue
        others = list(words)
        others.remove(month_word)
        fit = 1 + sum(word in weekdays for word in others)
        if fit > best_fit:
            best_month, best_fit = months[month_word], fit
        if best_fit == len(words):
            break
    return best_month


@cache
def _calendar_words(language: str) -> tuple[dict[str, int], dict[str, int]]:
    """Returns a language's months and weekdays, under each spelling and abbreviation that names only one."""
    forms = [(width, context) for width in ("wide", "abbreviated") for context in ("format", "stand-alone")]
    months = [pair for form in forms for pair in get_month_names(*form, language).items()]  # type: ignore[arg-type]
    weekdays = [pair for form in forms for pair in get_day_names(*form, language).items()]  # type: ignore[arg-type]
    return _abbreviations(months + _WINDOWS_MONTHS.get(language, []), shortest=3), _abbreviations(weekdays, shortest=2)


def _abbreviations(names: list[tuple[int, str]], shortest: int) -> dict[str, int]:
    meanings: dict[str, set[int]] = {}
    for number, name in names:
        word = _unaccented(max(_WORD.findall(name.lower()), key=len, default=""))
        for length in range(min(shortest, len(word)), len(word) + 1):
            meanings.setdefault(word[:length], set()).add(number)
    return {word: numbers.pop() for word, numbers in meanings.items() if len(numbers) == 1}


def _unaccented(word: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
