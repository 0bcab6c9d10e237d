"""Prints results to standard output, and progress and reports to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")


def print_json_lines(records: Iterable[Mapping[str, Any]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    sys.stdout.writelines(f"{encode(record)}\n" for record in records)


def printable(text: str) -> str:
    """Puts the text on one line, without the control characters by which a headline could drive the terminal."""
    return _CONTROLS.sub(" ", text)


def print_line(text: str) -> None:
    print(printable(text))


def print_note(text: str) -> None:
    print(text, file=sys.stderr)
