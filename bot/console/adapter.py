"""Reads commands and votes from standard input, and prints what a channel would show."""

import asyncio
import re
import sys
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Protocol, TextIO

from rich.console import Console
from tzlocal import get_localzone_name

from bot.console.rendering import render
from bot.settings import Settings
from core.domain.chat import (
    Attachment,
    Command,
    Content,
    Header,
    Listener,
    Member,
    Message,
    Place,
    PostedDigest,
    Reaction,
    ReactionsNow,
    Request,
    Standing,
    StoryCard,
    UnconfirmedPost,
    say,
)
from core.domain.emoji import SENTIMENT_MEANINGS, VOTE_MEANINGS, first_emoji, number_emoji, plain_emoji
from core.domain.english import quoted
from core.domain.schedule import find_time_zone
from models.errors import UserError

PLACE = Place("console", "local", "console")
OPERATOR = "you"

_VOTE = re.compile(r"([+−-]) ?(\d{1,3})")
_VOTES = re.compile(rf"(?:{_VOTE.pattern}[ ,]*)+")
_REACTION = re.compile(r"(\d{1,3}) +(\S+)")
_HOW_TO_VOTE = "Vote like +1 or -1; 1 none undoes it."
_SAMPLES = say("No Slack or Discord token is set, so this is a console desk, with invented sample stories.")
_HINT = say(
    "Vote with +3 or -3, then see what changed with ", Command("newsdesk preview"), ". ",
    Command("newsdesk add hn"), " brings real news, ", Command("newsdesk help"), " lists the rest, Ctrl-D ends.",
)  # fmt: skip


class ConsoleListener(Listener, Protocol):
    """What a terminal needs beyond a chat platform, since it keeps no messages and waits for each answer."""

    async def open_sample_desk(self, place: Place, editor: str, time_zone: str | None) -> bool:
        """Starts a desk if there is none, and returns whether it shows sample stories."""

    async def latest_digest(self, place: Place) -> PostedDigest: ...

    async def tick(self) -> None:
        """Starts whatever is due."""

    async def finish(self) -> None:
        """Waits for the work that has been started."""

    async def finish_posting(self) -> None:
        """Waits only for the messages that are on their way."""


