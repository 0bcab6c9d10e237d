"""Passes Discord's events on to the product."""

import logging
from datetime import UTC, datetime

import discord
from discord import app_commands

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


class Gateway(discord.Client):
    def __init__(self, listener: Listener, commands: Commands) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, guild_reactions=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=SERVER_LIST_WAIT,
            max_ratelimit_timeout=30,  # a longer wait is the outbox's to schedule
            http_trace=Pacer().as_trace(),
        )
        self._listener = listener
        self.online = False
        self.tree = app_commands.CommandTree(self)
        commands.register(self.tree)

    async def setup_hook(self) -> None:
        await self.tree.sync()

    async def on_disconnect(self) -> None:
        self.online = False

    async def on_resumed(self) -> None:
        self.online = True

    async def on_ready(self) -> None:
        self.online = True
        await self._listener.connected(PLATFORM, [str(guild.id) for guild in self.guilds])

    async def on_guild_join(self, guild: discord.Guild) -> None:
        await self._listener.joined(PLATFORM, str(guild.id))

    async def on_guild_available(self, guild: discord.Guild) -> None:
        # discord.py tells a return from a join by one optional field, and the product need not tell them apart.
        if self.is_ready():
            await self.on_guild_join(guild)

    async def on_guild_remove(self, guild: discord.Guild) -> None:
        """Not called for an outage, which is `on_guild_unavailable`."""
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

    async def _react(self, event: discord.RawReactionActionEvent, added: bool) -> None:
        if event.user_id != self._own_id:
            member, emoji = str(event.user_id), emoji_symbol(event.emoji)
            on_own_post = event.message_author_id == self._own_id
            now = datetime.now(UTC)
            reaction = Reaction(_place(event), str(event.message_id), member, emoji, added, now, on_own_post)
            await self._listener.react(reaction)


def _place(event: ReactionEvent) -> Place:
    return Place(PLATFORM, str(event.guild_id or ""), str(event.channel_id))
