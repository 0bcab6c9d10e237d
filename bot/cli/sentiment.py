"""Defines `newsdesk sentiment`."""

from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.output import JsonFlag, print_json_lines, print_line, print_note
from bot.cli.versions import open_versions
from bot.settings import load_settings
from core.tables.table import read_table
from models.errors import UserError
from models.sentiment.labels import OFF_TOPIC, UNSURE

if TYPE_CHECKING:
    from core.inference.company_sentiment import CompanySentiment
    from models.sentiment.model import Judgement

TASK = "sentiment"
ROWS_AT_ONCE = 2048  # Enough to fill batches of equal length.
UNREADABLE = "not English, or no words"
PURPOSE = "That does not read as business news. This says whether news is good or bad for the company in --entity."

Judged = tuple[str, str, "Judgement"]  # These are a text, the company or "", and the answer.

commands = typer.Typer()


@commands.command()
def sentiment(
    text: Annotated[
        str | None, typer.Argument(help="A headline or a post, perhaps after a company and a colon.")
    ] = None,
    entity: Annotated[
        str, typer.Option(help='The company, or its names, as in "Gap / GPS"; with --file, in rows that name none.')
    ] = "",
    file: Annotated[Path | None, typer.Option(help="A table with a text column, and optionally entity.")] = None,
    desk: Annotated[
        int | None, typer.Option(metavar="N", help="Judge with this desk's watched companies and corrections.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Say whether a text is positive, negative, neutral or off-topic for a company, or that the model is unsure."""
    if file and text is None:
        rows = ((row["text"], row["entity"] or entity) for row in read_table(file, ["text"], ["entity"]))
        judged = _judged_rows(rows, desk)
    elif text and text.strip() and not file:
        judged = _judged_text(text, entity.strip(), desk)
    else:
        raise UserError('Give either a text or --file, as in: newsdesk sentiment "Intel chairman resigns"')
    if as_json:
        print_json_lines(_record(*each) for each in judged)
    else:
        for each in judged:
            print_line(_described(*each))


def _judged_text(text: str, company: str, desk: int | None) -> Iterator[Judged]:
    judge = _load(desk)
    if not company:
        company, text = judge.company_and_text(text.strip())
    for subject, names in judge.subjects(company, text).items():
        [judgement] = judge.judge([(text, names)])
        yield text, subject, judgement
        if not subject and judgement.leans(OFF_TOPIC):
            print_note(PURPOSE)


def _judged_rows(rows: Iterator[tuple[str, str]], desk: int | None) -> Iterator[Judged]:
    """Gives one answer a row, so a row that names several watched companies is judged for the first."""
    chunk = list(islice(rows, ROWS_AT_ONCE))  # First, so that a fault in the file is told without the wait for torch.
    judge = _load(desk)
    while chunk:
        asked = [(text, *next(iter(judge.subjects(company, text).items()))) for text, company in chunk]
        judgements = judge.judge([(text, names) for text, _, names in asked])
        for (text, subject, _), judgement in zip(asked, judgements, strict=True):
            yield text, subject, judgement
        chunk = list(islice(rows, ROWS_AT_ONCE))


def _load(desk_id: int | None) -> "CompanySentiment":
    path = open_versions().serving(TASK)

    from core.inference.company_sentiment import CompanySentiment
    from models.sentiment.model import load_sentiment_model

    if desk_id is None:
        return CompanySentiment(load_sentiment_model(path))

    from bot.home import open_database
    from core.jobs.sentiment_head import sentiment_for
    from core.store.desk import desks

    with closing(open_database(load_settings())) as db:
        desk = next((desk for desk, _ in db.read_now(desks.every) if desk.id == desk_id), None)
        if desk is None:
            raise UserError(f"There is no desk {desk_id}. `newsdesk desks` lists them.")
        return sentiment_for(db, load_sentiment_model(path), desk, datetime.now(UTC))


def _record(text: str, entity: str, judgement: "Judgement") -> dict[str, object]:
    scores = {label: float(f"{score:.5g}") for label, score in judgement.scores.items()}
    record: dict[str, object] = {"text": text, "entity": entity, "label": judgement.label, "scores": scores}
    return record if judgement.readable else record | {"reason": UNREADABLE}


def _described(text: str, entity: str, judgement: "Judgement") -> str:
    best, score = max(judgement.scores.items(), key=lambda item: item[1])
    detail = f"leans {best}, {score:.0%}" if judgement.label == UNSURE else f"{score:.0%}"
    company = f" for {entity}" if entity else ""
    return f"{judgement.label}{company} ({detail if judgement.readable else UNREADABLE}): {text}"
