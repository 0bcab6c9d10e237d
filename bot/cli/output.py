"""Results go to standard output, progress and reports to standard error."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


def print_json_lines(records: Iterable[Mapping[str, Any]]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    sys.stdout.writelines(f"{encode(record)}\n" for record in records)


def print_note(text: str) -> None:
    print(text, file=sys.stderr)
