"""Keeps an adapter connected, on any platform."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any, NoReturn

import aiohttp

from core.domain.backoff import back_off
from core.domain.chat import ChatError, Listener, NotSent, OutcomeUnknown
from models.errors import UserError

log = logging.getLogger(__name__)

NETWORK_ERRORS = (aiohttp.ClientError, OSError)
FIRST_DELAY = 1.0
LONGEST_DELAY = 120.0  # Discord resets the token of a bot that logs in 1,000 times in a day
GRACE = 3.0


def network_failure(service: str, error: Exception) -> ChatError:
    """Names only the error's kind, since its text may hold an address with a token in it."""
    kind = type(error).__name__
    if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.ClientHttpProxyError):
        return NotSent(f"{service} could not be reached ({kind}). Check this machine's network.")
    return OutcomeUnknown(f"{service}'s reply never came ({kind}). Check this machine's network.")


class Backoff:
    """Waits longer after each failure to connect."""

    def __init__(self) -> None:
        self._failures = 0

    async def wait(self, error: ChatError) -> None:
        self._failures += 1
        delay = back_off(self._failures, FIRST_DELAY, LONGEST_DELAY)
        if isinstance(error, NotSent) and error.retry_after:
            delay = max(delay, error.retry_after)
        log.warning("%s Trying again in %.0f s.", error, delay)
        await asyncio.sleep(delay)


class Lifetime:
    """Tracks the work that an adapter has in hand, and ends its run when the token dies."""

    def __init__(self, platform: str, listener: Listener) -> None:
        self._platform = platform
        self._listener = listener
        self._tasks: set[asyncio.Task[None]] = set()
        self._revoked = asyncio.Event()
        self._cause = ""

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        self.adopt(asyncio.create_task(work))

    def adopt(self, task: asyncio.Task[None] | None) -> None:
        """Gives a task a moment to finish when the run ends."""
        if task:
            self._tasks.add(task)
            task.add_done_callback(self._finished)

    def revoke(self, cause: str) -> None:
        self._cause = self._cause or cause
        self._revoked.set()

    async def run(self, connection: Coroutine[Any, Any, None]) -> NoReturn:
        """Keeps `connection` going until this is cancelled, it fails, or `revoke` is called."""
        serving = asyncio.create_task(connection)
        revoked = asyncio.create_task(self._revoked.wait())
        try:
            await asyncio.wait([serving, revoked], return_when=asyncio.FIRST_COMPLETED)
            if not self._revoked.is_set():
                serving.result()
        finally:
            try:
                if self._tasks:
                    await asyncio.wait(self._tasks, timeout=GRACE)
            finally:
                unfinished = [serving, revoked, *self._tasks]
                for task in unfinished:
                    task.cancel()
                await asyncio.gather(*unfinished, return_exceptions=True)
        await self._listener.removed(self._platform, None)
        raise UserError(self._cause)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("Handling an event from %s failed.", self._platform, exc_info=error)
