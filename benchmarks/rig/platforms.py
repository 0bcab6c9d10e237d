"""What a benchmark does and sees on a platform, and the Slack simulator in those terms."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from benchmarks.rig.clock import Clock
from bot.slack.emoji_names import to_name, to_unicode
from core.domain.chat import Place
from tests.support.slack_server import Exchange, SlackServer
from tests.support.slack_workspace import BOT, TEAM, Channel


@dataclass(frozen=True)
class Seen:
    """A message of the bot's in a desk's channel."""

    channel: str
    id: str
    subject: str  # a story's link, or a header's first line
    is_story: bool
    at: float  # time.monotonic()


class Platform(Protocol):
    name: str
    sockets: list

    def open_channel(self) -> Place: ...

    async def type_command(self, place: Place, line: str, member: int) -> Exchange:
        """Every member is an admin. Does not wait for the answer."""

    def seen(self) -> Sequence[Seen]: ...

    async def toggle(self, message: Seen, member: int, emoji: str) -> None:
        """Adds the reaction, or takes it back. The event is lost if the bot is not connected."""

    def votes(self) -> set[tuple[str, str, str]]:
        """(message id, member, emoji) as they stand."""

    async def close_sockets(self) -> None: ...


class Slack(SlackServer):
    name = "slack"

    def __init__(self, clock: Clock, speed: float) -> None:
        super().__init__(speed)
        self.time = clock.time

    def open_channel(self) -> Place:
        channel = f"C{len(self.channels)}"
        self.channels[channel] = Channel()
        self._admit(1)
        return Place(self.name, TEAM, channel)

    async def type_command(self, place: Place, line: str, member: int) -> Exchange:
        self._admit(member)
        return await self.send_command(f"/{line}", f"U{member}", place.channel)

    def seen(self) -> list[Seen]:
        found = []
        for post in self.posts.values():
            if post.channel.startswith("C"):
                link = re.match(r"\d+\. \*<([^|]+)\|", text := post.text)
                found.append(Seen(post.channel, post.ts, link[1] if link else text.split("\n")[0], bool(link), post.at))
        return found

    async def toggle(self, message: Seen, member: int, emoji: str) -> None:
        post, name, user = self.posts[message.channel, message.id], to_name(emoji), f"U{member}"
        with suppress(ConnectionError):
            await self.react(post, name, user, added=user not in post.reactions.get(name, ()))

    def votes(self) -> set[tuple[str, str, str]]:
        return {
            (post.ts, user, to_unicode(name))
            for post in self.posts.values()
            for name, users in post.reactions.items()
            for user in users
            if user != BOT
        }

    def _admit(self, member: int) -> None:
        self.users[f"U{member}"] = {"name": f"member{member}", "is_admin": True, "tz": "UTC"}
