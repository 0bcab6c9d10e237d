"""What a benchmark does and sees on a platform, and the Slack simulator in those terms."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from benchmarks.rig.clock import Clock
from bot.slack.emoji_names import to_name, to_unicode
from core.domain.chat import Place
from core.domain.emoji import NUMBERS
from tests.support.slack_server import Exchange, SlackServer
from tests.support.slack_workspace import BOT, TEAM, Channel, shown

CARD = re.compile(r"^(?:\d+\.|🚨|\S*[\u20e3🔟]) \*<([^|]+)\|", re.MULTILINE)
ANNOUNCEMENT = re.compile(r"\*.*\* follows\.")
FOLLOWED = "New on "


@dataclass(frozen=True)
class Seen:
    """A message of the bot's, in a desk's channel or to a member."""

    channel: str
    id: str
    title: str  # its first line; empty for a story's own message
    links: Sequence[str]  # of the stories that it shows as cards
    at: float = field(default_factory=time.monotonic)

    @property
    def votes(self) -> Sequence[str]:
        """Lists the emoji that are votes on it."""
        return NUMBERS[: len(self.links)] if self.title else "👍👎"


class Platform(Protocol):
    name: str
    sockets: list
    seen: list[Seen]  # in channels
    direct: list[Seen]  # to followers, each with its date for a title

    def open_channel(self) -> Place: ...

    async def type_command(self, place: Place, line: str, member: int) -> Exchange:
        """Every member is an admin. Does not wait for the answer."""

    async def toggle(self, message: Seen, member: int, emoji: str) -> None:
        """Adds the reaction, or takes it back. The event is lost if the bot is not connected."""

    def votes(self) -> set[tuple[str, str, str]]:
        """(message id, member, emoji) as they stand."""

    async def close_sockets(self) -> None: ...


class Slack(SlackServer):
    name = "slack"

    def __init__(self, clock: Clock, speed: float) -> None:
        super().__init__(speed)
        self.clock, self.time = clock, clock.time
        self.seen, self.direct = list[Seen](), list[Seen]()
        self.announcements = set[str]()  # that nothing has been written into

    def open_channel(self) -> Place:
        channel = f"C{len(self.channels)}"
        self.channels[channel] = Channel()
        self._admit(1)
        return Place(self.name, TEAM, channel)

    async def type_command(self, place: Place, line: str, member: int) -> Exchange:
        self._admit(member)
        return await self.send_command(f"/{line}", f"U{member}", place.channel)

    def chat_postMessage(self, channel: str, **body: Any) -> dict[str, str]:
        posted = super().chat_postMessage(channel, **body)
        text = shown(body)
        if ANNOUNCEMENT.fullmatch(text):
            self.announcements.add(posted["ts"])
        elif channel.startswith("C"):
            self._see(channel, posted["ts"], text)
        elif FOLLOWED in text:
            self.direct.append(Seen(channel, posted["ts"], str(self.clock.now().date()), []))
        return posted

    def chat_update(self, channel: str, ts: str, **body: Any) -> dict[str, str]:
        updated = super().chat_update(channel, ts, **body)
        if ts in self.announcements:
            self.announcements.remove(ts)
            self._see(channel, ts, shown(body))
        return updated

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

    def _see(self, channel: str, ts: str, text: str) -> None:
        title = "" if CARD.match(text) else text.split("\n")[0]
        self.seen.append(Seen(channel, ts, title, CARD.findall(text)))

    def _admit(self, member: int) -> None:
        self.users[f"U{member}"] = {"name": f"member{member}", "is_admin": True, "tz": "UTC"}
