"""Defines `newsdesk train sentiment`."""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bot.cli.output import print_note
from bot.cli.pretraining import (
    EmbeddingOption,
    HiddenOption,
    MinutesOption,
    PretrainEpochsOption,
    PretrainOption,
    SeedOption,
    UnlabelledOption,
    read_pretraining,
    resumable,
)
from bot.cli.versions import ForceFlag, ServeFlag, keep_version, load_serving, open_versions, refusal_to_serve
from core.tables.table import read_table
from models.errors import UserError
from models.sentiment.labels import LABELS, LabelledText
from models.versions import SHIPPED

if TYPE_CHECKING:
    from models.sentiment.train import Trained

TASK = "sentiment"

training = typer.Typer()


@training.command("sentiment")
def train_sentiment(
    file: Annotated[Path, typer.Argument(help="A table with text and label columns, and optionally entity.")],
    arch: Annotated[Literal["encoder", "lstm"], typer.Option(help="encoder continues the shipped model.")] = "encoder",
    epochs: Annotated[int | None, typer.Option(min=1, help="At most; it stops when validation worsens.")] = None,
    minutes: MinutesOption = None,
    pretrain: PretrainOption = None,
    unlabelled: UnlabelledOption = None,
    pretrain_epochs: PretrainEpochsOption = 3,
    embedding: EmbeddingOption = 128,
    hidden: HiddenOption = 256,
    seed: SeedOption = 0,
    serve: ServeFlag = False,
    force: ForceFlag = False,
) -> None:
    """Train a sentiment model on your own labels: positive, negative, neutral and off-topic, or some of them."""
    if arch == "encoder" and (pretrain or unlabelled):
        raise UserError("The encoder is pretrained already. Add --arch lstm, or drop --pretrain and --unlabelled.")
    print_note(f"Reading {file}.")
    rows = read_table(file, ["text", "label"], ["entity"])
    examples = [LabelledText(row["text"], row["entity"], row.choice("label", LABELS)) for row in rows]
    with resumable(TASK) as checkpoints:
        pretraining = read_pretraining(pretrain, unlabelled, pretrain_epochs, checkpoints, seed)

        from models.nn.lstm import LstmShape
        from models.sentiment import train
        from models.sentiment.networks import load_network, save_network

        training_rows, validation = train.split_examples(_readable(examples))
        print_note(f"Training on {_counted(training_rows)}.\nValidating on {_counted(validation)}.")
        serving = load_serving(TASK, lambda path: train.validation_figures(load_network(path), validation))
        plan = train.ENCODER_PLAN if arch == "encoder" else train.LSTM_PLAN
        seconds = minutes and 60 * minutes
        plan = replace(plan, epochs=epochs or plan.epochs, seconds=seconds, seed=seed, checkpoints=checkpoints)
        if arch == "encoder":
            trained = train.tune_encoder(open_versions().get(TASK, SHIPPED).path, training_rows, validation, plan)
        else:
            lstm = train.start_sentiment_lstm(training_rows, pretraining, LstmShape(embedding, hidden), seed)
            trained = train.train_lstm(lstm, training_rows, validation, plan)
        _report(trained, serving, {example.label for example in training_rows})
        refused = serve and not force and serving is not None and trained.figures["macro F1"] < serving["macro F1"]
        save = partial(save_network, trained.network)
        version = keep_version(TASK, save, trained.figures, f"{arch} on {file.name}", serve and not refused)
    if refused:
        raise refusal_to_serve(version)


def _readable(examples: list[LabelledText]) -> list[LabelledText]:
    from models.sentiment.model import is_readable

    kept = [example for example in examples if is_readable(example.text)]
    if len(kept) < len(examples):
        print_note(f"Left out {len(examples) - len(kept):,} of {len(examples):,} rows: not English, or no words.")
    return kept


def _counted(examples: list[LabelledText]) -> str:
    counts = Counter(example.label for example in examples)
    return f"{len(examples):,} rows ({', '.join(f'{counts[label]:,} {label}' for label in LABELS)})"


def _report(trained: "Trained", serving: dict[str, float] | None, used: set[str]) -> None:
    continued = trained.network.architecture == "encoder"
    for name, value in trained.figures.items():
        beside = f" (serving model: {serving[name]:.3f})" if serving else ""
        print_note(f"Validation {name}: {value:.3f}{beside}")
    if not trained.improved:
        print_note("Training did not improve on its starting point. More rows, or more consistent labels, may help.")
    if unused := [label for label in LABELS if label not in used]:
        outcome = "keeps the shipped model's judgement of that" if continued else "will never answer so"
        print_note(f"No training row is {' or '.join(unused)}: this model {outcome}.")
