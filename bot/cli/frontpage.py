"""`newsdesk score`."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.output import JsonFlag, print_json_lines, print_line, print_note
from bot.cli.versions import open_versions
from core.inference.explanation import evidence_lines
from core.inference.frontpage import item_of, read_items
from models.errors import UserError
from models.frontpage.items import Item

if TYPE_CHECKING:
    from models.frontpage.scorer import Scorer

commands = typer.Typer()

ROWS_AT_ONCE = 8192


@commands.command()
def score(
    headline: Annotated[list[str] | None, typer.Argument(help="The headline.", show_default=False)] = None,
    file: Annotated[Path | None, typer.Option(help="A table with headline, and optionally url and sharer.")] = None,
    url: Annotated[str, typer.Option(help="The headline's link. It is not fetched.")] = "",
    sharer: Annotated[str, typer.Option(help="Who shared it; several are joined by |.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """The chance that a story reaches the front page."""
    text = " ".join(headline or ())
    if file is None and not text.strip():
        raise UserError("Give a headline, or a table of them with --file.")
    if file is not None and (text or url or sharer):
        raise UserError("--file takes headlines, links and sharers from its columns. Give nothing beside it.")
    items = read_items(file) if file is not None else iter([item_of(text, url, sharer)])
    first = list(islice(items, ROWS_AT_ONCE))  # A faulty file is refused before the model loads.
    path = open_versions().serving("frontpage")

    from models.frontpage.scorer import load_scorer

    scorer = load_scorer(path)
    scored = _scored(scorer, first, items)
    doubt = _doubt(text) if file is None else ""
    if as_json:
        print_json_lines({"headline": item.headline, "probability": round(chance, 6)} for item, chance in scored)
    elif file is not None:
        for item, chance in scored:
            print_line(f"{chance:6.1%}  {' '.join(item.headline.split())}")
    else:
        _describe(scorer, *next(scored), doubt)
    if doubt:
        print_note(doubt)


def _scored(scorer: "Scorer", items: list[Item], rest: Iterable[Item]) -> Iterator[tuple[Item, float]]:
    while items:
        for item, chance in zip(items, scorer.chances(items), strict=True):
            yield item, chance if item.headline else scorer.usual_rate
        items = list(islice(rest, ROWS_AT_ONCE))


def _describe(scorer: "Scorer", item: Item, chance: float, doubt: str) -> None:
    print_line(f"{chance:.0%}, against {scorer.usual_rate:.0%} for a typical {scorer.audience} submission")
    if not doubt:
        for line in evidence_lines(scorer, item):
            print_line(line)


def _doubt(text: str) -> str:
    from models.language import is_english, is_gibberish

    if text.startswith(("http://", "https://")) and " " not in text:
        return "That is a link, so the score means little. Give its headline, and the link with --url."
    if is_gibberish(text) or not is_english(text):
        return "That does not read as English, so the score means little."
    return ""
