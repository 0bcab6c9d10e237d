"""Distils the labels of one or more teachers into the shipped sentiment model."""

import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import compress
from pathlib import Path
from random import Random
from typing import Annotated

import torch
import typer
from torch import Tensor

from benchmarks.sentiment_data import validation_sets
from benchmarks.sentiment_mining import LABELLED, labelled_rows, supporting_rows
from benchmarks.sentiment_teacher import keys_of, print_validation
from benchmarks.sentiment_transfer import PARTS, transfer_readings
from models.encoder import Encoder, base_encoder
from models.sentiment.fitting import Lessons, Tokens, fit_network, logits_of, tokens_of
from models.sentiment.metrics import unsure_threshold
from models.sentiment.networks import EncoderNetwork, Network, load_network, save_network
from models.sentiment.reading import reading
from models.storage import load_model
from models.training import Plan

ADJUSTMENT_RANK = 128


def taught_targets(readings: Sequence[str], files: Sequence[Path]) -> Tensor:
    """The teachers' mean, and NaN for a reading that none of them labelled."""
    keys = keys_of(readings)
    sums, counts = torch.zeros(len(keys), 4), torch.zeros(len(keys), 1)
    for file in files:
        tensors, _ = load_model(file)
        known, order = tensors["keys"].sort()
        places = torch.searchsorted(known, keys).clamp(max=len(known) - 1)
        found = (known[places] == keys)[:, None]
        sums += found * tensors["targets"][order[places]] / 255
        counts += found
    return sums / counts


def lessons_for(network: Network, labels: Sequence[Path], seed: int, share: float) -> Lessons:
    random = Random(seed)
    # Twice over: finance-tweets' idea of neutral is the hardest to pick up, and the written kinds are rare.
    rows = [*labelled_rows(random, [*LABELLED, "finance-tweets", "written"]), *supporting_rows(random, share)]
    readings = [reading(row.text, row.entity) for row in rows]
    targets, weights = torch.tensor([row.target for row in rows]), torch.tensor([row.weight for row in rows])
    if labels:
        with ProcessPoolExecutor(4) as pool:
            transfer = [text for part in pool.map(partial(transfer_readings, share=share), PARTS) for text in part]
        taught = taught_targets(transfer, labels)
        known = ~taught[:, 3].isnan()
        readings += compress(transfer, known.tolist())
        targets, weights = torch.cat([targets, taught[known]]), torch.cat([weights, torch.ones(int(known.sum()))])
    print(f"{len(rows)} labelled rows and {len(readings) - len(rows)} taught ones", flush=True)
    return Lessons(Tokens(network.encode(readings)), targets, weights)


def choose_threshold(network: Network) -> None:
    examples = [e for name, examples in validation_sets().items() if name != "entity-tweets" for e in examples]
    tokens = tokens_of(network, examples)
    network.threshold = unsure_threshold(logits_of(network, tokens).sigmoid().numpy(), [e.label for e in examples])


def main(
    output: Path,
    labels: Annotated[list[Path] | None, typer.Argument(help="With none, it learns from labelled rows alone.")] = None,
    donor: str = typer.Option("sentence-transformers/all-MiniLM-L12-v2", help="Whose layers to start from."),
    start: Path | None = None,
    epochs: int = 12,
    seed: int = 0,
    checkpoints: Path | None = None,
    rate: float = 3e-4,
    batch_size: int = 768,
    share: float = typer.Option(1.0, help="Use this share of the data, for a trial."),
    seconds: float | None = typer.Option(None, help="Of training, over all resumptions."),
    deadline: float | None = typer.Option(None, help="When training must end, in Unix time."),
) -> None:
    started = time.monotonic()
    torch.manual_seed(seed)
    torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for every batch shape.
    if start:
        student = load_network(start)
    else:
        student = EncoderNetwork.starting_from(base_encoder(), Encoder.from_pretrained(donor), ADJUSTMENT_RANK)
    for layer in student.layers:
        layer.dropout = 0.0  # With this much text, it only slows learning.
    lessons = lessons_for(student, labels or [], seed, share)
    print(f"Prepared after {time.monotonic() - started:.0f} s", flush=True)
    others = [parameter for name, parameter in student.named_parameters() if name != "adjustments"]
    groups = [{"params": others}, {"params": [student.adjustments], "lr": 3 * rate}]
    left = deadline and max(1.0, deadline - time.time())
    plan = Plan(
        epochs, rate, warmup=0.04, seed=seed, seconds=left or seconds, checkpoints=checkpoints, bfloat16_on_cpu=True
    )
    fit_network(student, lessons, plan, batch_size, groups=groups)
    choose_threshold(student)
    save_network(student, output, compact=True)
    print(f"Saved after {time.monotonic() - started:.0f} s; threshold {student.threshold:.3f}")
    print_validation(load_network(output))


if __name__ == "__main__":
    typer.run(main)
