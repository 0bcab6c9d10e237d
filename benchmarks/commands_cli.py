"""The command line's half of `benchmarks.commands`: each command once, from its start to its exit."""

import shlex
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.rig.process import clean_environment, peak_megabytes
from benchmarks.rig.world import VOTER_KEY, table
from core.tables.table import write_table
from recipes.corpus import corpus_rows
from tests.support.web import rss

NEWSDESK = (str(Path(sys.executable).with_name("newsdesk")),)
SMALL, LARGE = 300, 2000  # rows in each file
MEASURES = (": first output, s", ", s", ": peak MB")

# Each with whether it also runs on the large files and the large desks' data folder.
COMMANDS = {
    "--help": False,
    "setup slack": False,
    "setup discord": False,
    "doctor": False,
    "run": False,
    "desks": True,
    "backup backup.zip": True,
    "restore backup.zip": True,
    "score 'A new proof of the four colour theorem'": False,
    "score --file stories.csv": True,
    "sentiment 'Intel raises its forecast' --entity Intel": False,
    "sentiment --file labels.csv": True,
    "generate title": False,
    "generate title -n {rows}": False,
    "preview feed.xml": True,
    "rank --votes votes.csv --file stories.csv": True,
    "train frontpage stories.csv --epochs 1": False,
    "train significance grades.csv --minutes 0.05": False,
    "train sentiment labels.csv --minutes 0.05": False,
    "train titles titles.csv --epochs 1": False,
    "train classifier labels.csv --epochs 1 --serve": False,
    "classify --file labels.csv": False,
    "models list": False,
    "models promote frontpage 1": False,
    "models rollback frontpage": False,
}


def time_command_line(small: Path, large: Path) -> str:
    _write_inputs(small, SMALL)
    _write_inputs(large, LARGE)
    rows = []
    for line, also_large in COMMANDS.items():
        line = line.format(rows=SMALL)
        rows.append((f"`newsdesk {line}`", *_run(line, small), *(_run(line, large) if also_large else ("",) * 3)))
    return table(("Command", *(f"{size}{what}" for size in ("Small", "Large") for what in MEASURES)), rows)


def _run(line: str, folder: Path) -> tuple[str, str, str]:
    environment = clean_environment(folder) | {"NEWSDESK_VOTER_KEY": VOTER_KEY}
    with (folder / "output").open("w") as output:
        started, megabytes, silent = time.monotonic(), 0.0, 0.0
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        child = subprocess.Popen([*NEWSDESK, *shlex.split(line)], cwd=folder, env=environment, **streams)
        # The kernel's own figure for a finished child starts from its parent's size.
        while child.poll() is None:
            with suppress(OSError, IndexError):  # It has just ended.
                megabytes = peak_megabytes(child.pid)
            if not output.tell():
                silent = time.monotonic() - started
            time.sleep(0.005)
        seconds = time.monotonic() - started
    # With no token set, these have that to report.
    assert not child.returncode or line in ("doctor", "setup discord"), (line, (folder / "output").read_text()[-1000:])
    return f"{silent:.2f}", f"{seconds:.2f}", f"{megabytes:.0f}"


def _write_inputs(folder: Path, rows: int) -> None:
    stories = corpus_rows("frontpage/hn/test")[:rows]
    labelled = corpus_rows("sentiment/finance-tweets/test")
    columns = ("posted_at", "headline", "url", "sharer", "frontpage")
    tables = {
        "stories": (columns, [[row[name] for name in columns] for row in stories]),
        "votes": (
            ("headline", "url", "vote"),
            [(r["headline"], r["url"], 2 * int(r["frontpage"]) - 1) for r in stories[::3]],
        ),
        "grades": (("headline", "grade"), [(row["headline"], 3 * int(row["frontpage"])) for row in stories]),
        "labels": (("text", "label"), [(row["text"], row["label"]) for row in (labelled * 2)[:rows]]),
        "titles": (("title",), [(row["title"],) for row in corpus_rows("titles/notebooks/test")[:rows]]),
    }
    for name, (header, cells) in tables.items():
        (folder / f"{name}.csv").write_bytes(write_table(header, cells))
    (folder / "feed.xml").write_text(rss([(row["headline"], row["url"]) for row in stories if row["url"]]), "utf-8")
