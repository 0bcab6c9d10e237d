import asyncio
from contextlib import asynccontextmanager, suppress


async def until(condition, seconds=30):
    """Returns the condition's first true value."""
    async with asyncio.timeout(seconds):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.002)
    return value


@asynccontextmanager
async def running(coroutine):
    """Runs it for the length of the block."""
    task = asyncio.create_task(coroutine)
    try:
        yield task
    finally:
        if task.cancel():
            with suppress(asyncio.CancelledError):
                await task
