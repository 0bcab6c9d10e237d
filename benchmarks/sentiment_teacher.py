"""Fine-tunes a RoBERTa on every labelled set, and has it label the transfer set for `sentiment_student`."""

import time
import zlib
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import safetensors.torch
import torch
import typer
from torch import Tensor

from benchmarks.sentiment_data import validation_sets
from benchmarks.sentiment_mining import Row, labelled_rows, supporting_rows
from benchmarks.sentiment_transfer import PARTS, transfer_readings
from models.encoder import Encoder
from models.hub import encoder_folder
from models.sentiment.fitting import Lessons, Tokens, fit_network, logits_of, tokens_of
from models.sentiment.loss import as_targets
from models.sentiment.metrics import figures_of
from models.sentiment.networks import Network, mean_state
from models.sentiment.reading import reading
from models.storage import save_model
from models.training import Plan

TEACHER_TOKENS = 96
CHUNK_ROWS = 100_000


class Teacher(Network):
    def __init__(self, name: str) -> None:
        encoder = roberta(encoder_folder(name))
        super().__init__(encoder.shape.hidden_size)
        self.encoder = encoder

    def encode(self, readings: Sequence[str]) -> list[list[int]]:
        return self.encoder.tokenize(readings, TEACHER_TOKENS)

    def read(self, ids: Tensor, padded: bool) -> Tensor:
        mask = ids != 0
        mask[:, 0] = True  # RoBERTa's first token is number zero.
        return mean_state(self.encoder(ids, mask), mask)


def roberta(folder: Path) -> Encoder:
    """RoBERTa is a BERT under other names, whose positions start at two."""
    hub = safetensors.torch.load_file(folder / "model.safetensors")
    weights = {name.removeprefix("roberta."): tensor for name, tensor in hub.items()}
    positions = "embeddings.position_embeddings.weight"
    weights[positions] = weights[positions].roll(-2, 0)
    with TemporaryDirectory() as temporary:
        safetensors.torch.save_file(weights, Path(temporary, "model.safetensors"))
        for name in ("config.json", "tokenizer.json"):
            Path(temporary, name).symlink_to((folder / name).resolve())
        return Encoder.from_pretrained(temporary)


def keys_of(readings: Sequence[str]) -> Tensor:
    """Labels are filed by their reading's hash, so that several teachers' files can be combined."""
    return torch.from_numpy(np.array([zlib.crc32(text.encode()) for text in readings], np.uint32).view(np.int32))


def print_validation(network: Network) -> None:
    for name, examples in validation_sets().items():
        tokens = tokens_of(network, examples)
        figures = figures_of(logits_of(network, tokens).sigmoid().numpy(), [example.label for example in examples])
        print(name, *(f"{figure} {value:.3f}" for figure, value in figures.items()), sep=", ", flush=True)


def draw_epoch(seed: int, share: float) -> list[Row]:
    """The rows' texts are readings, a third of them with their case lost."""
    random = Random(seed)
    rows = [row for row in labelled_rows(random) if random.random() < share] + supporting_rows(random, share)
    cases = random.choices([str, str.lower, str.title], [14, 5, 1], k=len(rows))
    return [row._replace(text=reading(case(row.text), row.entity)) for row, case in zip(rows, cases, strict=True)]


def teach(teacher: Teacher, epochs: Sequence[Sequence[Row]], seconds: float | None, seed: int) -> None:
    rows = [row for epoch in epochs for row in epoch]
    tokens = Tokens(teacher.encode([row.text for row in rows]))
    lessons = Lessons(tokens, torch.tensor([row.target for row in rows]), torch.tensor([row.weight for row in rows]))
    encoder = teacher.encoder
    parts = [encoder.embeddings, *encoder.layers]
    groups = [{"params": list(part.parameters()), "lr": 4e-5 * 0.96**depth} for depth, part in enumerate(parts[::-1])]
    groups.append({"params": list(teacher.outputs.parameters()), "lr": 3e-4})
    plan = Plan(epochs=1, warmup=0.08, seconds=seconds, seed=seed)
    fit_network(teacher, lessons, plan, 128, groups=groups)


def main(
    labels: Path,
    teacher_name: str = "FacebookAI/roberta-large",
    epochs: int = 4,
    seed: int = 0,
    share: float = typer.Option(1.0, help="Use this share of the data, for a trial."),
    training_seconds: float | None = None,
    labelling_seconds: float = float("inf"),
) -> None:
    torch.manual_seed(seed)
    torch.backends.cuda.enable_cudnn_sdp(False)  # It plans anew for every batch shape.
    started = time.monotonic()
    first = draw_epoch(seed * epochs, share)  # Fills the caches that the workers inherit.
    with ProcessPoolExecutor(3) as pool:
        later = [pool.submit(draw_epoch, seed * epochs + epoch, share) for epoch in range(1, epochs)]
        parts = [pool.submit(transfer_readings, part, share) for part in PARTS]
        teacher = Teacher(teacher_name)
        print(f"Loaded after {time.monotonic() - started:.0f} s; {len(first)} rows an epoch", flush=True)
        teach(teacher, [first, *(epoch.result() for epoch in later)], training_seconds, seed)
        print(f"Trained after {time.monotonic() - started:.0f} s", flush=True)
        print_validation(teacher)
        readings = list(dict.fromkeys(text for part in parts[::-1] for text in part.result()))
    if torch.cuda.is_available():
        teacher.bfloat16()
    stop, done = time.monotonic() + labelling_seconds, []
    for start in range(0, len(readings), CHUNK_ROWS):
        chunk = readings[start : start + CHUNK_ROWS]
        targets = as_targets(logits_of(teacher, Tokens(teacher.encode(chunk)), 1024))
        done.append((keys_of(chunk), (255 * targets).round().byte()))
        keys, shares = map(torch.cat, zip(*done, strict=True))
        save_model(labels, {"keys": keys, "targets": shares}, {"teacher": teacher_name})
        print(f"Labelled {len(keys)} of {len(readings)} after {time.monotonic() - started:.0f} s", flush=True)
        if time.monotonic() > stop:
            break


if __name__ == "__main__":
    typer.run(main)
