"""`newsdesk score` against peers that merely embed the same headlines: python -m benchmarks.score_speed PYTHON"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.peers import DEFAULT, ONNX, time_peers
from core.inference.frontpage import read_items
from core.tables.table import write_table
from models.frontpage.scorer import load_scorer
from models.nn.encoder import base_encoder, serving_dtype
from models.nn.hub import choose_encoder, chosen
from models.versions import SHIPPED_FOLDER
from recipes.corpus import corpus_rows

COLUMNS = ("headline", "url", "sharer")
ROWS = 60_000  # enough for start-up to vary by little in comparison
PEER_ROWS = 4000
SINGLES = 300
COMPARED = 500


def main(
    peer_python: Annotated[Path, typer.Argument(help="An interpreter with sentence-transformers and onnxruntime.")],
) -> None:
    rows = [row for part in ("train", "valid", "test") for row in corpus_rows(f"frontpage/hn/{part}")][-ROWS:]
    headlines = [row["headline"] for row in rows[:: len(rows) // PEER_ROWS]]
    peers = time_peers(peer_python, headlines, SINGLES, COMPARED)
    figures, notes = peers["figures"], []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NEWSDESK_HOME"] = folder
        files = Path(folder, "one.csv"), Path(folder, "all.csv")
        for file, part in zip(files, (rows[:1], rows), strict=True):
            file.write_bytes(write_table(COLUMNS, [[row[column] for column in COLUMNS] for row in part]))
        for precision in ("auto", "float32"):
            os.environ["NEWSDESK_PRECISION"] = precision
            choose_encoder(chosen.name_or_folder, precision)
            name = f"Newsdesk, {str(serving_dtype()).removeprefix('torch.')}"
            start_up, whole = (min(_command_seconds(file) for _ in range(2)) for file in files)
            latency, drift = _one_at_a_time(files[1])
            figures[name] = {"rate": (len(rows) - 1) / (whole - start_up), "latency": latency}
            reference = np.array(peers["vectors"])
            cosine = (base_encoder().embed(headlines[: len(reference)]).numpy() * reference).sum(1).min()
            notes.append(
                f"{name}: start-up {start_up:.1f} s; a chance differs by {drift:.5f} at most, alone and in a batch; "
                f"the base encoder's lowest cosine to sentence-transformers' is {cosine:.5f}."
            )
    _print_table(figures)
    print("", *notes, sep="\n")


def _command_seconds(file: Path) -> float:
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("newsdesk"), "score", "--file", file, "--json"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def _one_at_a_time(file: Path) -> tuple[float, float]:
    scorer = load_scorer(SHIPPED_FOLDER / "frontpage.safetensors")
    items = [item for item, _ in read_items(file)][:2000]
    seconds, drifts = [], []
    for item, in_batch in zip(items[:SINGLES], scorer.chances(items), strict=False):
        start = time.perf_counter()
        (alone,) = scorer.chances([item])
        seconds.append(time.perf_counter() - start)
        drifts.append(abs(alone - in_batch))
    return float(np.median(seconds)), max(drifts)


def _print_table(figures: dict[str, dict[str, float]]) -> None:
    default, onnx = figures[DEFAULT], figures[ONNX]
    print("| | Headlines a second | × sentence-transformers | × ONNX Runtime | One, ms | × sentence-transformers |")
    print("|---|---|---|---|---|---|")
    for name, own in figures.items():
        rate, latency = own["rate"], own["latency"]
        print(
            f"| {name} | {rate:,.0f} | {rate / default['rate']:.1f} | {rate / onnx['rate']:.1f} "
            f"| {1000 * latency:.2f} | {latency / default['latency']:.2f} |"
        )


if __name__ == "__main__":
    typer.run(main)
