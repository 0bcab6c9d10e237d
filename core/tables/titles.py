"""Reads titles to train on: Meta Kaggle's two tables, or any table with a title column."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from core.tables.table import Row, read_table, table_columns
from models.errors import UserError
from models.titles.words import Title

KERNELS, VERSIONS = "Kernels.csv", "KernelVersions.csv"
_VOTES = "votes|TotalVotes|upvotes"
_UNKNOWN = ("", "nan", "na", "n/a", "#n/a", "null")
_CURRENT = "CurrentKernelVersionId"


def read_titles(paths: Sequence[Path], limit: int) -> list[Title]:
    """Returns the `limit` most voted. Memory grows with `limit`, not with the files."""
    files = [path / KERNELS if path.is_dir() else path for path in paths]
    # A pipe can be read only once, and Meta Kaggle comes as files.
    columns = {file: table_columns(file, [_CURRENT, "ScriptId"]) if file.is_file() else set() for file in files}
    kernels = [file for file in columns if _CURRENT in columns[file]]
    versions = [file for file in columns if "ScriptId" in columns[file]] if kernels else []
    sources = [_notebook_titles(file, versions or [file.with_name(VERSIONS)], limit) for file in kernels]
    sources += [_plain_titles(file) for file in columns if file not in kernels + versions]
    return heapq.nlargest(limit, chain.from_iterable(sources), key=lambda title: title.votes or 0)


def _plain_titles(file: Path) -> Iterator[Title]:
    return (Title(row["title"], _votes(row)) for row in read_table(file, ["title"], [_VOTES]) if row["title"])


def _notebook_titles(kernels: Path, versions: Sequence[Path], limit: int) -> Iterator[Title]:
    """Joins a notebook's votes, in one table, to the title of its current version, in the other."""
    if not versions[0].exists():
        raise UserError(f"{kernels} holds no titles. Name Meta Kaggle's {VERSIONS} too, or put it in the same folder.")
    notebooks = (
        (_id(row[_CURRENT]), _votes(row)) for row in read_table(kernels, [_CURRENT], [_VOTES]) if row[_CURRENT]
    )
    wanted = dict(heapq.nlargest(limit, notebooks, key=lambda notebook: notebook[1] or 0))
    for row in chain.from_iterable(read_table(file, ["Id", "title"]) for file in versions):
        if (version := _id(row["Id"])) in wanted and row["title"]:
            yield Title(row["title"], wanted.pop(version))


def _id(cell: str) -> str:
    return cell.removesuffix(".0")  # pandas writes a column with gaps as floats.


def _votes(row: Row) -> float | None:
    return None if row["votes"].lower() in _UNKNOWN else row.number("votes")
