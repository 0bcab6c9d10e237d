"""`newsdesk preview` and `newsdesk rank`."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.output import JsonFlag, print_json_lines, print_line, print_note
from models.errors import UserError

if TYPE_CHECKING:
    from core.sources.types import Entry

commands = typer.Typer()

DEFAULT_TOP = 10


@commands.command()
def preview(
    feeds: Annotated[list[str], typer.Argument(metavar="FEED...", help="Feed files or URLs.")],
    top: Annotated[int | None, typer.Option(min=1, help=f"How many stories; {DEFAULT_TOP} by default.")] = None,
    every: Annotated[bool, typer.Option("--all", help="List every entry, merged but uncapped.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Rank the stories of some feeds, whatever their age. Nothing is stored."""
    from bot.settings import load_settings

    if every and top:
        raise UserError("Give --top or --all, not both.")
    settings = load_settings()
    read, faults = asyncio.run(_read_feeds(list(dict.fromkeys(feeds)), settings.contact))
    for fault in faults:
        print_note(f"newsdesk: {fault}")
    if any(entries for _, entries in read):
        from bot.console.rendering import render
        from core.digest.cards import card_summary, other_tellings, story_card
        from core.inference.drafts import rank_feeds
        from core.inference.serving import Models

        found = rank_feeds(Models(settings.home), read, None if every else top or DEFAULT_TOP, datetime.now(UTC))
        if as_json:
            print_json_lines(
                {
                    "headline": ranked.story.headline,
                    "url": ranked.story.url,
                    "summary": card_summary(ranked.story),
                    "score": round(ranked.score, 6),
                    "reason": reason,
                    "significance": round(ranked.story.significance, 4),
                    "also": [telling.url for telling in other_tellings(ranked.story)],
                }
                for ranked, reason in found
            )
        else:
            for position, (ranked, reason) in enumerate(found, 1):
                print(render(story_card(ranked.story, position, reason)).plain)
    elif read:
        print_note("There are no entries to rank.")
    if faults:
        raise typer.Exit(1)


@commands.command()
def rank(
    votes: Annotated[
        Path, typer.Option(help="A table with headline, url and vote (1 or -1), such as a desk's export.")
    ],
    file: Annotated[Path, typer.Option(help="A table with headline, and optionally url, summary, authors and sharer.")],
    as_json: JsonFlag = False,
) -> None:
    """Print the score that a desk with those votes would rank each row by, in the file's order."""
    from bot.settings import load_settings
    from core.inference.drafts import rank_file
    from core.inference.serving import Models

    ranked = rank_file(Models(load_settings().home), votes, file, datetime.now(UTC))
    if as_json:
        print_json_lines({"headline": each.story.headline, "score": round(each.score, 6)} for each in ranked)
    else:
        for each in ranked:
            print_line(f"{each.score:7.3f}  {each.story.headline}")


async def _read_feeds(
    names: Sequence[str], contact: str
) -> tuple[list[tuple[str, Sequence["Entry"]]], list[UserError]]:
    """One that cannot be read does not cost the others."""
    from core.sources.fetch import read_feed
    from core.sources.http.web import Web

    async with Web(trusted=True, contact=contact) as web:
        results = await asyncio.gather(*(read_feed(web, name) for name in names), return_exceptions=True)
    read: list[tuple[str, Sequence[Entry]]] = []
    faults = []
    for result in results:
        if isinstance(result, UserError):
            faults.append(result)
        elif isinstance(result, BaseException):
            raise result
        else:
            read.append(result)
    return read, faults
