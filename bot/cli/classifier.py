"""Defines `newsdesk train classifier` and `newsdesk classify`."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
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
from bot.cli.versions import ForceFlag, ServeFlag, keep_version, load_serving, open_versions, refusal_to_serve
from core.tables.table import read_table
from models.errors import UserError
from models.versions import SHIPPED

if TYPE_CHECKING:
    from models.classifier.model import Classifier
    from models.classifier.train import Labelled

commands = typer.Typer()
training = typer.Typer()

TASK = "classifier"
ROWS_AT_ONCE = 4096
MOST_LABELS = 1000


@commands.command()
def classify(
    text: Annotated[str | None, typer.Argument(help="One text.")] = None,
    file: Annotated[Path | None, typer.Option(help="A table with a text column.")] = None,
    model: Annotated[str | None, typer.Option(help="A version's number, or a model file.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Label a text or a file with a classifier that you trained."""
    if (file is None) == (not text or text.isspace()):
        raise UserError("Give either a text or --file.")
    path = _model_path(model)

    from models.classifier.model import load_classifier

    classifier = load_classifier(path)
    texts = (row["text"] for row in read_table(file, ["text"])) if file else iter([text or ""])
    while batch := list(islice(texts, ROWS_AT_ONCE)):
        _print_labels(batch, classifier.scores(batch), as_json)


@training.command()
def classifier(
    file: Annotated[Path, typer.Argument(help="A table with text and label columns.")],
    valid: Annotated[Path | None, typer.Option(help="Picks the best epoch. By default, a tenth of FILE.")] = None,
    test: Annotated[Path | None, typer.Option(help="Only reported on.")] = None,
    unit: Annotated[Literal["words", "characters"], typer.Option(help="What the LSTM reads at a step.")] = "words",
    pretrain: PretrainOption = None,
    unlabelled: UnlabelledOption = None,
    pretrain_epochs: PretrainEpochsOption = 3,
    epochs: Annotated[int, typer.Option(min=1, help="The most passes over the labelled rows.")] = 10,
    minutes: MinutesOption = None,
    embedding: EmbeddingOption = 128,
    hidden: HiddenOption = 256,
    word_dropout: Annotated[float, typer.Option(min=0, max=0.9, help="The share of tokens hidden.")] = 0.2,
    backpropagation: Annotated[int, typer.Option(min=4, help="The most steps that a gradient flows back.")] = 400,
    seed: SeedOption = 0,
    serve: ServeFlag = False,
    force: ForceFlag = False,
) -> None:
    """Train an LSTM on any labelled texts. An interrupted run resumes when you repeat the command."""
    print_note(f"Reading {file}.")

    from models.classifier.train import DROPOUTS, PLAN, fine_tune, split_rows
    from models.nn.lstm import LstmShape
    from models.training.pretraining import start_lstm

    spellings: dict[str, str] = {}
    rows = _read_labelled(file, spellings)
    if not 2 <= len(spellings) <= MOST_LABELS:
        raise UserError(f"{file} has {len(spellings):,} kinds of label. A classifier takes 2 to {MOST_LABELS:,}.")
    rows, validation = (rows, _read_labelled(valid, spellings, closed=True)) if valid else split_rows(rows, seed=seed)
    testing = _read_labelled(test, spellings, closed=True) if test else []
    if not validation:
        raise UserError(f"No label in {file} has two different texts, so none can be held out. Add more rows.")

    with resumable(TASK) as checkpoints:
        lstm = start_lstm(
            [row.text for row in rows],
            read_pretraining(pretrain, unlabelled, pretrain_epochs, checkpoints, seed),
            LstmShape(embedding, hidden, backpropagation=backpropagation),
            replace(DROPOUTS, words=word_dropout),
            unit=unit,
            seed=seed,
        )
        plan = replace(PLAN, epochs=epochs, seconds=minutes and 60 * minutes, seed=seed, checkpoints=checkpoints)
        trained, _ = fine_tune(lstm, rows, validation, plan)
        figures = {"validation error": _report("Validation", trained, validation)}
        if testing:
            figures["test error"] = _report("Test", trained, testing)
        serving_error = _serving_error(validation, spellings)
        refused = serve and not force and serving_error is not None and figures["validation error"] > serving_error
        note = f"{file.name}, by {unit}, pretraining: {pretrain or 'none'}"
        version = keep_version(TASK, trained.save, figures, note, serve and not refused)
    if refused:
        raise refusal_to_serve(version)


def _serving_error(rows: list["Labelled"], spellings: dict[str, str]) -> float | None:
    """Prints and gives the promoted classifier's error, unless there is none or it has other labels."""
    from models.classifier.model import load_classifier

    if open_versions().current(TASK).number == SHIPPED or not (serving := load_serving(TASK, load_classifier)):
        return None
    if set(map(_label_key, serving.labels)) != set(spellings):
        print_note("The serving model has other labels, so the two are not compared.")
        return None
    answers = serving.answers([row.text for row in rows])
    error = 1 - sum(spellings[_label_key(a)] == row.label for a, row in zip(answers, rows, strict=True)) / len(rows)
    print_note(f"The serving model's validation error is {error:.1%}.")
    return error


def _label_key(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".0").rstrip(".")


def _model_path(model: str | None) -> Path:
    versions = open_versions()
    if model:
        return versions.get(TASK, int(model)).path if model.isdecimal() else Path(model)
    # None is shipped, so the newest answers until one is promoted.
    for version in (versions.current(TASK), *reversed(versions.all(TASK))):
        if version.path.exists():
            return version.path
    raise UserError("There is no classifier yet. Train one with `newsdesk train classifier FILE`.")


def _read_labelled(file: Path, spellings: dict[str, str], closed: bool = False) -> list["Labelled"]:
    """Reads Spam, spam and SPAM. as one label, spelled as first seen. A `closed` file may bring no new one."""
    from models.classifier.train import Labelled

    rows = []
    for row in read_table(file, ["text", "label|category"]):
        label = row.text("label")
        key = _label_key(label)
        if closed and key not in spellings:
            raise row.error("label", "is not among the training labels. Correct it, or delete the row.")
        rows.append(Labelled(row.text("text"), spellings.setdefault(key, label)))
    if not rows:
        raise UserError(f"{file} has a header but no rows. Add labelled texts.")
    return rows


def _report(name: str, trained: "Classifier", rows: list["Labelled"]) -> float:
    """Prints how the model did, and gives its error."""
    answers = trained.answers([row.text for row in rows])
    counts = Counter(row.label for row in rows)
    right = Counter(row.label for row, answer in zip(rows, answers, strict=True) if row.label == answer)
    error = 1 - right.total() / len(rows)
    print_note(
        f"{name} error {error:.1%} on {len(rows):,} rows; "
        f"always answering the commonest label gives {1 - max(counts.values()) / len(rows):.1%}."
    )
    given = Counter(answers)
    for label, count in counts.most_common(20):
        print_note(f"  {label}: found {right[label]:,} of {count:,}, and {given[label] - right[label]:,} wrongly")
    return error


def _print_labels(texts: Iterable[str], scores: Iterable[dict[str, float]], as_json: bool) -> None:
    labelled = ((text, max(row, key=row.__getitem__), row) for text, row in zip(texts, scores, strict=True))
    if as_json:
        print_json_lines(
            {"text": text, "label": label, "scores": {name: round(score, 4) for name, score in row.items()}}
            for text, label, row in labelled
        )
    else:
        for text, label, row in labelled:
            print_line(f"{label}  {row[label]:4.0%}  {' '.join(text.split())}")
