"""The one reader for tables that users give, and the writer for those they take away."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

from core.tables.text_file import WHOLE_LINE, TextFile, open_text, split_line
from core.tables.values import DateColumn, NumberColumn, parse_answer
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
# A spreadsheet set to another separator than the comma starts a new cell after these, whatever the quoting.
_CELL_START = r"(^|[;\t\r\n])"
_FORMULA = r"""(?=[ "']*[=+\-@＝＋－＠])"""
_UNPROTECTED = re.compile(_CELL_START + _FORMULA)
_PROTECTED = re.compile(f"{_CELL_START}'{_FORMULA}")

Value = TypeVar("Value")


class Row(dict[str, str]):
    """Trimmed cells by column name. A column that the file lacks is empty."""

    __slots__ = ("_table", "line")
    _table: "_Table"
    line: int

    def text(self, column: str) -> str:
        if not self[column]:
            raise self._table.file.error(self.line, f"{column} is empty. Fill it in, or delete the row.")
        return self[column]

    def number(self, column: str) -> float:
        return self._parsed(column, self._table.numbers(column).parse)

    def date(self, column: str) -> datetime:
        return self._parsed(column, self._table.dates(column).parse)

    def flag(self, column: str) -> bool:
        answer = parse_answer(self.text(column))
        if answer is None:
            raise self.error(column, "is neither yes nor no. Write 1 or 0.")
        return answer

    def vote(self, column: str) -> int:
        answer = parse_answer(self.text(column))
        # Some mean "no opinion" by 0, and others "dislike".
        if answer is None or not self[column].strip("+-0.,"):
            raise self.error(column, "is not a vote. Write 1 or -1, or delete the row.")
        return 1 if answer else -1

    def choice(self, column: str, choices: Sequence[str]) -> str:
        if self.text(column) in choices:
            return self[column]
        for choice in choices:
            if _key(choice) == _key(self[column]):
                return choice
        raise self.error(column, f"is unknown. Write one of: {', '.join(choices)}.")

    def error(self, column: str, problem: str) -> UserError:
        return self._table.file.error(self.line, f"{column} {_quoted(self[column])} {problem}")

    def _parsed(self, column: str, parse: Callable[[str], Value]) -> Value:
        try:
            return parse(self.text(column))
        except ValueError as problem:
            raise self.error(column, str(problem)) from None


def read_table(path: str | Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """Streams the rows. A column is asked for by its name, or by several: "votes|TotalVotes"."""
    with open_text(path) as file:
        yield from _Table(file, _find_header(file, required, optional)).rows()


def table_columns(path: str | Path, names: Sequence[str]) -> set[str]:
    """Those of `names` that the table has."""
    with open_text(path) as file:
        return set(_find_header(file, (), names).positions)


def write_table(header: Sequence[str], rows: Iterable[Sequence[str | float | datetime | None]]) -> bytes:
    """CSV in which no text is a formula. Excel needs the byte-order mark to read it as UTF-8."""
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
    def __init__(self, file: TextFile, header: _Header) -> None:
        self.file = file
        self._header = header
        # Where commas part the cells, they are no decimal mark.
        usual_mark = "." if header.separator in (",", WHOLE_LINE) else None
        self.numbers = cache(lambda column: NumberColumn(partial(self._column, column), usual_mark))
        self.dates = cache(lambda column: DateColumn(partial(self._column, column)))

    def rows(self) -> Iterator[Row]:
        header = self._header
        positions = list(header.positions.items())
        blanks = dict.fromkeys(header.absent, "")
        named = max(position for position, name in enumerate(header.cells, 1) if name)
        width = self._row_width()
        for line, cells in self._records():
            if len(cells) != width or named < width:
                self._check_width(line, cells, named, width)
            if named > 1 and cells[0] == header.cells[0] and [cell.strip() for cell in cells] == header.cells:
                continue  # Files joined end to end repeat their header.
            row = Row(blanks)
            for name, position in positions:
                cell = cells[position].strip()
                row[name] = cell if cell.isascii() and "'" not in cell and "\0" not in cell else _cleaned(cell)
            row.line = line
            row._table = self
            yield row

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        for record in self.file.records(self._header.separator, self._header.line):
            first = record[1][0].strip()
            if first not in ("", "```", "\x1a") or any(map(str.strip, record[1][1:])):
                yield record

    def _row_width(self) -> int:
        """Some programs end every row with a separator, but not the header."""
        width = len(self._header.cells)
        first_rows = [cells for _, cells in islice(self._records(), 20)]
        padded = len(first_rows) > 1 and all(len(cells) == width + 1 and not cells[-1].strip() for cells in first_rows)
        return width + padded

    def _check_width(self, line: int, cells: list[str], named: int, width: int) -> None:
        separator = self._header.separator
        counts = f"the number of cells is {len(cells)}, where the header has {named}."
        if len(cells) < named:
            raise self.file.error(line, f"{counts} Add a {separator!r} for each empty cell, or delete the row.")
        if len(cells) > width or any(map(str.strip, cells[named:])):
            raise self.file.error(line, f"{counts} Put text that holds a {separator!r} in double quotes.")

    def _column(self, name: str) -> Iterator[str]:
        return (row[name] for row in self.rows())


def _find_header(file: TextFile, required: Sequence[str], optional: Sequence[str]) -> _Header:
    """The line that names the most wanted columns: a title above it may well name one."""
    names = {spec.partition("|")[0]: _spellings(spec) for spec in (*required, *optional)}
    lines = [line[:100_000] for line in islice(file.lines(), HEADER_LINES)]
    if not any(map(str.strip, lines)):
        raise UserError(f"{file.name} is empty. It needs a header line and a line for each row.")
    candidates = []
    for number, line in enumerate(lines, 1):
        for separator in [mark for mark in _SEPARATORS if mark in line] or [WHOLE_LINE]:
            cells = [cell.strip() for cell in split_line(line, separator)]
            positions = _positions(cells, names)
            candidates.append(_Header(number, separator, cells, positions, [n for n in names if n not in positions]))
    needed = list(names)[: len(required)]

    def merit(header: _Header) -> tuple[bool, int, bool, bool]:
        whole = not any(name in header.absent for name in needed)
        # "Title,Weekly export" above the table is as wide as a header, but is not followed by a row like itself.
        following = next((line for line in lines[header.line :] if line.strip()), "")
        widest = header.separator == WHOLE_LINE or len(split_line(following, header.separator)) >= len(header.cells)
        return whole, len(header.positions), any(header.cells), widest or '"' in following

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
    """A cell serves one column, and the one that it names outright comes before an alias."""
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
