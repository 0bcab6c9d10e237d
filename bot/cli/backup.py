"""Defines `newsdesk backup` and `newsdesk restore`."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.output import print_note

commands = typer.Typer()


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The zip file to write, or a folder for a dated one.")] = Path(),
) -> None:
    """Save the database, the voter key and the trained models in one file. The bot may keep running."""
    from bot.backup import back_up
    from bot.settings import load_settings

    if file.is_dir() or not file.suffix:
        file /= f"newsdesk-{datetime.now(UTC):%Y%m%d-%H%M%S}.zip"
    back_up(load_settings(), file)
    print(file)


@commands.command()
def restore(file: Annotated[Path, typer.Argument(help="A file from `newsdesk backup`.")]) -> None:
    """Put a backup in place of the present data, which is saved first. The bot may keep running."""
    from bot import backup
    from bot.settings import load_settings

    restored = backup.restore(load_settings(), file, datetime.now(UTC))
    print_note(f"Restored {file}.")
    if restored.replaced_saved_as:
        print_note(f"What it replaced is in {restored.replaced_saved_as}. Delete that when you no longer need it.")
    if restored.needs_restart:
        print_note("The voter key or the database file is a new one. If the bot is running, restart it.")
