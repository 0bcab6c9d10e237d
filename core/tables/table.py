"""Reads the tables that users give, and writes those that they take away."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from core.tables.text_file import MAX_LINE, TextFile, open_text
from core.tables.values import find_day_first, find_decimal_mark, parse_answer, parse_date, parse_number
from models.errors import UserError

ALIASES = {
    "headline": ("title", "headlines", "titles"),
    "title": ("headline", "titles", "headlines"),
    "text": ("tweet", "sentence", "headline", "title"),
    "url": ("link",),
    "sharer": ("sharers", "shared_by", "submitter"),
    "posted_at": ("published_at", "published", "created_at", "date", "timestamp", "time"),
    "final_points": ("points",),
    "entity": ("company",),
    "label": ("sentiment", "class"),
}
HEADER_LINES = 50  # The header is sought among this many.

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # No text has this, so each line of a table with one column is one cell.
_UNCLOSED = 'a quotation mark is never closed. Close it, or write "" for one inside a quoted cell.'
# A spreadsheet set to another separator than the comma starts a new cell after these, whatever the quoting.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=[ "']*[=+\-@＝＋－＠])"""
_UNPROTECTED = re.compile(_CELL_START + _FORMULA)
_PROTECTED = re.compile(f"{_CELL_START}'{_FORMULA}")

Value = TypeVar("Value")

csv.field_size_limit(MAX_LINE)


class Row(dict[str, str]):
    """Holds trimmed cells by column name. A column that the file lacks is empty."""

    __slots__ = ("_table", "line")
    _table: "_Table"
    line: int

    def text(self, column: str) -> str:
        if not self[column]:
            raise self._table.file.error(self.line, f"{column} is empty. Fill it in, or delete the row.")
        return self[column]

    def number(self, column: str) -> float:
        return self._parsed(column, parse_number, lambda: self._table.decimal_mark(column))

    def date(self, column: str) -> datetime:
        return self._parsed(column, parse_date, lambda: self._table.day_first(column))

    def flag(self, column: str) -> bool:
        return self._parsed(column, parse_answer)

    def vote(self, column: str) -> int:
        with suppress(ValueError):
            if self.text(column).strip("+-0.,"):  # Some mean "no opinion" by 0, and others "dislike".
                return 1 if parse_answer(self[column]) else -1
        raise self.error(column, "is not a vote. Write 1 or -1, or delete the row.")

    def choice(self, column: str, choices: Sequence[str]) -> str:
        if self.text(column) in choices:
            return self[column]
        for choice in choices:
            if _key(choice) == _key(self[column]):
                return choice
        raise self.error(column, f"is unknown. Write one of: {', '.join(choices)}.")

    def error(self, column: str, problem: str) -> UserError:
        return self._table.file.error(self.line, f"{column} {_quoted(self[column])} {problem}")

    def _parsed(self, column: str, parse: Callable[..., Value], *hints: Any) -> Value:
        try:
            return parse(self.text(column), *hints)
        except ValueError as problem:
            raise self.error(column, str(problem)) from None


