"""`newsdesk score` against peers that merely embed the same headlines: python -m benchmarks.score_speed PYTHON

Everything runs on one thread, and is counted in processor time.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.peers import time_peers
from benchmarks.pipeline import ONE_THREAD
from core.tables.table import write_table
from recipes.corpus import corpus_rows

COLUMNS = ("headline", "url", "sharer")
PEER_EVERY = 6  # The peers get one headline in so many, since their start-up is not timed.


def main(
    peer_python: Annotated[Path, typer.Argument(help="An interpreter with sentence-transformers and onnxruntime.")],
    precision: Annotated[str, typer.Option(help="float32 times it as on a processor without bfloat16.")] = "auto",
) -> None:
    rows = corpus_rows("frontpage/hn/valid") + corpus_rows("frontpage/hn/test")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(ONE_THREAD, NEWSDESK_HOME=folder, NEWSDESK_PRECISION=precision)
        peers = time_peers(peer_python, [row["headline"] for row in rows[::PEER_EVERY]], clock="process_time")
        for name, figures in peers["figures"].items():
            print(f"{name}: {figures['rate']:,.0f} headlines a second")
        files = Path(folder, "few.csv"), Path(folder, "all.csv")
        few = rows[:100]  # These are enough to load every model.
        for file, part in zip(files, (few, rows), strict=True):
            file.write_bytes(write_table(COLUMNS, [[row[column] for column in COLUMNS] for row in part]))
        for options in [], ["--json"]:
            start_up, whole = (_command_seconds(file, options) for file in files)
            rate = (len(rows) - len(few)) / (whole - start_up)
            print(" ".join(["score --file", *options]) + f": {rate:,.0f} a second, after {start_up:.1f} s of start-up")


def _command_seconds(file: Path, options: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [Path(sys.executable).with_name("newsdesk"), "score", "--file", file, *options]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    typer.run(main)
