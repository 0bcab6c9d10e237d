"""Holds what every part of the running product works with.

Blocking work leaves the event loop in one of two ways: a transaction through `db`, and anything else through a lane.
"""

import hashlib
import hmac
from collections.abc import Callable, Collection, Mapping
from copy import copy
from datetime import UTC, datetime
from typing import ParamSpec, TypeVar

from core.digest.pool import Pool, Pools
from core.digest.watchlist import Coverage
from core.domain.chat import Chat, Place
from core.domain.desk import Desk
from core.inference.serving import Models
from core.jobs.reading import StoryReader
from core.jobs.tasks import Lane
from core.ranking.scores import Taste
from core.sources.http.web import Web
from core.store.database import Database

P = ParamSpec("P")
T = TypeVar("T")

COMMAND_THREADS = 2  # About half of their work needs the interpreter, so more would only take memory.


def utc_now() -> datetime:
    return datetime.now(UTC)


def voter_hash(key: bytes, place: Place, member: str) -> str:
    """The hash differs between workspaces, so that a member cannot be followed from one to another."""
    name = f"{place.platform} {place.workspace} {member}"
    return hmac.new(key, name.encode(), hashlib.sha256).hexdigest()[:32]


class Services:
    def __init__(
        self,
        db: Database,
        web: Web,
        models: Models,
        voter_key: bytes,
        editors: Collection[str] = (),
        time_zone: str = "UTC",
        now: Callable[[], datetime] = utc_now,
        *,
        public_web: Web,
        fetch_pages: bool,
    ) -> None:
        self.db = db
        self.web = web  # This one reaches the allowed hosts, so `access` decides who gets it.
        self.public_web = public_web
        self.fetch_pages = fetch_pages
        self.models = models
        self.editors = editors  # The operator named these members.
        self.time_zone = time_zone  # A new desk gets it where the platform does not tell the caller's.
        self.now = now
        self.reader = StoryReader(db, models, self._drop_pools)
        self.pools = Pools(db, models)
        # Digests and bulk reading have a lane of their own, so that no command waits behind them.
        self.foreground = Lane(COMMAND_THREADS, "commands")
        self.background = Lane(1, "background")
        self._voter_key = voter_key
        self._chats: dict[str, Chat] = {}

    @property
    def chats(self) -> Mapping[str, Chat]:
        """Gives each platform's adapter, by the platform's name."""
        return self._chats

    def attach(self, chat: Chat) -> None:
        """Adds a platform. Its adapter is built around the running product, and so cannot come with the rest."""
        self._chats[chat.platform] = chat

    def without_allowed_hosts(self) -> "Services":
        """Returns the same services for a stranger's desk, which reaches only the public web."""
        restricted = copy(self)
        restricted.web = self.public_web
        return restricted

    async def compute(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs blocking work that a member is waiting for."""
        return await self.foreground.run(work, *args, **kwargs)

    async def from_pool(self, desk: Desk, now: datetime, answer: Callable[[Pool], T]) -> T:
        """Answers in the same turn that loads the pool, so that no waiting command holds its megabytes."""
        await self.reader.prepare_answer(desk, now, self.foreground)
        return await self.compute(lambda: answer(self.pools.pool(desk, now)))

    async def from_taste(self, desk: Desk, now: datetime, answer: Callable[[Taste], T]) -> T:
        await self.reader.read_remembered(desk, self.foreground)
        return await self.compute(lambda: answer(self.pools.taste(desk, now)))

    async def coverage(self, desk: Desk, since: datetime, now: datetime) -> list[Coverage]:
        await self.reader.catch_up(desk, now, self.foreground)
        return await self.compute(self.pools.coverage, desk, since, now)

    def voter(self, place: Place, member: str) -> str:
        return voter_hash(self._voter_key, place, member)

    def close(self) -> None:
        self.foreground.close()
        self.background.close()

    def _drop_pools(self) -> None:
        """The events that they keep hold their stories' chances."""
        self.pools = Pools(self.db, self.models)
