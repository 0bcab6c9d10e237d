"""Defines `newsdesk score`."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.output import JsonFlag, print_json_lines, print_line
from bot.cli.versions import open_versions
from bot.settings import load_settings
from core.inference.frontpage import item_of, read_items
from models.errors import UserError
from models.frontpage.items import Item

if TYPE_CHECKING:
    from models.frontpage.scorer import Scorer
    from models.reader.reader import Reader

commands = typer.Typer()

ROWS_AT_ONCE = 8192

Row = tuple[Item, str]  # An item comes with its summary.


@commands.command()
def score(
    headline: Annotated[
        list[str] | None, typer.Argument(help="A headline or link; || separates wordings.", show_default=False)
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="A table with headline, and optionally summary, url and sharer.")
    ] = None,
    url: Annotated[str, typer.Option(help="The headline's link. It is not fetched.")] = "",
    sharer: Annotated[str, typer.Option(help="Who shared it; several are joined by |.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Say how big the news is, and give its chance of reaching the front page."""
    text = " ".join(headline or ())
    if file is None and not text.strip():
        raise UserError("Give a headline, or a table of them with --file.")
    if file is not None and (text or url or sharer):
        raise UserError("--file takes headlines, links and sharers from its columns. Give nothing beside it.")
    rows = read_items(file) if file is not None else iter(_wordings(text, url, sharer))
    first = list(islice(rows, ROWS_AT_ONCE))  # A faulty file is refused before the model loads.
    versions = open_versions()

    from models.frontpage.scorer import load_scorer
    from models.reader.reader import load_reader

    scorer = load_scorer(versions.serving("frontpage"))
    chunks = chain([first], iter(lambda: list(islice(rows, ROWS_AT_ONCE)), []))
    if file is not None and not as_json:
        for chunk in chunks:
            for (item, _), chance in zip(chunk, _chances(scorer, chunk), strict=True):
                print_line(f"{chance:6.1%}  {' '.join(item.headline.split())}")
        return
    reader = load_reader(versions.serving("significance"))
    if as_json:
        print_json_lines(record for chunk in chunks for record in _records(scorer, reader, chunk))
    else:
        _print_reply(scorer, reader, first)


def _wordings(text: str, url: str, sharer: str) -> list[Row]:
    """Reads the text as `/score` does in chat."""
    import asyncio

    from core.commands.arguments import wordings_in
    from core.inference.serving import scorer_item
    from core.sources.http.web import Web
    from core.sources.types import Page

    async def read() -> list[Page]:
        async with Web(trusted=True, contact=load_settings().contact) as web:
            return await wordings_in(web, text)

    return [
        (scorer_item(page.headline, page.url, page.domain, sharer), page.summary)
        if page.url
        else (item_of(page.headline, url, sharer), "")
        for page in asyncio.run(read())
    ]


def _print_reply(scorer: "Scorer", reader: "Reader", rows: list[Row]) -> None:
    from bot.markup import text_of
    from core.inference.score_report import score_lines

    items, summaries = [item for item, _ in rows], [summary for _, summary in rows]
    for line in score_lines(scorer, items, summaries, _significance(reader, rows)):
        print_line("".join(map(text_of, line)))


def _records(scorer: "Scorer", reader: "Reader", rows: list[Row]) -> Iterator[dict[str, Any]]:
    from models.frontpage.headlines import are_headlines

    headlines = [item.headline for item, _ in rows]
    columns = headlines, _chances(scorer, rows), _significance(reader, rows), are_headlines(headlines)
    for headline, chance, significance, is_headline in zip(*columns, strict=True):
        yield {
            "headline": headline,
            "probability": round(chance, 6),
            "significance": round(significance, 4),
            "is_headline": is_headline,
        }


def _chances(scorer: "Scorer", rows: list[Row]) -> list[float]:
    chances = scorer.chances([item for item, _ in rows])
    return [chance if item.headline else scorer.usual_rate for (item, _), chance in zip(rows, chances, strict=True)]


def _significance(reader: "Reader", rows: list[Row]) -> list[float]:
    return reader.read([(item.headline, summary) for item, summary in rows]).significance.tolist()
