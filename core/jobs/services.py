"""What every part of the running product works with."""

import asyncio
import hashlib
import hmac
from collections.abc import Callable, Collection
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import ParamSpec, TypeVar

from core.digest.pool import Archive
from core.domain.chat import Chat, Place
from core.inference.serving import Models
from core.sources.web import Web
from core.store.database import Database

P = ParamSpec("P")
T = TypeVar("T")


def utc_now() -> datetime:
    return datetime.now(UTC)


def voter_hash(key: bytes, place: Place, member: str) -> str:
    """Differs between workspaces, so that a member cannot be followed from one to another."""
    name = f"{place.platform} {place.workspace} {member}"
    return hmac.new(key, name.encode(), hashlib.sha256).hexdigest()[:32]


@dataclass(frozen=True)
class Services:
    db: Database
    web: Web  # This one reaches the allowed hosts, so `access` decides who gets it.
    public_web: Web = field(kw_only=True)
    models: Models
    voter_key: bytes = field(repr=False)
    editors: Collection[str] = ()  # the members whom the operator named
    time_zone: str = "UTC"  # for a new desk, where the platform does not tell the caller's
    now: Callable[[], datetime] = utc_now
    chats: dict[str, Chat] = field(default_factory=dict)  # by platform
    # Background jobs get a copy of these services with a lane of their own, so no command waits behind them.
    lane: Executor = field(default_factory=lambda: ThreadPoolExecutor(2, "commands"))
    slow_lane: Executor = field(default_factory=lambda: ThreadPoolExecutor(2, "desks"))

    @property
    def archive(self) -> Archive:
        return Archive(self.db, self.models)

    async def compute(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.get_running_loop().run_in_executor(self.lane, partial(work, *args, **kwargs))

    async def study(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """For a command that reads a whole desk, which those that need a few milliseconds should not wait behind."""
        return await asyncio.get_running_loop().run_in_executor(self.slow_lane, partial(work, *args, **kwargs))

    def voter(self, place: Place, member: str) -> str:
        return voter_hash(self.voter_key, place, member)
