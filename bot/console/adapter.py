"""Reads commands and votes from standard input, and prints what a channel would show."""

import asyncio
import re
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import timedelta
from itertools import count
from pathlib import Path
from typing import TextIO

from rich.console import Console
from tzlocal import get_localzone_name

from bot.console.rendering import render
from bot.console.samples import stock_with_samples
from core.digest.compose import publish
from core.domain.chat import (
    Attachment,
    Command,
    Member,
    Message,
    Place,
    Reaction,
    ReactionsNow,
    Request,
    StoryCard,
    say,
)
from core.domain.desk import Desk
from core.domain.emoji import SENTIMENT_MEANINGS, VOTE_MEANINGS, first_emoji, plain_emoji
from core.domain.english import quoted
from core.domain.schedule import Schedule, find_time_zone
from core.newsroom import Newsroom
from core.store import desks, digests, message_json, sources
from models.errors import UserError

PLACE = Place("console", "local", "console")
OPERATOR = "you"

_VOTE = re.compile(r"([+−-]) ?(\d{1,3})")
_VOTES = re.compile(rf"(?:{_VOTE.pattern}[ ,]*)+")
_REACTION = re.compile(r"(\d{1,3}) +(\S+)")
_HINT = say(
    "Vote with +3 or -3, then see what changed with ", Command("newsdesk preview"), ". ",
    Command("newsdesk add hn"), " brings real news, ", Command("newsdesk help"), " lists the rest, Ctrl-D ends.",
)  # fmt: skip


class ConsoleChat:
    platform = PLACE.platform
    online = True
    repeat_window = timedelta(days=1)  # Printing a story again after a crash disturbs nobody.
    post_interval = timedelta(0)

    def __init__(self, newsroom: Newsroom, typed: TextIO | None = None) -> None:
        self._newsroom = newsroom
        self._services = newsroom.services
        self._typed = typed or sys.stdin
        self._screen = Console(soft_wrap=True)

    async def run(self) -> None:
        desk = await self._open_desk()
        await self._newsroom.connected(self.platform, [PLACE.workspace])
        await self._first_digest(desk)
        self._print(_HINT)
        self._prompt()
        async for line in self._lines():
            if line.lstrip("/").lower() in ("quit", "exit"):
                break
            if line:
                await self._obey(line)
                await self._newsroom.courier.finish()
            self._prompt()

    async def member(self, request: Request) -> Member:
        return Member(is_admin=True)

    async def check_channel(self, place: Place) -> None:
        return

    async def post(self, place: Place, content: Message | StoryCard, key: str, thread: str | None = None) -> str:
        self._print(content)
        return key

    async def add_reaction(self, place: Place, message_id: str, emoji: str, thread: str | None = None) -> None:
        return

    async def read_reactions(self, place: Place, message_id: str, thread: str | None = None) -> ReactionsNow | None:
        return None  # A terminal keeps no reactions; the stored ones stand.

    async def tell(self, place: Place, member: str, message: Message) -> None:
        self._print(message)

    async def _open_desk(self) -> Desk:
        db, now, zone = self._services.db, self._services.now(), self._services.time_zone
        if zone == "UTC":
            with suppress(UserError, LookupError, ValueError):
                zone = find_time_zone(get_localzone_name() or zone)
        desk = await db.write(desks.create, PLACE, OPERATOR, Schedule(time_zone=zone), now)
        if not await db.read(sources.followed, desk.id):
            # Samples are no daily news, so no digest of them is owed or missed.
            desk = await db.write(desks.update, desk.id, owed_since=now)
            await db.write(stock_with_samples, desk.id, now)
            self._print(
                say("No Slack or Discord token is set, so this is a console desk, with invented sample stories.")
            )
        return desk

    async def _first_digest(self, desk: Desk) -> None:
        """Today's if it is due, else an extra edition, else the last one again, as a channel would show it."""
        db, before = self._services.db, await self._services.db.read(digests.latest_id, desk.id)
        for _ in range(2):  # The first round fetches; only then is a due digest composed.
            await self._newsroom.tick()
            await self._newsroom.finish()
        if await db.read(digests.latest_id, desk.id) == before:
            await self._services.compute(
                publish, self._services.archive, desk.id, self._services.now(), scheduled=False
            )
            await self._newsroom.courier.deliver(desk.id)
        if await db.read(digests.latest_id, desk.id) == before:
            self._print(say("There is nothing new since the last digest."))
            for row in await db.read(digests.latest_messages, desk.id):
                self._print(message_json.from_json(row.content))

    async def _obey(self, line: str) -> None:
        if _VOTES.fullmatch(line):
            for sign, position in _VOTE.findall(line):
                await self._react(int(position), "like" if sign == "+" else "dislike")
        elif match := _REACTION.fullmatch(line):
            await self._react(int(match[1]), match[2])
        else:
            command, _, text = line.removeprefix("/").partition(" ")
            if command.lower() not in {spec.name.split()[0] for spec in self._newsroom.commands}:
                command, text = "newsdesk", line.removeprefix("/")
            self._print((await self._newsroom.handle(Request(PLACE, OPERATOR, command.lower(), text))).message)

    async def _react(self, position: int, given: str) -> None:
        """`given` is an emoji or a meaning. It replaces an earlier one of its kind; `none` takes them all back."""
        db, now = self._services.db, self._services.now
        desk = await db.read(desks.find, PLACE)
        assert desk is not None
        meanings = desk.preferences.meanings
        row = next((row for row in await db.read(digests.latest_messages, desk.id) if row.position == position), None)
        meaning = meanings.get(plain_emoji(given), given.lower())
        if row is None or meaning not in (*meanings.values(), "none"):
            fault = f"{quoted(given, 20)} means nothing here" if row else f"The last digest has no story {position}"
            self._print(say(f"{fault}. Vote like +1 or -1; 1 none undoes it."))
            return
        kind = next((kind for kind in (VOTE_MEANINGS, SENTIMENT_MEANINGS) if meaning in kind), meanings.values())
        chosen = first_emoji([meaning], meanings)
        for emoji in first_emoji(set(kind), meanings):
            await self._newsroom.react(Reaction(PLACE, row.message_id, OPERATOR, emoji, emoji in chosen, now()))
        self._print(say(f"{''.join(chosen) or 'Taken back:'} {row.content['headline']}"))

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

    def _print(self, content: Message | StoryCard) -> None:
        self._screen.print(render(content))
        for file in content.files if isinstance(content, Message) else ():
            self._screen.print(render(say(_save(file))))


def _save(file: Attachment) -> str:
    """Into the working folder, never over another file."""
    name = Path(file.name)
    path = next(p for n in count(1) if not (p := name.with_stem(f"{name.stem}-{n}") if n > 1 else name).exists())
    try:
        path.write_bytes(file.content)
    except OSError as error:
        return f"{path} could not be saved ({error.strerror}). Run Newsdesk in a folder that you can write to."
    return f"Saved {path.resolve()}"
