"""The outside data that benchmarks read. `docs/benchmarks.md` lists its origins."""

import csv
import lzma
import os
import sys
from pathlib import Path


def corpus_path(relative: str) -> Path:
    folder = os.environ.get("NEWSDESK_CORPUS")
    if not folder:
        sys.exit("Set NEWSDESK_CORPUS to the folder of benchmark data; docs/benchmarks.md describes it.")
    return Path(folder) / relative


def corpus_rows(name: str) -> list[dict[str, str]]:
    """The rows of a set such as `frontpage/hn/train`."""
    path = corpus_path(f"data/{name}.csv.xz")
    packed = path.exists()
    with (lzma.open if packed else open)(path if packed else path.with_suffix(""), "rt", encoding="utf-8") as file:
        return list(csv.DictReader(file))
