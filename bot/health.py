"""Serves `/healthz`: 200 while the database answers, the scheduler ticks and each platform is connected."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import timedelta

from aiohttp import web

from core.newsroom import Newsroom
from models.errors import UserError

LONGEST_SILENCE = timedelta(minutes=2)


@asynccontextmanager
async def health_server(
    newsroom: Newsroom, online: Callable[[], dict[str, bool]], host: str, port: int
) -> AsyncIterator[None]:
    async def healthz(_request: web.Request) -> web.Response:
        services = newsroom.services
        checks = online()
        # A tick writes to the database, so this speaks for both.
        # A last tick that lies in the future means that none has come since the clock stepped back.
        ticked_at = newsroom.ticked_at
        checks["scheduler"] = bool(ticked_at and abs(services.now() - ticked_at) < LONGEST_SILENCE)
        return web.json_response(checks, status=200 if all(checks.values()) else 503)

    app = web.Application()
    app.router.add_get("/healthz", healthz)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise UserError(f"/healthz cannot listen on {host}:{port}. Choose another NEWSDESK_HEALTH_PORT.") from error
        yield
    finally:
        await runner.cleanup()
