"""Defines `newsdesk sentiment`."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.output import JsonFlag, print_json_lines, print_line
from bot.cli.versions import open_versions
from core.inference.company_sentiment import company_and_text, judge_for_companies
from core.tables.table import read_table
from models.errors import UserError
from models.sentiment.labels import UNSURE

if TYPE_CHECKING:
    from models.sentiment.model import Judgement

TASK = "sentiment"
ROWS_AT_ONCE = 2048  # Enough to fill batches of equal length.
UNREADABLE = "not English, or no words"

commands = typer.Typer()


@commands.command()
def sentiment(
    text: Annotated[
        str | None, typer.Argument(help="A headline or a post, perhaps after a company and a colon.")
    ] = None,
    entity: Annotated[str, typer.Option(help="The company to judge for; with --file, in rows that name none.")] = "",
    file: Annotated[Path | None, typer.Option(help="A table with a text column, and optionally entity.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say whether a text is positive, negative, neutral or off-topic for a company, or that the model is unsure."""
    pairs: Iterable[tuple[str, str]]
    if file and text is None:
        pairs = ((row["text"], row["entity"] or entity) for row in read_table(file, ["text"], ["entity"]))
    elif text and text.strip() and not file:
        company, rest = (entity.strip(), text) if entity.strip() else company_and_text(text.strip())
        pairs = [(rest, company)]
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

    from models.sentiment.model import load_sentiment_model

    judge = load_sentiment_model(path)
    while chunk:
        yield from (
            (*pair, judgement) for pair, judgement in zip(chunk, judge_for_companies(judge.judge, chunk), strict=True)
        )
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
