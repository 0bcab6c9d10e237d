"""Defines `newsdesk run` and `newsdesk doctor`."""

import asyncio
import signal
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from bot.settings import Settings

commands = typer.Typer()


@commands.command()
def run() -> None:
    """Serve Slack, Discord or both, by the tokens in .env. With none, open a console desk."""
    from bot.logs import configure_logging
    from bot.runtime import before_loading
    from bot.settings import load_settings

    settings = load_settings()
    before_loading()
    in_console = not (settings.slack_bot_token or settings.discord_token)
    configure_logging(settings, "WARNING" if in_console and settings.log_level == "INFO" else None)
    with suppress(asyncio.CancelledError, KeyboardInterrupt):
        asyncio.run(_run(settings))


@commands.command()
def doctor() -> None:
    """Check tokens, scopes, permissions, the database and the models, and say how to fix each fault."""
    from bot.doctor import diagnose
    from bot.logs import configure_logging
    from bot.settings import load_settings

    settings = load_settings()
    configure_logging(settings, "ERROR")
    findings = asyncio.run(diagnose(settings))
    for sound, text in findings:
        print(f"{'ok ' if sound else 'FIX'}  {text}")
    if not all(sound for sound, _ in findings):
        raise typer.Exit(1)


async def _run(settings: "Settings") -> None:
    from bot.app import adapters_for, open_newsroom, serve
    from bot.runtime import after_loading

    main = asyncio.current_task()
    if main and sys.platform != "win32":
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, lambda: main.cancelling() or main.cancel())
    async with open_newsroom(settings) as newsroom:
        adapters = adapters_for(settings, newsroom)
        # Before connecting: importing torch holds the interpreter, which would delay a command's acknowledgement.
        await newsroom.services.compute(newsroom.services.models.warm_up)
        after_loading()
        await serve(settings, newsroom, adapters)
