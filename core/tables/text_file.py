"""Reads a file's lines, whatever its compression and encoding."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import chardet

from models.errors import UserError

MAX_LINE = 16_000_000  # characters

_SAMPLE_BYTES = 1 << 22
# What Excel and Notepad write, on Windows in any country and on a Mac. Rarer ones would only be mistaken for these.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman", "gb18030", "big5hkscs"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1258))),
)
_AROUND_ACCENTS = re.compile(rb"[@-~ ]{0,12}(?:[\x80-\xff][@-~ ]{0,12})+")
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open, b"BZh91AY": bz2.open}
_NOT_TEXT = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")


class TextFile:
    """Gives a file's lines, to several readers at once: a doubtful cell is settled by reading its column."""

    def __init__(self, path: Path, name: str) -> None:
        self._path = path
        self.name = name
        with self._bytes() as stream:
            self._encoding = _find_encoding(stream.read(_SAMPLE_BYTES), name)

    def lines(self) -> Iterator[str]:
        with self._bytes() as stream, io.TextIOWrapper(stream, self._encoding) as text:
            number = 0
            try:
                for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
                    if len(line) == MAX_LINE:
                        raise self.error(number, f"the line has over {MAX_LINE:,} characters. Shorten it.")
                    yield line.lstrip("\ufeff")  # Files joined end to end have a mark each.
            except UnicodeDecodeError as error:
                number += 1 + error.object.count(b"\n", 0, error.start)
                raise self.error(number, f"not {self._encoding} text. Save the file as CSV UTF-8.") from None

    def error(self, line: int, problem: str) -> UserError:
        return UserError(f"{self.name}, line {line}: {problem}")

    @contextmanager
    def _bytes(self) -> Iterator[Any]:
        try:
            with self._path.open("rb") as file:
                unpack = next((unpack for magic, unpack in _UNPACKERS.items() if file.peek().startswith(magic)), None)
                yield unpack(file) if unpack else file
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            if isinstance(error, OSError) and error.strerror:
                raise UserError(f"{self.name} cannot be read: {error.strerror}. Check the path.") from None
            raise UserError(f"{self.name} is damaged or cut short ({error}). Copy it again.") from None


@contextmanager
def open_text(path: str | Path) -> Iterator[TextFile]:
    """Opens a file, or a copy of a pipe, which can itself be read only once. `-` is standard input."""
    source = Path("/dev/stdin" if str(path) == "-" else path)
    if not (source.is_fifo() or source.is_char_device()):
        yield TextFile(source, str(path))
        return
    with source.open("rb") as pipe, tempfile.NamedTemporaryFile() as copy:
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield TextFile(Path(copy.name), str(path))


def _find_encoding(sample: bytes, name: str) -> str:
    if sample.startswith(_NOT_TEXT):
        raise UserError(f"{name} is a workbook, a zip archive or a Parquet file. Save the sheet as CSV.")
    # Plain lines read alike in every code page, and would drown the few accents. UTF-16 has zeros, and no plain lines.
    if b"\0" not in sample:
        sample = b" ".join(b" ".join(_AROUND_ACCENTS.findall(row)) for row in sample.splitlines() if not row.isascii())
    best, *rivals = chardet.detect_all(
        sample, ignore_threshold=True, max_bytes=_SAMPLE_BYTES, prefer_superset=False, include_encodings=_ENCODINGS
    )
    encoding = best["encoding"] or "utf-8"
    # The best reading must be this many times as likely as any other, and one or two accents prove the least.
    margin = 1.5 if len(sample) - len(sample.decode("ascii", "ignore")) > 2 else 2
    for rival in rivals:
        is_close = margin * rival["confidence"] >= best["confidence"]
        if is_close and sample.decode(rival["encoding"] or encoding, "replace") != sample.decode(encoding, "replace"):
            raise UserError(f"{name} could be {encoding} or {rival['encoding']} text. Save the file as CSV UTF-8.")
    return encoding
