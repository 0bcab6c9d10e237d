"""A table file's lines and their cells, whatever its compression, encoding and separator."""

import bz2
import csv
import gzip
import io
import lzma
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

from models.errors import UserError

MAX_CELL = 16_000_000  # characters, in a cell or a line
WHOLE_LINE = "\n"  # the separator of a table with one column

_SAMPLE_BYTES = 1 << 22
# What Excel and Notepad write, on Windows in any country and on a Mac. Rarer ones would only be mistaken for these.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
    *("gb18030", "big5hkscs"),
)
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open, b"BZh91AY": bz2.open}
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive. Save the sheet as CSV, or unzip it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"PAR1": "a Parquet file. Convert it to CSV",
}
_UNCLOSED = 'a quotation mark is never closed. Close it, or write "" for one inside a quoted cell.'

csv.field_size_limit(MAX_CELL)


class TextFile:
    """Can be read several times at once, since a doubtful cell is settled by reading its column."""

    def __init__(self, path: Path, name: str) -> None:
        self._path = path
        self.name = name

    def lines(self) -> Iterator[str]:
        with self._bytes() as stream, io.TextIOWrapper(stream, self._encoding) as text:
            number = 0
            try:
                for number, line in enumerate(iter(partial(text.readline, MAX_CELL), ""), 1):
                    if len(line) == MAX_CELL:
                        raise self.error(number, f"the line has over {MAX_CELL:,} characters. Shorten it.")
                    yield line.lstrip("\ufeff")  # Files joined end to end have a mark each.
            except UnicodeDecodeError as error:
                line_number = number + 1 + error.object.count(b"\n", 0, error.start)
                raise self.error(line_number, f"not {self._encoding} text. Save the file as CSV UTF-8.") from None

    def records(self, separator: str, after_line: int) -> Iterator[tuple[int, list[str]]]:
        """Each row's first line number and its untrimmed cells."""
        lines = self.lines()
        number = 0
        for line in lines:
            number += 1
            if number <= after_line:
                continue
            if '"' not in line:
                yield number, [line] if separator == WHOLE_LINE else line.split(separator)
                continue
            cells, spanned = self._quoted_record(number, line, lines, separator)
            yield number, cells
            number += spanned - 1

    def error(self, line: int, problem: str) -> UserError:
        return UserError(f"{self.name}, line {line}: {problem}")

    def _quoted_record(self, number: int, line: str, rest: Iterator[str], separator: str) -> tuple[list[str], int]:
        """The cells, and how many lines they span."""
        delimiter = "\x1f" if separator == WHOLE_LINE else separator
        reader = csv.reader(chain([line], rest), delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error as error:
            if reader.line_num == 1 and "expected after" in str(error):
                return split_line(line, separator), 1
            raise self.error(number, _UNCLOSED) from None
        if reader.line_num > 2 and _swallowed_rows(cells, delimiter):
            raise self.error(number, _UNCLOSED)
        return cells, reader.line_num

    @cached_property
    def _encoding(self) -> str:
        import chardet

        with self._bytes() as stream:
            sample = stream.read(_SAMPLE_BYTES)
        for start, problem in _OTHER_FORMATS.items():
            if sample.startswith(start):
                raise UserError(f"{self.name} is {problem}.")
        found = chardet.detect(sample, max_bytes=_SAMPLE_BYTES, prefer_superset=False, include_encodings=_ENCODINGS)
        return "utf-8" if found["encoding"] in ("ascii", None) else str(found["encoding"])

    @contextmanager
    def _bytes(self) -> Iterator[Any]:
        try:
            with self._path.open("rb") as file:
                start = file.peek(8)
                unpack = next((unpack for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), None)
                yield unpack(file) if unpack else file
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            if isinstance(error, OSError) and error.strerror:
                raise UserError(f"{self.name} cannot be read: {error.strerror}. Check the path.") from None
            raise UserError(f"{self.name} is damaged or cut short ({error}). Copy it again.") from None


@contextmanager
def open_text(path: str | Path) -> Iterator[TextFile]:
    source = Path("/dev/stdin" if str(path) == "-" else path)
    with ExitStack() as stack:
        if source.is_fifo() or source.is_char_device():  # These can be read only once.
            copy = stack.enter_context(tempfile.NamedTemporaryFile())
            with source.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
            copy.flush()
            source = Path(copy.name)
        yield TextFile(source, str(path))


def split_line(line: str, separator: str) -> list[str]:
    """Forgives what hand-typed and tab-separated files do: in `"Nope", says Fed` the marks are part of the text."""
    mark = re.escape(separator)
    cell = re.compile(rf' *"((?:[^"]|"")*+)" *{mark}|([^{mark}]*){mark}')
    return [plain or quoted.replace('""', '"') for quoted, plain in cell.findall(line.rstrip("\n") + separator)]


def _swallowed_rows(cells: list[str], separator: str) -> bool:
    """Two stray marks make one valid cell of the rows between them. Prose has a space after its commas; rows do not."""
    for cell in cells:
        inner = cell.split("\n")[1:-1]
        rows = inner and all(line.count(separator) == len(cells) - 1 > 0 for line in inner)
        if rows and separator.join(cells).partition("\n")[0].count(separator) == len(cells) - 1:
            return f"{separator} " not in cell
    return False
