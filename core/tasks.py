"""Background work that is started at most once for each key, and stopped together."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable

log = logging.getLogger(__name__)


class Tasks:
    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._running: dict[Hashable, asyncio.Task[None]] = {}

    def __len__(self) -> int:
        return len(self._running)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._running

    def start(self, key: Hashable, work: Callable[[], Awaitable[object]]) -> asyncio.Task[None]:
        if key not in self._running:
            self._running[key] = asyncio.create_task(self._run(key, work))
        return self._running[key]

    async def finish(self, seconds: float | None = None) -> None:
        if self._running:
            await asyncio.wait(self._running.values(), timeout=seconds)

    async def cancel(self) -> None:
        running = list(self._running.values())
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    async def _run(self, key: Hashable, work: Callable[[], Awaitable[object]]) -> None:
        try:
            await work()
        except Exception:
            log.exception("%s failed (%s), and will be tried again.", self._doing, key)
        finally:
            del self._running[key]
