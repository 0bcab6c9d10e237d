"""Serves any number of Discord servers."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any, TypeVar

import discord

from bot.connection import LONGEST_DELAY, Backoff, Lifetime
from bot.discord import failures, text
from bot.discord.commands import MOST_MESSAGES, Commands, regrouped, uploads
from bot.discord.gateway import PLATFORM, Gateway
from bot.discord.permissions import FOR_A_DESK, lacking
from bot.discord.servers import Servers
from bot.markup import CUT_NOTICE
from bot.settings import Settings
from core.domain.chat import (
    ChatError,
    Content,
    Listener,
    Member,
    Message,
    NotSent,
    Place,
    ReactionsNow,
    Refused,
    Request,
    Standing,
    UnconfirmedPost,
)
from core.domain.delivery import LEASE
from models.errors import UserError

T = TypeVar("T")

REACTORS_A_PAGE = 100
MOST_PAGES = 30
MOST_MESSAGES_SEARCHED = 300
CLOCK_ERROR = timedelta(seconds=30)  # This machine's clock and Discord's may differ by so much.


class DiscordChat:
    platform = PLATFORM
    post_interval = timedelta(0)
    message_room = text.CONTENT_LIMIT - len(CUT_NOTICE)
    repeat_window = timedelta(minutes=2)  # Discord says that a nonce is remembered for "a few minutes"

    def __init__(self, settings: Settings, listener: Listener) -> None:
        self._token = settings.discord_token
        self._listener = listener
        self._lifetime = Lifetime(self.platform, listener)
        self._commands = Commands(listener, self._lifetime)
        self._servers = Servers(settings.servers)
        self.client = Gateway(listener, self._commands)

    @property
    def online(self) -> bool:
        return self.client.online

    async def run(self) -> None:
        if not self._token:
            raise UserError(failures.NO_TOKEN)
        await self._lifetime.run(self._stay_connected(self._token.get_secret_value()))

    async def standing(self, place: Place) -> Standing:
        if not self.client.application:
            raise NotSent("The bot is not connected to Discord.")
        with self._translating_errors():
            return await self._servers.standing(self.client, place.workspace)

    async def member(self, request: Request) -> Member:
        return Member(self._commands.is_manager(request))

    async def check_channel(self, place: Place) -> None:
        if not place.workspace:
            raise Refused("A desk cannot live in a direct message. Use a channel in a server.")
        with self._calling(place):
            guild = self._guild(place)
            channel = guild.get_channel_or_thread(int(place.channel)) or await guild.fetch_channel(int(place.channel))
            held, wanted = channel.permissions_for(guild.me), dict(FOR_A_DESK)
            if isinstance(channel, discord.Thread):
                del wanted["send_messages"]
                wanted["send_messages_in_threads"] = "Send Messages in Threads"
        if missing := lacking(held, wanted):
            raise Refused(f"The bot lacks {missing} here. Allow that under Edit Channel, Permissions.")

    async def post(
        self, place: Place, content: Content, key: str, thread: str | None = None, silent: bool = False
    ) -> str:
        content = regrouped(content, self._listener.commands)

        async def send(channel: str) -> str:
            body: dict[str, Any] = {"content": text.content(content), "embeds": text.embeds(content), "silent": silent}
            body["suppress_embeds"] = not body["embeds"]  # It would hide the bot's own as well as previews.
            if isinstance(content, Message):
                body["files"] = uploads(content.files)
            # Cancelled while it waits out a global rate limit, discord.py would hold every later request for ever.
            message = await asyncio.shield(self._channel(place, channel).send(nonce=key, **body))
            return str(message.id)

        with self._calling(place):
            if thread and await self._open_thread(place, thread):
                with suppress(discord.Forbidden):  # A story in the channel is better than no story.
                    return await send(thread)
            return await send(place.channel)

    async def add_reaction(self, place: Place, message_id: str, emoji: str, thread: str | None = None) -> None:
        async def add(message: discord.PartialMessage) -> None:
            await message.add_reaction(text.emoji_for_api(emoji))

        with self._calling(place):
            await self._on_message(place, message_id, thread, add)

    async def read_reactions(self, place: Place, message_id: str, thread: str | None = None) -> ReactionsNow | None:
        with self._calling(place):
            try:
                return await self._on_message(place, message_id, thread, self._reactions_on)
            except discord.NotFound as error:
                if error.code == failures.UNKNOWN_MESSAGE:
                    return None
                raise

    async def identify_post(
        self, place: Place, message_id: str, candidates: Sequence[UnconfirmedPost]
    ) -> UnconfirmedPost | None:
        with self._calling(place):
            message = await self._channel(place, place.channel).fetch_message(int(message_id))
        return next((post for post in candidates if self._shows(message, post)), None)

    async def find_post(self, post: UnconfirmedPost) -> str | None:
        with self._calling(post.place):
            if post.thread:
                with suppress(discord.NotFound):  # The thread may never have been opened.
                    if message_id := await self._search(post, post.thread):
                        return message_id
            return await self._search(post, post.place.channel)

    async def lacks(self, place: Place, content: Content, sent_at: datetime) -> bool:
        """Goes by the first line, which has the date. A search by time would post twice if this clock were wrong."""
        title = (text.content(content) or "").partition("\n")[0]
        with self._calling(place):
            latest = [each async for each in self._channel(place, place.channel).history(limit=MOST_MESSAGES_SEARCHED)]
        covered = len(latest) < MOST_MESSAGES_SEARCHED or latest[-1].created_at < sent_at - CLOCK_ERROR
        return covered and not any(each.author == self.client.user and title in each.content for each in latest)

    async def can_see(self, place: Place, member: str) -> bool:
        """Asks about just this member, which takes no privileged intent."""
        with self._calling(place), suppress(discord.NotFound):
            guild = self._guild(place)
            channel = guild.get_channel_or_thread(int(place.channel)) or await guild.fetch_channel(int(place.channel))
            held = channel.permissions_for(await guild.fetch_member(int(member)))
            if isinstance(channel, discord.Thread) and channel.is_private() and not held.manage_threads:
                await channel.fetch_member(int(member))
            return held.view_channel
        return False

    async def tell(self, place: Place, member: str, message: Message) -> None:
        with self._calling():
            channel = await self.client.create_dm(discord.Object(int(member)))
            first, *rest = text.messages(regrouped(message, self._listener.commands).lines, MOST_MESSAGES)
            await channel.send(first, files=uploads(message.files), suppress_embeds=True)
            for page in rest:
                await channel.send(page, suppress_embeds=True, silent=True)

    async def _stay_connected(self, token: str) -> None:
        """Makes the first connection, and another whenever discord.py gives up on mending one."""
        backoff = Backoff()
        while True:
            started = time.monotonic()
            fault: ChatError = NotSent("The connection to Discord ended.")
            try:
                async with self.client:
                    await self.client.start(token)
            except failures.ERRORS as error:
                fault = failures.failure(error)
                if failures.is_dead_token(error):
                    return self._lifetime.revoke(str(fault))
                if isinstance(fault, Refused):
                    raise UserError(f"The bot could not start on Discord: {error}. Run `newsdesk doctor`.") from None
            self.client = Gateway(self._listener, self._commands)  # A closed client cannot start again.
            if time.monotonic() - started > LONGEST_DELAY:
                backoff = Backoff()
            await backoff.wait(fault)

    @contextmanager
    def _calling(self, place: Place | None = None) -> Iterator[None]:
        if not self.client.usable:
            raise NotSent("The bot is not connected to Discord.")
        if place and self._guild(place).unavailable:
            raise NotSent("This Discord server is having an outage.")
        with self._translating_errors():
            yield

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except failures.ERRORS as error:
            if failures.is_dead_token(error):
                self._lifetime.revoke(failures.DEAD_TOKEN)
            raise failures.failure(error) from None

    def _guild(self, place: Place) -> discord.Guild:
        if guild := self.client.get_guild(int(place.workspace or 0)):
            return guild
        raise Refused(failures.NOT_IN_SERVER, "workspace")

    def _channel(self, place: Place, channel: str) -> discord.PartialMessageable:
        return self.client.get_partial_messageable(int(channel), guild_id=int(place.workspace))

    async def _search(self, post: UnconfirmedPost, channel: str) -> str | None:
        """Looks for a post among the messages from the minutes in which it was being sent."""
        earliest = post.sent_at - CLOCK_ERROR
        latest = post.sent_at + self.repeat_window + LEASE + CLOCK_ERROR
        async for message in self._channel(post.place, channel).history(limit=MOST_MESSAGES_SEARCHED, after=earliest):
            if message.created_at > latest:
                break
            if self._shows(message, post):
                return str(message.id)
        return None

    def _shows(self, message: discord.Message, post: UnconfirmedPost) -> bool:
        """Compares by numbered headline and link, since Discord does not keep a message's nonce."""
        expected = [(embed.title, embed.url) for embed in text.embeds(post.content)]
        titles_and_links = [(embed.title, embed.url) for embed in message.embeds]
        return message.author == self.client.user and bool(expected) and titles_and_links == expected

    async def _open_thread(self, place: Place, header: str) -> bool:
        """Opens the header's thread. Returns False if the header is gone, or this channel allows the bot no thread."""
        if self._guild(place).get_thread(int(header)):  # A thread has the id of the message that it hangs from.
            return True
        try:
            await self._channel(place, place.channel).get_partial_message(int(header)).create_thread(name="Stories")
        except failures.ERRORS as error:
            fault = failures.failure(error)
            if failures.is_dead_token(error) or isinstance(fault, NotSent):
                raise
            if not isinstance(fault, Refused):
                raise NotSent(str(fault)) from None  # Whatever became of the thread, the story was not sent.
            return isinstance(error, discord.HTTPException) and error.code == failures.THREAD_EXISTS
        return True

    async def _on_message(
        self, place: Place, message_id: str, thread: str | None, act: Callable[[discord.PartialMessage], Awaitable[T]]
    ) -> T:
        """Acts on a message in the thread, or else in the channel, where a story goes when it cannot have a thread."""
        if thread:
            with suppress(discord.NotFound):
                return await act(self._channel(place, thread).get_partial_message(int(message_id)))
        return await act(self._channel(place, place.channel).get_partial_message(int(message_id)))

    async def _reactions_on(self, partial: discord.PartialMessage) -> ReactionsNow:
        members: dict[str, frozenset[str]] = {}
        truncated = set()
        for reaction in (await partial.fetch()).reactions:
            emoji = text.emoji_symbol(reaction.emoji)
            address = text.emoji_for_api(emoji) if reaction.is_custom_emoji() else emoji
            others = {
                discord.ReactionType.normal: reaction.normal_count - reaction.me,
                discord.ReactionType.burst: reaction.burst_count,
            }
            for kind in (kind for kind, count in others.items() if count > 0):
                people, complete = await self._reactors(partial, address, kind)
                if people:
                    members[emoji] = members.get(emoji, frozenset()) | people
                if not complete:
                    truncated.add(emoji)
        return ReactionsNow(members, frozenset(truncated))

    async def _reactors(
        self, message: discord.PartialMessage, emoji: str, kind: discord.ReactionType
    ) -> tuple[set[str], bool]:
        # `Reaction.users` stops at the count fetched earlier, and so drops a voter if another has come since.
        people: set[str] = set()
        after = None
        for _ in range(MOST_PAGES):
            page = await self.client.http.get_reaction_users(
                message.channel.id, message.id, emoji, REACTORS_A_PAGE, after, kind.value
            )
            people.update(str(user["id"]) for user in page if not user.get("bot"))
            if len(page) < REACTORS_A_PAGE:
                return people, True
            after = page[-1]["id"]
        return people, False
