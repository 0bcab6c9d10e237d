"""Runs work beside the event loop's own: blocking work in a lane, and coroutines as tasks."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from typing import ParamSpec, TypeVar

from sqlalchemy.exc import OperationalError

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")


@contextmanager
def failure_logged(doing: str) -> Iterator[None]:
    try:
        yield
    except OperationalError as error:  # A full disk has no room for a traceback every few seconds.
        log.error("%s failed, and will be tried again. The database says: %s", doing, error.orig)
    except Exception:
        log.exception("%s failed, and will be tried again.", doing)


class Lane:
    """Runs blocking work on a few threads, in the order that it comes."""

    def __init__(self, threads: int, name: str) -> None:
        self._threads = ThreadPoolExecutor(threads, name)
        self._in_hand = 0
        self._calm = asyncio.Event()
        self._calm.set()

    @property
    def busy(self) -> bool:
        return self._in_hand > 0

    async def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        self._count(1)
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, partial(work, *args, **kwargs))
        finally:
            self._count(-1)

    async def lull(self, seconds: float) -> None:
        """Waits until at most one job is in hand, but no longer than that."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._calm.wait()

    def _count(self, change: int) -> None:
        self._in_hand += change
        if self._in_hand > 1:
            self._calm.clear()
        else:
            self._calm.set()

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)


class Tasks:
    """Starts a coroutine at most once for each key, and stops them together."""

    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._running: dict[Hashable, asyncio.Task[None]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._running and not self._running[key].done()

    def start(self, key: Hashable, work: Callable[[], Awaitable[object]]) -> asyncio.Task[None]:
        if key not in self:
            self._running[key] = task = asyncio.create_task(self._run(key, work))
            task.add_done_callback(lambda _: self._running.get(key) is task and self._running.pop(key))
        return self._running[key]

    def restart(self, key: Hashable, work: Callable[[], Awaitable[object]]) -> None:
        if earlier := self._running.pop(key, None):
            earlier.cancel()
        self.start(key, work)

    async def finish(self, seconds: float | None = None) -> None:
        if self._running:
            await asyncio.wait(self._running.values(), timeout=seconds)

    async def cancel(self) -> None:
        running = list(self._running.values())
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    async def _run(self, key: Hashable, work: Callable[[], Awaitable[object]]) -> None:
        with failure_logged(f"{self._doing} ({key})"):
            await work()
