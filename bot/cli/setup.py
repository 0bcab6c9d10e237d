"""Defines `newsdesk setup`."""

import json
from typing import Annotated

import typer

from bot.cli.output import print_note
from bot.settings import load_settings
from models.errors import UserError

commands = typer.Typer()
setup = typer.Typer(no_args_is_help=True, help="Print what Slack or Discord needs to install the bot.")
commands.add_typer(setup, name="setup")

SLACK_STEPS = """
1. At https://api.slack.com/apps choose Create New App, From a manifest, and paste the JSON above.
2. Under Basic Information, generate an app-level token with connections:write. Put it in .env as SLACK_APP_TOKEN.
3. Under Install App, install it. Put the Bot User OAuth Token in .env as SLACK_BOT_TOKEN.
4. Run `newsdesk doctor`, then `newsdesk run`.
5. In a channel, type `/invite @Newsdesk`, then `/{prefix}newsdesk add tech`."""

DISCORD_STEPS_BEFORE_THE_TOKEN = """
DISCORD_TOKEN is not set, so the link lacks its application id.
1. At https://discord.com/developers/applications choose New Application.
2. On its Bot page choose Reset Token. Put the token in .env as DISCORD_TOKEN.
3. Run this command again."""

DISCORD_STEPS = """
1. Open the link above and choose your server.
2. Run `newsdesk doctor`, then `newsdesk run`.
3. In a channel, type `/newsdesk add tech`."""


@setup.command()
def slack() -> None:
    """Print the Slack app's manifest."""
    from bot.slack.manifest import manifest

    prefix = load_settings().command_prefix
    print(json.dumps(manifest(prefix), indent=2, ensure_ascii=False), flush=True)
    print_note(SLACK_STEPS.format(prefix=prefix))


@setup.command()
def discord(
    application_id: Annotated[int | None, typer.Option(min=1, help="By default, read from DISCORD_TOKEN.")] = None,
) -> None:
    """Print the link that invites the bot to a Discord server."""
    from bot.discord.failures import NEW_TOKEN
    from bot.discord.permissions import application_id_in, invite_link

    token = load_settings().discord_token
    if token and not application_id:
        application_id = application_id_in(token.get_secret_value().strip())
        if not application_id:
            raise UserError(f"DISCORD_TOKEN is not a bot token. {NEW_TOKEN}")
    print(invite_link(application_id or "APPLICATION_ID"), flush=True)
    print_note(DISCORD_STEPS if application_id else DISCORD_STEPS_BEFORE_THE_TOKEN)
