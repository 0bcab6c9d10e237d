"""Numbers, dates and answers as people and spreadsheets spell them.

Each parser raises ValueError with the end of a sentence about the cell: what is wrong, and the fix.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

Cells = Callable[[], Iterable[str]]  # Reads a whole column afresh.

_NUMBER = re.compile(r"([-+(]?)(\d[\d.,]*|[.,]\d+)(e[-+]?\d+|[km])?([-)]?)")
_EITHER_MARK = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DIGITS_BY_DECIMAL_MARK = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d)*(,\d{3})+)(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}
_NUMBER_SPELLING = str.maketrans("−–", "--", " '’")

_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])[ ,T]*(.*)")
_CHINESE_DATE = re.compile(r"(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?) ?[日일.]?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# Abbreviations with several common meanings, such as IST, are left out on purpose.
_ZONE_HOURS = {"UTC": 0, "UT": 0, "GMT": 0, "Z": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONE_HOURS |= {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}

_YES = {"1", "true", "t", "yes", "y", "x", "✓", "✔", "✅", "wahr", "vrai", "verdadero", "ja", "oui", "sí"}
_NO = {"0", "-1", "false", "f", "no", "n", "❌", "falsch", "faux", "falso", "nein", "non"}
_UP = {"up", "like", "liked", "👍"}
_DOWN = {"down", "dislike", "disliked", "👎"}
_ANSWERS = dict.fromkeys(_YES | _UP, True) | dict.fromkeys(_NO | _DOWN, False)
_EMOJI_MODIFIERS = "\ufe0f🏻🏼🏽🏾🏿"


class NumberColumn:
    """Tells whether 1,234 holds thousands or decimals by the column's other cells."""

    def __init__(self, cells: Cells, usual_mark: str | None) -> None:
        self._cells = cells
        self._usual_mark = usual_mark
        self._mark: str | None = None

    def parse(self, cell: str) -> float:
        if cell.isdecimal() and len(cell) < 20:
            return float(cell)
        parts = _number_parts(cell)
        marks = _decimal_marks(parts[2]) if parts else []
        if parts and marks and (parts[1] == "(") == (parts[4] == ")"):
            sign, digits, scale, closing = parts.groups("")
            mark = self._column_mark() if _EITHER_MARK.fullmatch(digits) else marks[0]
            plain = digits.replace("," if mark == "." else ".", "").replace(",", ".")
            value = float(plain + {"k": "e3", "m": "e6"}.get(scale, scale))
            if math.isfinite(value):
                return -value if sign == "-" or closing else value
        raise ValueError("is not a number. Write it like 1234 or 12.5.")

    def _column_mark(self) -> str:
        if not self._mark:
            marks = (_decimal_marks(parts[2]) for parts in map(_number_parts, self._cells()) if parts)
            self._mark = next((found[0] for found in marks if len(found) == 1), self._usual_mark)
        if not self._mark:
            raise ValueError("could hold thousands or decimals. Write it like 1234 or 1.2340.")
        return self._mark


class DateColumn:
    """Tells 1 February from January 2 by the column's other cells. A time without a zone is in UTC."""

    def __init__(self, cells: Cells) -> None:
        self._cells = cells
        self._day_first: bool | None = None

    def parse(self, cell: str) -> datetime:
        if parts := _YEAR_LAST.fullmatch(cell):
            cell = self._year_first(parts)
        try:
            moment = _parse_date(cell)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except KeyError as zone:
            raise ValueError(f"has the unclear time zone {zone}. Write an offset such as +05:30.") from None
        except (ValueError, ArithmeticError):
            raise ValueError("is not a date. Write it like 2024-03-31 or 2024-03-31T09:30:00Z.") from None

    def _year_first(self, parts: re.Match[str]) -> str:
        first, mark, second, year, time = parts.groups()
        own = _shows_day_first(parts)
        if self._day_first is None and int(first) != int(second):
            self._day_first = self._column_order(mark) if own is None else own
        if own is not None and own != self._day_first:
            raise ValueError("has day and month in another order than the rest. Write all dates like 2024-03-31.")
        day, month = (first, second) if self._day_first else (second, first)
        century = "" if len(year) == 4 else "20" if year < "69" else "19"
        return f"{century}{year}-{month:0>2}-{day:0>2} {time}".rstrip()

    def _column_order(self, mark: str) -> bool:
        for parts in map(_YEAR_LAST.fullmatch, self._cells()):
            if parts and (day_first := _shows_day_first(parts)) is not None:
                return day_first
        if mark == ".":  # No country that writes points puts the month first.
            return True
        raise ValueError("could have the day or the month first, and no other row tells. Write dates like 2024-03-31.")


def parse_answer(cell: str) -> bool | None:
    """True for 1, yes or a thumb up; False for 0, -1, no or a thumb down."""
    answer = _ANSWERS.get(cell.lower().rstrip(_EMOJI_MODIFIERS))
    if answer is not None:
        return answer
    try:
        return {1.0: True, 0.0: False, -1.0: False}.get(NumberColumn(tuple, ".").parse(cell))
    except ValueError:
        return None


def _number_parts(cell: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell).lower().translate(_NUMBER_SPELLING))


def _decimal_marks(digits: str) -> list[str]:
    return [mark for mark, form in _DIGITS_BY_DECIMAL_MARK.items() if form.fullmatch(digits)]


def _shows_day_first(parts: re.Match[str]) -> bool | None:
    first, second = int(parts[1]) > 12, int(parts[3]) > 12
    return None if first == second else first


def _parse_date(cell: str) -> datetime:
    if cell.replace(".", "", 1).isdecimal() and len(cell.partition(".")[0]) not in (8, 14):  # not 20240331[093000]
        return _counted_date(float(cell))
    try:
        if not cell.isdecimal():
            return datetime.fromisoformat(cell)
    except ValueError:
        pass
    return _spelled_date(_CHINESE_DATE.sub(r"\1-\2-\3 ", cell))


def _counted_date(count: float) -> datetime:
    if 20_000 < count < 80_000:  # A spreadsheet's days, 1954 to 2119.
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 <= count / per_second < 5e9:
            return datetime.fromtimestamp(count / per_second, UTC)
    raise ValueError(count)


def _spelled_date(cell: str) -> datetime:
    from dateutil import parser

    if len(cell) > 80:
        raise ValueError(cell)
    # dateutil reads "GMT+2" as POSIX does, two hours behind; people and JavaScript mean ahead.
    cell = re.sub(r"(?:GMT|UTC)([-+]\d[\d:]*)(?: \(.*\))?", r" \1", cell)
    # It also fills in whatever is missing, which two different defaults reveal.
    one, other = (
        parser.parse(cell, default=default, tzinfos=_zone_offset)
        for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 2, tzinfo=UTC))
    )
    if one != other:
        raise ValueError(cell)
    return one


def _zone_offset(name: str | None, offset: int | None) -> int:
    return _ZONE_HOURS[name or "UTC"] * 3600 if offset is None else offset
