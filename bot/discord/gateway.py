"""Passes Discord's events on to the product."""

import asyncio
import logging
from datetime import UTC, datetime

import discord
from discord import app_commands
from yarl import URL

from bot.discord.commands import Commands
from bot.discord.pacing import Pacer
from bot.discord.text import emoji_symbol
from core.domain.chat import Listener, Place, Reaction

PLATFORM = "discord"
SERVER_LIST_WAIT = 2.0  # seconds without another server's details, after which the bot counts as ready

# discord.py's debug lines hold command text and interaction tokens.
logging.getLogger("discord").setLevel(logging.WARNING)
# The bot has no use for voice, and so none for the warning that its libraries are missing.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False

ReactionEvent = discord.RawReactionActionEvent | discord.RawReactionClearEvent | discord.RawReactionClearEmojiEvent


class Gateway(discord.AutoShardedClient):
    """Opens as many connections as Discord asks for, which is more than one from 2,500 servers on."""

    def __init__(self, listener: Listener, commands: Commands) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, guild_reactions=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=SERVER_LIST_WAIT,
            max_ratelimit_timeout=30,  # A longer wait is the outbox's to schedule.
            http_trace=Pacer().as_trace(),
        )
        self._listener = listener
        self._announced = False
        self._shards_launched: set[int] = set()
        self._shards_down: set[int] = set()
        self._last_sessions_guilds: dict[int | None, list[discord.Guild]] = {}
        self.tree = app_commands.CommandTree(self)
        commands.register(self.tree)

    async def setup_hook(self) -> None:
        await self.tree.sync()

    @property
    def usable(self) -> bool:
        return self.is_ready() and not self.is_closed()

    @property
    def online(self) -> bool:
        return self.usable and not self._shards_down

    async def connect(self, *, reconnect: bool = True) -> None:
        # A shard that is reconnecting swallows a cancellation, and carries on unless the client is closed first.
        connecting = asyncio.create_task(super().connect(reconnect=reconnect))
        try:
            await asyncio.shield(connecting)
        finally:
            await self.close()
            connecting.cancel()
            await asyncio.gather(connecting, return_exceptions=True)

    async def launch_shard(self, gateway: URL, shard_id: int, *, initial: bool = False) -> None:
        # discord.py would retry by recursion every five seconds for ever. The adapter backs off instead.
        if shard_id in self._shards_launched:
            raise discord.GatewayNotFound
        self._shards_launched.add(shard_id)
        await super().launch_shard(gateway, shard_id, initial=initial)

    async def before_identify_hook(self, shard_id: int | None, *, initial: bool = False) -> None:
        self._last_sessions_guilds[shard_id] = [guild for guild in self.guilds if guild.shard_id == shard_id]
        await super().before_identify_hook(shard_id, initial=initial)

    async def on_shard_disconnect(self, shard_id: int) -> None:
        self._shards_down.add(shard_id)

    async def on_shard_resumed(self, shard_id: int) -> None:
        self._shards_down.discard(shard_id)

    async def on_shard_ready(self, shard_id: int) -> None:
        """Announces a fresh session. Unlike `on_ready`, this is called when just one shard has had to start again."""
        self._shards_down.discard(shard_id)
        # A session replaces each server that it lists, but the sharded client keeps those that the bot has left.
        for guild in self._last_sessions_guilds.pop(shard_id, []):
            if self.get_guild(guild.id) is guild:
                self._connection._remove_guild(guild)
        if self._announced:
            await self._announce()

    async def on_ready(self) -> None:
        if not self._announced:
            await self._announce()

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self._listener.joined(PLATFORM, str(guild.id))

    async def on_guild_available(self, guild: discord.Guild) -> None:
        # discord.py tells a return from a join by one optional field, and the product need not tell them apart.
        if self.is_ready():
            await self.on_guild_join(guild)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        """Reports a removal. An outage goes to `on_guild_unavailable` instead."""
        await self._listener.removed(PLATFORM, str(guild.id))

    async def on_raw_reaction_add(self, event: discord.RawReactionActionEvent) -> None:
        on_anothers_message = event.message_author_id not in (None, self._own_id)
        if not on_anothers_message and not (event.member and event.member.bot):
            await self._react(event, added=True)

    async def on_raw_reaction_remove(self, event: discord.RawReactionActionEvent) -> None:
        await self._react(event, added=False)

    async def on_raw_reaction_clear(self, event: discord.RawReactionClearEvent) -> None:
        await self._listener.clear_reactions(_place(event), str(event.message_id), None, datetime.now(UTC))

    async def on_raw_reaction_clear_emoji(self, event: discord.RawReactionClearEmojiEvent) -> None:
        emoji = emoji_symbol(event.emoji)
        await self._listener.clear_reactions(_place(event), str(event.message_id), emoji, datetime.now(UTC))

    @property
    def _own_id(self) -> int | None:
        return self.user.id if self.user else None

    async def _announce(self) -> None:
        self._announced = True
        await self._listener.connected(PLATFORM, [str(guild.id) for guild in self.guilds])

    async def _react(self, event: discord.RawReactionActionEvent, added: bool) -> None:
        if event.user_id != self._own_id:
            member, emoji = str(event.user_id), emoji_symbol(event.emoji)
            on_own_post = event.message_author_id == self._own_id
            now = datetime.now(UTC)
            reaction = Reaction(_place(event), str(event.message_id), member, emoji, added, now, on_own_post)
            await self._listener.react(reaction)


def _place(event: ReactionEvent) -> Place:
    return Place(PLATFORM, str(event.guild_id or ""), str(event.channel_id))
