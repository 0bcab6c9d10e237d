"""Defines the options and the checkpoint folder that the training commands share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bot.home import prepare_home
from bot.settings import load_settings
from core.tables.table import read_table
from models.errors import UserError

if TYPE_CHECKING:
    from models.training.pretraining import Method, Pretraining

ABANDONED_AFTER, CLOCK_SLACK = 30 * 86_400, 0.05  # seconds

PretrainOption = Annotated[
    Literal["autoencoder", "lm", "word2vec"] | None,
    typer.Option("--pretrain", help="Start the LSTM from unlabelled text, and from the training texts themselves."),
]
UnlabelledOption = Annotated[
    list[Path] | None,
    typer.Option("--unlabelled", help="A table of texts, headlines or titles to pretrain on. May be repeated."),
]
PretrainEpochsOption = Annotated[int, typer.Option("--pretrain-epochs", min=1, help="Passes over the unlabelled text.")]
EmbeddingOption = Annotated[int, typer.Option("--embedding", min=2, max=2048, help="The width of a token's vector.")]
HiddenOption = Annotated[int, typer.Option("--hidden", min=2, max=4096, help="The LSTM's cells.")]
MinutesOption = Annotated[
    float | None, typer.Option("--minutes", min=0.01, help="Finish training, after any pretraining, in this time.")
]
SeedOption = Annotated[int, typer.Option("--seed", min=0, max=2**32 - 1, help="The same seed gives the same model.")]


def read_pretraining(
    method: "Method | None", files: list[Path] | None, epochs: int = 3, checkpoints: Path | None = None, seed: int = 0
) -> "Pretraining | None":
    if method is None:
        if files:
            raise UserError("--unlabelled needs a method. Add --pretrain lm or --pretrain autoencoder.")
        return None
    texts = [row["text"] for file in files or () for row in read_table(file, required=["text"])]

    from models.training.pretraining import PRETRAINING_PLAN, Pretraining

    return Pretraining(method, texts, replace(PRETRAINING_PLAN, epochs=epochs, checkpoints=checkpoints, seed=seed))


@contextmanager
def resumable(task: str) -> Iterator[Path]:
    """Yields a task's checkpoint folder. It outlives an interrupted run, so that the same command resumes."""
    folder = prepare_home(load_settings()) / "checkpoints" / task
    started = time.time()
    yield folder
    # Any other belongs to an interrupted run, which may yet be repeated.
    for file in folder.glob("*"):
        if not started - ABANDONED_AFTER < file.stat().st_mtime < started - CLOCK_SLACK:
            file.unlink(missing_ok=True)
