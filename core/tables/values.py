"""Parses numbers, dates and answers as people and spreadsheets spell them.

Each parser raises ValueError with the end of a sentence about the cell: what is wrong, and the fix.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

_NUMBER = re.compile(r"([-+]?)(\d[\d.,]*|[.,]\d+)(e[-+]?\d+|[km])?")
_LEDGER_NEGATIVE = re.compile(r"^\((.*)\)$|^(.*)-$")
_EITHER_MARK = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DIGITS_BY_DECIMAL_MARK = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d)*(,\d{3})+)(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}
_NUMBER_SPELLING = str.maketrans("−–", "--", " '’")

_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])[ ,T]*(.*)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# BST, CDT, CST, IST and PST are left out, since each names zones that are hours apart.
ZONE_HOURS = {"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
ZONE_HOURS |= {"EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7}

_YES = ("1", "true", "t", "yes", "y", "up", "like", "👍")
_NO = ("0", "-1", "false", "f", "no", "n", "down", "dislike", "👎")
_EMOJI_MODIFIERS = "\ufe0f🏻🏼🏽🏾🏿"


def parse_number(cell: str, decimal_mark: Callable[[], str | None]) -> float:
    """Reads a number. `decimal_mark` is asked only about one like 1,234, which could hold thousands or decimals."""
    if cell.isdecimal() and len(cell) < 20:
        return float(cell)
    sign, digits, scale, marks = _number_parts(cell)
    if marks:
        mark = decimal_mark() if _EITHER_MARK.fullmatch(digits) else marks[0]
        if not mark:
            raise ValueError("could hold thousands or decimals. Write it like 1234 or 1.2340.")
        plain = digits.replace("," if mark == "." else ".", "").replace(",", ".")
        value = float(sign + plain + {"k": "e3", "m": "e6"}.get(scale, scale))
        if math.isfinite(value):
            return value
    raise ValueError("is not a number. Write it like 1234 or 12.5.")


def find_decimal_mark(cells: Iterable[str]) -> str | None:
    """Returns the decimal mark of the first cell that allows only one."""
    return next((marks[0] for *_, marks in map(_number_parts, cells) if len(marks) == 1), None)


def parse_answer(cell: str) -> bool:
    """Reads 1, yes or a thumb up as True, and 0, -1, no or a thumb down as False."""
    word = cell.lower().rstrip(_EMOJI_MODIFIERS)
    if word not in _YES + _NO:
        with suppress(ValueError):
            word = f"{parse_number(cell, lambda: '.'):g}"
    if word not in _YES + _NO:
        raise ValueError("is neither yes nor no. Write 1 or 0.")
    return word in _YES


def parse_date(cell: str, day_first: Callable[[], bool | None]) -> datetime:
    """Reads a time, in UTC if it has no zone. `day_first` is asked only about one like 01/02/2024."""
    if parts := _YEAR_LAST.fullmatch(cell):
        cell = _year_first(parts, day_first())
    try:
        moment = _parse_moment(cell)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except KeyError as zone:
        raise ValueError(f"has the unclear time zone {zone}. Write an offset such as +05:30.") from None
    except (ValueError, ArithmeticError):
        raise ValueError("is not a date. Write it like 2024-03-31 or 2024-03-31T09:30:00Z.") from None


def find_day_first(cells: Iterable[str]) -> bool | None:
    """Tells whether the day comes before the month, by the first cell that shows it."""
    for parts in filter(None, map(_YEAR_LAST.fullmatch, cells)):
        if (int(parts[1]) > 12) != (int(parts[3]) > 12):
            return int(parts[1]) > 12
    return None


def _number_parts(cell: str) -> tuple[str, str, str, list[str]]:
    """Returns the sign, the digits, the scale, and each decimal mark under which the digits are a number."""
    text = unicodedata.normalize("NFKC", cell).lower().translate(_NUMBER_SPELLING)
    parts = _NUMBER.fullmatch(_LEDGER_NEGATIVE.sub(r"-\1\2", text))
    if not parts:
        return "", "", "", []
    sign, digits, scale = parts.groups("")
    return sign, digits, scale, [mark for mark, form in _DIGITS_BY_DECIMAL_MARK.items() if form.fullmatch(digits)]


def _year_first(parts: re.Match[str], day_first: bool | None) -> str:
    first, mark, second, year, time = parts.groups()
    if find_day_first([parts[0]]) not in (None, day_first):
        raise ValueError("has day and month in another order than the rest. Write all dates like 2024-03-31.")
    if day_first is None and int(first) != int(second) and mark != ".":  # Whoever writes points puts the day first.
        raise ValueError("could have the day or the month first, and no other row tells. Write dates like 2024-03-31.")
    day, month = (second, first) if day_first is False else (first, second)
    century = "" if len(year) == 4 else "20" if year < "69" else "19"
    return f"{century}{year}-{month:0>2}-{day:0>2} {time}".rstrip()


def _parse_moment(cell: str) -> datetime:
    if cell.replace(".", "", 1).isdecimal() and len(cell.partition(".")[0]) not in (8, 14):  # not 20240331[093000]
        return _counted_moment(float(cell))
    with suppress(ValueError):
        if not cell.isdecimal():
            return datetime.fromisoformat(cell)
    if len(cell) > 80:
        raise ValueError(cell)
    # dateutil reads "GMT+2" as POSIX does, two hours behind; people and JavaScript mean ahead.
    cell = re.sub(r"(?:GMT|UTC)([-+]\d[\d:]*)(?: \(.*\))?", r" \1", cell)
    # It also fills in whatever is missing, which two different defaults reveal.
    moment = parser.parse(cell, default=datetime(2000, 1, 1, tzinfo=UTC), tzinfos=_zone_offset)
    if moment != parser.parse(cell, default=datetime(2004, 3, 2, tzinfo=UTC), tzinfos=_zone_offset):
        raise ValueError(cell)
    return moment


def _counted_moment(count: float) -> datetime:
    if 20_000 < count < 80_000:  # These are a spreadsheet's days, from 1954 to 2119.
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= count / per_second < 5e9:
            return datetime.fromtimestamp(count / per_second, UTC)
    raise ValueError(count)


def _zone_offset(name: str | None, offset: int | None) -> int:
    return ZONE_HOURS[name or "UTC"] * 3600 if offset is None else offset