def read_table(path: str | Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """Streams the rows. A column is asked for by its name, or by several: "votes|TotalVotes"."""
    with open_text(path) as file:
        yield from _Table(file, _find_header(file, required, optional)).rows()


def table_columns(path: str | Path, names: Sequence[str]) -> set[str]:
    """Returns those of `names` that the table has."""
    with open_text(path) as file:
        return set(_find_header(file, (), names).positions)


def write_table(header: Sequence[str], rows: Iterable[Sequence[str | float | datetime | None]]) -> bytes:
    """Returns CSV in which no text is a formula. Excel needs the byte-order mark to read it as UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(map(_written, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    cells: list[str]
    positions: dict[str, int]
    absent: list[str]


class _Table:
    """Gives the rows under a header, and what a whole column tells about one of its cells."""

    def __init__(self, file: TextFile, header: _Header) -> None:
        self.file = file
        self._header = header
        # Where commas part the cells, they are no decimal mark.
        usual_mark = "." if header.separator in (",", _NO_SEPARATOR) else None
        self.decimal_mark = cache(lambda name: find_decimal_mark(row[name] for row in self.rows()) or usual_mark)
        self.day_first = cache(lambda name: find_day_first(row[name] for row in self.rows()))
        # Some programs end every row with a separator, but not the header.
        self._width = len(header.cells)
        tails = [cells[self._width :] for _, cells in islice(self._records(), 20)]
        if len(tails) > 1 and all(tail == [""] for tail in tails):
            self._width += 1

    def rows(self) -> Iterator[Row]:
        header = self._header
        blanks = dict.fromkeys(header.absent, "")
        named = max(position for position, name in enumerate(header.cells, 1) if name)
        for line, cells in self._records():
            if not named <= len(cells) <= self._width or any(cells[named:]):
                fix = "Add a {!r} for each empty cell" if len(cells) < named else "Put text that holds a {!r} in quotes"
                counts = f"the number of cells is {len(cells)}, where the header has {named}"
                raise self.file.error(line, f"{counts}. {fix.format(header.separator)}, or delete the row.")
            if named > 1 and cells == header.cells:
                continue  # Files joined end to end repeat their header.
            row = Row(blanks)
            for name, position in header.positions.items():
                row[name] = _cleaned(cells[position])
            row.line = line
            row._table = self
            yield row

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Yields the first line's number and the cells of each row that is not empty."""
        lines = islice(enumerate(self.file.lines(), 1), self._header.line, None)
        following = (line for _, line in lines)
        for number, line in lines:
            try:
                cells = _split(line, self._header.separator, following)
            except csv.Error:
                raise self.file.error(number, _UNCLOSED) from None
            if any(cells) and cells not in (["```"], ["\x1a"]):
                yield number, cells


def _split(line: str, separator: str, following: Iterable[str] = ()) -> list[str]:
    """Returns a row's trimmed cells. A quoted cell may go on in the lines that follow."""
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    reader = csv.reader(chain([line], following), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error as error:
        cells = line.split(separator)
        # In `"Nope" says the bank` the marks are part of the text, provided that no other cell is quoted.
        if reader.line_num > 1 or "expected after" not in str(error) or sum(cell[:1] == '"' for cell in cells) > 1:
            raise
    if reader.line_num > 2 and any(_holds_rows(cell, separator, len(cells)) for cell in cells):
        raise csv.Error
    return [cell.strip() for cell in cells]


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Notices rows that two stray quotation marks have made one cell of. Prose has a space after its commas."""
    counts = {line.count(separator) for line in cell.split("\n")[1:-1]}
    return width > 1 and counts == {width - 1} and f"{separator} " not in cell


def _find_header(file: TextFile, required: Sequence[str], optional: Sequence[str]) -> _Header:
    """Finds the line and the separator that name the most wanted columns: a title above may well name one."""
    names = {spec.partition("|")[0]: _spellings(spec) for spec in (*required, *optional)}
    needed = list(names)[: len(required)]
    lines = [line[:100_000] for line in islice(file.lines(), HEADER_LINES)]
    if not any(map(str.strip, lines)):
        raise UserError(f"{file.name} is empty. It needs a header line and a line for each row.")
    candidates = []
    for number, line in enumerate(lines, 1):
        for separator in [mark for mark in _SEPARATORS if mark in line] or [_NO_SEPARATOR]:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
            positions = _positions(cells, names)
            candidates.append(_Header(number, separator, cells, positions, [n for n in names if n not in positions]))

    def merit(header: _Header) -> tuple[bool, int, bool, bool]:
        # "Title,Weekly export" above the table is as wide as a header, but is not followed by a row like itself.
        following = next((line for line in lines[header.line :] if line.strip()), "")
        fits = '"' in following or following.count(header.separator) + 1 >= len(header.cells)
        return set(needed).isdisjoint(header.absent), len(header.positions), any(header.cells), fits

    header = max(candidates, key=merit)
    if missing := [name for name in needed if name in header.absent]:
        raise UserError(
            f"{file.name} has no {' or '.join(missing)} column: line {header.line} reads "
            f"{_quoted(lines[header.line - 1].strip())}. Start the table with a header such as {','.join(needed)}"
        )
    keys = [_key(cell) for cell in header.cells]
    for position in header.positions.values():
        if keys.count(keys[position]) > 1:
            raise file.error(header.line, f"two columns are named {header.cells[position]!r}. Rename one.")
    return header


def _spellings(spec: str) -> list[str]:
    own = spec.split("|")
    return [_key(name) for name in (*own, *ALIASES.get(own[0], ()))]


def _positions(cells: Sequence[str], names: dict[str, list[str]]) -> dict[str, int]:
    """Finds each column. A cell serves only one, and the one that it names outright comes before an alias."""
    free = {_key(cell): position for position, cell in enumerate(cells) if len(cell) < 100}
    found = {name: free.pop(keys[0]) for name, keys in names.items() if keys[0] in free}
    for name, keys in names.items():
        if name not in found and (key := next((key for key in keys if key in free), None)):
            found[name] = free.pop(key)
    return found


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def _cleaned(cell: str) -> str:
    text = unicodedata.normalize("NFC", cell).replace("\xa0", " ").replace("\0", "").strip()
    return _PROTECTED.sub(r"\1", text) if "'" in text else text


def _written(cell: str | float | datetime | None) -> str | float | None:
    if isinstance(cell, datetime):
        return cell.isoformat(timespec="seconds")
    return _UNPROTECTED.sub(r"\1'", cell.replace("\0", "").strip()) if isinstance(cell, str) else cell


def _quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")
