import asyncio
from datetime import UTC, datetime, timedelta
from unittest.mock import AsyncMock

import pytest

from bot.scheduler import build_scheduler


@pytest.mark.parametrize("jump", [timedelta(hours=-1), timedelta(days=-365), timedelta(days=365)])
async def test_ticks_go_on_after_the_clock_jumps(jump, monkeypatch):
    offset, ticks = timedelta(0), asyncio.Queue()

    class Clock(datetime):
        @classmethod
        def now(cls, tz=UTC):
            return datetime.now(tz) + offset

    for module in ("bot.scheduler", "apscheduler.schedulers.base"):
        monkeypatch.setattr(f"{module}.datetime", Clock)
    monkeypatch.setattr("bot.scheduler.retrain_if_due", AsyncMock())
    newsroom = AsyncMock()
    newsroom.tick.side_effect = lambda: ticks.put_nowait(offset)
    scheduler = build_scheduler(newsroom, timedelta(seconds=0.02))
    scheduler.start()
    try:
        async with asyncio.timeout(10):
            await ticks.get()
            offset = jump
            assert [await ticks.get() for _ in range(4)][-1] == jump
    finally:
        scheduler.shutdown()
    assert jump < timedelta(0) or not newsroom.tidy.called
