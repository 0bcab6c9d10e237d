"""Checks Discord's token, servers and permissions for `newsdesk doctor`."""

from typing import Any

import discord

from bot.discord import failures
from bot.discord.permissions import EVERY_PERMISSION, invite_link, lacking
from bot.discord.servers import Servers
from bot.settings import Settings
from core.domain.chat import Standing

SERVERS_A_PAGE = 200


async def diagnose(settings: Settings) -> list[tuple[bool, str]]:
    if not settings.discord_token:
        return [(False, failures.NO_TOKEN)]
    try:
        # The gateway stays shut and no command is registered, so a running bot is not disturbed.
        async with discord.Client(intents=discord.Intents(guilds=True)) as client:
            await client.login(settings.discord_token.get_secret_value())
            application = await client.application_info()
            servers = await _servers(client)
            served = Servers(settings.servers)
            standings = {server["id"]: await served.standing(client, server["id"]) for server in servers}
    except failures.ERRORS as error:
        return [(False, str(failures.failure(error)))]
    link = invite_link(application.id)
    findings = [(True, f"DISCORD_TOKEN works, as {application.name}.")]
    if application.interactions_endpoint_url:
        fix = "Clear Interactions Endpoint URL on the app's General Information page."
        findings.append((False, f"Discord sends this app's commands to a web address and not to the bot. {fix}"))
    if not servers:
        findings.append((False, f"The bot is in no Discord server. Invite it: {link}"))
    for server in servers:
        if standings[server["id"]] is Standing.STRANGER:
            fix = f"To serve it, add {server['id']} to NEWSDESK_SERVERS."
            findings.append((True, f"{server['name']} is served only if it has a desk: no owner is in it. {fix}"))
        elif missing := lacking(discord.Permissions(int(server["permissions"])), EVERY_PERMISSION):
            findings.append((False, f"In {server['name']} the bot lacks {missing}. Invite it again: {link}"))
        else:
            findings.append((True, f"In {server['name']} the bot has every permission that it needs."))
    return findings


async def _servers(client: discord.Client) -> list[Any]:
    """Returns the servers as Discord sends them, since `fetch_guilds` drops the bot's permissions."""
    servers: list[Any] = []
    while True:
        page = await client.http.get_guilds(SERVERS_A_PAGE, after=servers[-1]["id"] if servers else None)
        servers += page
        if len(page) < SERVERS_A_PAGE:
            return servers
