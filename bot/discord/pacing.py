"""Keeps under Discord's overall limit. discord.py only reacts to its 429s, and too many of those ban the address."""

import asyncio
import heapq
import re
import time
from collections import deque
from itertools import count

import aiohttp

REQUESTS_A_SECOND = 50
SECOND = 1.03  # Requests that leave a second apart may arrive closer together.

_UNLIMITED = re.compile(r"/(?:interactions|webhooks)/")
# When requests have to wait, what a command needs goes first, then messages, their emoji, and reading reactions back.
_LATER = {"POST": 1, "PUT": 2, "GET": 3}


class Pacer:
    def __init__(self) -> None:
        self._sent = deque[float](maxlen=REQUESTS_A_SECOND)
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._order = count()
        self._timer: asyncio.TimerHandle | None = None

    def as_trace(self) -> aiohttp.TraceConfig:
        """Returns the one hook that sees each request as it leaves, discord.py's own retries included."""
        trace = aiohttp.TraceConfig()
        trace.on_request_start.append(lambda _session, _context, request: self.turn(request.method, request.url.path))
        return trace

    async def turn(self, method: str, path: str) -> None:
        if _UNLIMITED.search(path):
            return
        ready = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (_LATER.get(method, 0) if "/messages" in path else 0, next(self._order), ready))
        self._release()
        await ready

    def _release(self) -> None:
        if self._timer:
            self._timer.cancel()
        while self._waiting:
            wait = self._sent[0] + SECOND - time.monotonic() if len(self._sent) == self._sent.maxlen else 0
            if wait > 0:
                self._timer = asyncio.get_running_loop().call_later(wait, self._release)
                return
            *_, ready = heapq.heappop(self._waiting)
            if not ready.cancelled():
                self._sent.append(time.monotonic())
                ready.set_result(None)
