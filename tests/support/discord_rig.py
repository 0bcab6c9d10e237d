"""Discord on simcord: a server with a channel and members, and a check of what the bot sent."""

from types import SimpleNamespace
from urllib.parse import urlsplit

import discord
import simcord


def populate(env, name="Example"):
    guild = env.create_guild(name)
    managers = guild.create_role("Managers", permissions=discord.Permissions(manage_guild=True))
    return SimpleNamespace(
        guild=guild,
        channel=guild.create_text_channel("news"),
        manager=guild.add_member(env.create_user("manager"), roles=[managers]),
        member=guild.add_member(env.create_user("member")),
    )


def channel_denying(env, guild, **denied):
    """A channel in which the bot, and only the bot, has these permissions set to False."""
    return guild.create_text_channel("closed", overwrites={env.bot.user: discord.PermissionOverwrite(**denied)})


def check_requests(requests):
    """Fails if any message allows a mention, or has a link whose host is not in IDNA."""
    for request in requests:
        body = request.json
        if isinstance(body, dict) and (body.get("content") or body.get("embeds")):
            assert body["allowed_mentions"] == {"parse": []}
            for embed in body.get("embeds") or ():
                assert "%" not in urlsplit(embed.get("url", "")).netloc


async def start_simcord(client, **options):
    env = simcord.Env(client, shard_count=1, **options)
    await env.start()
    emit = env.backend.emit

    def emit_with_author(event, payload):
        """Adds a field that Discord sends and simcord leaves out."""
        if event == "MESSAGE_REACTION_ADD":
            message = env.backend.get_message(int(payload["channel_id"]), int(payload["message_id"]))
            payload = payload | {"message_author_id": str(message.author_id)}
        emit(event, payload)

    env.backend.emit = emit_with_author
    return env