class ConsoleChat:
    platform = PLACE.platform
    online = True
    repeat_window = timedelta(days=1)  # Printing a story again after a crash disturbs nobody.
    message_room = 10_000
    post_interval = timedelta(0)

    def __init__(
        self, settings: Settings, listener: ConsoleListener, now: Callable[[], datetime], typed: TextIO | None = None
    ) -> None:
        self._time_zone = _local_time_zone() if settings.time_zone == "UTC" else settings.time_zone
        self._listener = listener
        self._now = now
        self._typed = typed or sys.stdin
        self._screen = Console(soft_wrap=True)
        self._has_posted = False

    async def run(self) -> None:
        if await self._listener.open_sample_desk(PLACE, OPERATOR, self._time_zone):
            self._print(_SAMPLES)
        await self._listener.connected(self.platform, [PLACE.workspace])
        await self._show_a_digest()
        self._print(_HINT)
        self._prompt()
        async for line in self._lines():
            if line.lstrip("/").lower() in ("quit", "exit"):
                break
            if line:
                await self._handle(line)
                await self._listener.finish_posting()
            self._prompt()

    async def standing(self, place: Place) -> Standing:
        return Standing.OPERATOR

    async def member(self, request: Request) -> Member:
        return Member(is_admin=True)

    async def check_channel(self, place: Place) -> None:
        return

    async def post(
        self, place: Place, content: Content, key: str, thread: str | None = None, silent: bool = False
    ) -> str:
        self._print(content)
        self._has_posted = True
        return key

    async def add_reaction(self, place: Place, message_id: str, emoji: str, thread: str | None = None) -> None:
        return

    async def read_reactions(self, place: Place, message_id: str, thread: str | None = None) -> ReactionsNow | None:
        return None  # A terminal keeps no reactions; the stored ones stand.

    async def identify_post(
        self, place: Place, message_id: str, candidates: Sequence[UnconfirmedPost]
    ) -> UnconfirmedPost | None:
        return None

    async def find_post(self, post: UnconfirmedPost) -> str | None:
        return None

    async def can_see(self, place: Place, member: str) -> bool:
        return True

    async def tell(self, place: Place, member: str, message: Message) -> None:
        self._print(message)

    async def _show_a_digest(self) -> None:
        """Shows today's digest if it is due, else an extra edition, else the last one again."""
        for _ in range(2):  # The first round fetches; only then is a due digest composed.
            await self._listener.tick()
            await self._listener.finish()
        if self._has_posted:
            return
        reply = await self._listener.handle(Request(PLACE, OPERATOR, "newsdesk", "now"))
        await self._listener.finish()
        if not self._has_posted:
            self._print(reply.message)
            for content in (await self._listener.latest_digest(PLACE)).messages.values():
                self._print(content)

    async def _handle(self, line: str) -> None:
        if _VOTES.fullmatch(line):
            for sign, position in _VOTE.findall(line):
                await self._react(int(position), "like" if sign == "+" else "dislike")
        elif match := _REACTION.fullmatch(line):
            await self._react(int(match[1]), match[2])
        else:
            command, _, text = line.removeprefix("/").partition(" ")
            if command.lower() not in {spec.name.split()[0] for spec in self._listener.commands}:
                command, text = "newsdesk", line.removeprefix("/")
            reply = await self._listener.handle(Request(PLACE, OPERATOR, command.lower(), text))
            self._print(reply.message)

    async def _react(self, position: int, given: str) -> None:
        """Reacts with an emoji or a meaning, in place of an earlier one of its kind. `none` takes them all back."""
        digest = await self._listener.latest_digest(PLACE)
        meanings = digest.meanings
        cards: dict[int, tuple[str, StoryCard]] = {}
        for message_id, content in digest.messages.items():
            if isinstance(content, StoryCard):
                cards[content.position] = (message_id, content)
            elif isinstance(content, Header) and content.compact:
                cards |= {story.position: (message_id, story) for story in content.stories}
        meaning = meanings.get(plain_emoji(given), given.lower())
        if position not in cards:
            self._print(say(f"The last digest has no story {position}. {_HOW_TO_VOTE}"))
            return
        if meaning not in (*meanings.values(), "none"):
            self._print(say(f"{quoted(given, 20)} means nothing here. {_HOW_TO_VOTE}"))
            return
        message_id, card = cards[position]
        if isinstance(digest.messages[message_id], Header):
            if meaning not in ("like", "none"):
                self._print(say(f"A compact digest takes only likes: +{position}, and {position} none to undo it."))
                return
            meanings = {number_emoji(position): "like"}
        kind = next((kind for kind in (VOTE_MEANINGS, SENTIMENT_MEANINGS) if meaning in kind), meanings.values())
        chosen = first_emoji([meaning], meanings)
        for emoji in first_emoji(set(kind), meanings):
            await self._listener.react(Reaction(PLACE, message_id, OPERATOR, emoji, emoji in chosen, self._now()))
        self._print(say(f"{''.join(chosen) or 'Taken back:'} {card.headline}"))

    async def _lines(self) -> AsyncIterator[str]:
        loop, lines = asyncio.get_running_loop(), asyncio.Queue[str | None]()

        def read() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                try:
                    for line in self._typed:
                        loop.call_soon_threadsafe(lines.put_nowait, line)
                finally:
                    loop.call_soon_threadsafe(lines.put_nowait, None)

        # A daemon, since a thread that waits for a line cannot be cancelled and would keep the process alive.
        threading.Thread(target=read, daemon=True).start()
        while (line := await lines.get()) is not None:
            yield line.strip("\ufeff").strip()

    def _prompt(self) -> None:
        self._screen.print("\n> " if self._typed.isatty() else "\n", end="")

    def _print(self, content: Content) -> None:
        self._screen.print(render(content))
        for file in content.files if isinstance(content, Message) else ():
            self._screen.print(render(say(_save(file))))


def _local_time_zone() -> str | None:
    try:
        return find_time_zone(get_localzone_name() or "UTC")
    except (UserError, LookupError, ValueError):
        return None


def _save(file: Attachment) -> str:
    """Saves a file in the working folder, never over another, and returns what to tell the user."""
    path = name = Path(file.name)
    numbers = count(2)
    while path.exists():
        path = name.with_stem(f"{name.stem}-{next(numbers)}")
    try:
        path.write_bytes(file.content)
    except OSError as error:
        return f"{path} could not be saved ({error.strerror}). Run Newsdesk in a folder that you can write to."
    return f"Saved {path.resolve()}"
