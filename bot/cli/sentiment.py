"""`newsdesk sentiment` and `newsdesk train sentiment`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bot.cli.output import JsonFlag, print_json_lines, print_line, print_note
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
from bot.cli.versions import ServeFlag, keep_version, open_versions
from core.tables.table import read_table
from models.errors import UserError
from models.sentiment.labels import LABELS, UNSURE, LabelledText
from models.versions import SHIPPED

if TYPE_CHECKING:
    from models.sentiment.judge import Judgement
    from models.sentiment.train import Trained

TASK = "sentiment"
ROWS_AT_ONCE = 2048  # Enough to fill batches of equal length.
UNREADABLE = "not English, or no words"

commands = typer.Typer()
training = typer.Typer()


@commands.command()
def sentiment(
    text: Annotated[str | None, typer.Argument(help="A headline or a post.")] = None,
    entity: Annotated[str, typer.Option(help="The company to judge for; with --file, in rows that name none.")] = "",
    file: Annotated[Path | None, typer.Option(help="A table with a text column, and optionally entity.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say whether a text is positive, negative, neutral or off-topic for a company, or that the model is unsure."""
    pairs: Iterable[tuple[str, str]]
    if file and text is None:
        pairs = ((row["text"], row["entity"] or entity) for row in read_table(file, ["text"], ["entity"]))
    elif text and text.strip() and not file:
        pairs = [(text, entity.strip())]
    else:
        raise UserError('Give either a text or --file, as in: newsdesk sentiment "Intel chairman resigns"')
    if as_json:
        print_json_lines(_record(*judged) for judged in _judged(pairs))
    else:
        for judged in _judged(pairs):
            print_line(_described(*judged))


def _judged(pairs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str, "Judgement"]]:
    rest = iter(pairs)
    chunk = list(islice(rest, ROWS_AT_ONCE))  # First, so that a fault in the file is told without the wait for torch.
    path = open_versions().serving(TASK)

    from models.sentiment.judge import load_sentiment_model

    judge = load_sentiment_model(path)
    while chunk:
        yield from ((*pair, judgement) for pair, judgement in zip(chunk, judge.judge(chunk), strict=True))
        chunk = list(islice(rest, ROWS_AT_ONCE))


def _record(text: str, entity: str, judgement: "Judgement") -> dict[str, object]:
    scores = {label: float(f"{score:.5g}") for label, score in judgement.scores.items()}
    record: dict[str, object] = {"text": text, "entity": entity, "label": judgement.label, "scores": scores}
    return record if judgement.readable else record | {"reason": UNREADABLE}


def _described(text: str, entity: str, judgement: "Judgement") -> str:
    best, score = max(judgement.scores.items(), key=lambda item: item[1])
    detail = f"leans {best}, {score:.0%}" if judgement.label == UNSURE else f"{score:.0%}"
    company = f" for {entity}" if entity else ""
    return f"{judgement.label}{company} ({detail if judgement.readable else UNREADABLE}): {text}"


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
) -> None:
    """Train a sentiment model on your own labels: positive, negative, neutral and off-topic, or some of them."""
    if arch == "encoder" and (pretrain or unlabelled):
        raise UserError("The encoder is pretrained already. Add --arch lstm, or drop --pretrain and --unlabelled.")
    rows = read_table(file, ["text", "label"], ["entity"])
    examples = [LabelledText(row["text"], row["entity"], row.choice("label", LABELS)) for row in rows]
    with resumable(TASK) as checkpoints:
        pretraining = read_pretraining(pretrain, unlabelled, pretrain_epochs, checkpoints, seed)

        from models.nn.lstm import LstmShape
        from models.sentiment import train
        from models.sentiment.networks import save_network

        sides = train.split_examples(_readable(examples))
        print_note(f"Training on {_counted(sides[0])}.\nValidating on {_counted(sides[1])}.")
        plan = train.ENCODER_PLAN if arch == "encoder" else train.LSTM_PLAN
        seconds = minutes and 60 * minutes
        plan = replace(plan, epochs=epochs or plan.epochs, seconds=seconds, seed=seed, checkpoints=checkpoints)
        if arch == "encoder":
            trained = train.tune_encoder(open_versions().get(TASK, SHIPPED).path, *sides, plan)
        else:
            lstm = train.start_sentiment_lstm(sides[0], pretraining, LstmShape(embedding, hidden), seed)
            trained = train.train_lstm(lstm, *sides, plan)
        _report(trained, [label for label in LABELS if label not in {example.label for example in sides[0]}])
        note = f"{arch} on {file.name}"
        keep_version(TASK, lambda path: save_network(trained.network, path), trained.figures, note, serve)


def _readable(examples: list[LabelledText]) -> list[LabelledText]:
    from models.sentiment.judge import is_readable

    kept = [example for example in examples if is_readable(example.text)]
    if len(kept) < len(examples):
        print_note(f"Left out {len(examples) - len(kept):,} of {len(examples):,} rows: {UNREADABLE}.")
    return kept


def _counted(examples: list[LabelledText]) -> str:
    counts = Counter(example.label for example in examples)
    return f"{len(examples):,} rows ({', '.join(f'{counts[label]:,} {label}' for label in LABELS)})"


def _report(trained: "Trained", unused: list[str]) -> None:
    continued = trained.network.architecture == "encoder"
    for name, value in trained.figures.items():
        before = f" (shipped model: {trained.starting_figures[name]:.3f})" if continued else ""
        print_note(f"Validation {name}: {value:.3f}{before}")
    if not trained.improved:
        print_note("Training did not improve on its starting point. More rows, or more consistent labels, may help.")
    if unused:
        outcome = "keeps the shipped model's judgement of that" if continued else "will never answer so"
        print_note(f"No training row is {' or '.join(unused)}: this model {outcome}.")
