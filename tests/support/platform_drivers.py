"""What a team does and sees in its channel, in the same words for Slack and Discord."""

import asyncio
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass
from types import SimpleNamespace

import discord

from bot.discord import gateway
from bot.settings import Settings
from bot.slack.emoji_names import to_name, to_unicode
from core.commands.catalogue import SPECS
from tests.support.discord_rig import check_requests, populate, start_simcord
from tests.support.slack_server import SlackServer
from tests.support.slack_workspace import ADMIN, CHANNEL, MEMBER
from tests.support.waiting import until


@dataclass
class Seen:
    text: str
    url: str | None  # a story's
    emoji: set
    in_thread: bool
    original: object


class SlackDriver:
    attached = True

    def __init__(self, server):
        self.server = server
        self.settings = server.settings

    async def command(self, line, editor=True):
        exchange = await self.server.command(f"/{line}", ADMIN if editor else MEMBER)
        assert not exchange.public
        return exchange.text

    def posts(self):
        return [
            Seen(
                post.text,
                link[1] if (link := re.match(r"\d+\. \*<([^|]+)\|", post.text)) else None,
                {to_unicode(name) for name, users in post.reactions.items() if users},
                bool(post.thread),
                post,
            )
            for post in self.server.posts_in()
        ]

    def told_to_editor(self):
        return [post.text for post in self.server.direct_messages(ADMIN)]

    async def exported(self):
        await self.command("newsdesk export")
        (content,) = (await until(lambda: self.server.files_in(f"D{ADMIN}"))).values()
        self.server.files.clear()
        return content

    async def react(self, seen, emoji, added=True):
        await self.server.react(seen.original, to_name(emoji), added=added)

    async def allow_posting(self, allowed):
        self.server.channels[CHANNEL].is_member = allowed

    def revoke_token(self, revoked=True):
        self.server.bot_token_error = "token_revoked" if revoked else None


class DiscordDriver:
    settings = staticmethod(lambda **changes: Settings(discord_token="simcord", **changes))

    def __init__(self):
        self.env = None
        self.attached = False

    async def start_in_place_of_the_gateway(self, client):
        if self.env:
            await self.env.restart_bot(client)
        else:
            self.env = await start_simcord(client, settle_timeout=60)
            self.server = populate(self.env)
            await self.env.settle()
        self.attached = True
        try:
            await asyncio.Future()
        finally:
            self.attached = False
            self.env.backend.subscribers.clear()  # Events from now on are lost.

    async def command(self, line, editor=True):
        spec = next(spec for spec in SPECS if f"{line} ".startswith(f"{spec.name} "))
        text = line.removeprefix(spec.name).strip()
        member = self.server.manager if editor else self.server.member
        options = {spec.options[0].name: text} if text else {}
        self._result = await member.slash(self.server.channel, spec.grouped_name, **options)
        pages = [self._result.response, *self._result.followups]
        assert all(page.ephemeral for page in pages)
        return "\n".join(page.content for page in pages)

    def posts(self):
        channel = self.server.channel
        messages = [(message, where.is_thread) for where in (channel, *channel.threads) for message in where.history()]
        return [
            Seen(
                "\n".join([message.content, *(f"{embed.title}\n{embed.description}" for embed in message.embeds)]),
                message.embeds[0].url if message.embeds else None,
                {reaction.emoji for reaction in message.reactions},
                in_thread,
                message,
            )
            for message, in_thread in sorted(messages, key=lambda pair: pair[0].id)
            if message.type == discord.MessageType.default
        ]

    def told_to_editor(self):
        return [message.content for message in self.server.manager.user.dm_channel.history()]

    async def exported(self):
        await self.command("newsdesk export")
        return await self._result.response.attachments[0].read()

    async def react(self, seen, emoji, added=True):
        await (self.server.member.react if added else self.server.member.unreact)(seen.original, emoji)

    async def allow_posting(self, allowed):
        channel = self.env.bot.get_channel(self.server.channel.id)
        await channel.set_permissions(channel.guild.me, send_messages=allowed)
        await self.env.settle()

    def revoke_token(self, revoked=True):
        self.env.backend.faults.clear()
        if revoked:
            self.env.inject_error("*", "/channels/*", status=401, times=None)


@asynccontextmanager
async def slack_driver(now, monkeypatch):
    async with SlackServer() as server:
        server.time = lambda: now().timestamp()
        yield SlackDriver(server)


@asynccontextmanager
async def discord_driver(now, monkeypatch):
    driver = DiscordDriver()
    monkeypatch.setattr(gateway.Gateway, "start", lambda client, token: driver.start_in_place_of_the_gateway(client))
    monkeypatch.setattr(gateway, "datetime", SimpleNamespace(now=lambda zone: now()))
    try:
        yield driver
    finally:
        if driver.env:
            await driver.env.shutdown()
    driver.env.raise_errors()
    check_requests(request for request in driver.env.http_requests if "/permissions/" not in request.path)
