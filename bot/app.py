"""Builds the running bot from its settings."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import datetime, timedelta
from typing import Protocol

from bot.health import health_server
from bot.home import checked_voter_key, open_database
from bot.scheduler import TICK, build_scheduler
from bot.settings import Settings
from core.domain.chat import Chat
from core.inference.serving import Models
from core.jobs.services import Services, utc_now
from core.newsroom import Newsroom
from core.sources.http.web import Web
from models.errors import UserError

log = logging.getLogger(__name__)


class Adapter(Chat, Protocol):
    @property
    def online(self) -> bool:
        """Tells whether the platform's events reach the bot just now."""

    async def run(self) -> None: ...


@asynccontextmanager
async def open_newsroom(settings: Settings, now: Callable[[], datetime] = utc_now) -> AsyncIterator[Newsroom]:
    db = await asyncio.to_thread(open_database, settings)
    try:
        key = await asyncio.to_thread(checked_voter_key, settings, db)
        async with (
            Web(settings.allowed_hosts, contact=settings.contact) as web,
            Web(contact=settings.contact) as public_web,
        ):
            models = Models(settings.home)
            services = Services(
                db,
                web,
                models,
                key,
                settings.editors,
                settings.time_zone,
                now,
                public_web=public_web,
                fetch_pages=settings.fetch_pages,
            )
            newsroom = Newsroom(services)
            try:
                yield newsroom
            finally:
                await newsroom.stop()
    finally:
        db.close()


def adapters_for(settings: Settings, newsroom: Newsroom) -> list[Adapter]:
    """Returns an adapter for each platform whose tokens are set, or else the console."""
    adapters: list[Adapter] = []
    if bool(settings.slack_bot_token) != bool(settings.slack_app_token):
        missing = "SLACK_APP_TOKEN" if settings.slack_bot_token else "SLACK_BOT_TOKEN"
        raise UserError(f"Slack needs {missing} too. `newsdesk setup slack` says where to find it.")
    if settings.slack_bot_token:
        from bot.slack.adapter import SlackChat

        adapters.append(SlackChat(settings, newsroom))
    if settings.discord_token:
        from bot.discord.adapter import DiscordChat

        adapters.append(DiscordChat(settings, newsroom))
    if not adapters:
        from bot.console.adapter import ConsoleChat

        adapters.append(ConsoleChat(settings, newsroom, newsroom.services.now))
    return adapters


async def serve(settings: Settings, newsroom: Newsroom, adapters: list[Adapter], tick: timedelta = TICK) -> None:
    """Runs until it is cancelled or the last adapter has ended. One platform's dead token does not stop the other."""
    for adapter in adapters:
        newsroom.services.attach(adapter)
    scheduler = build_scheduler(newsroom, tick)
    async with AsyncExitStack() as stack:
        if settings.health_port:
            await stack.enter_async_context(
                health_server(
                    newsroom,
                    lambda: {each.platform: each.online for each in adapters},
                    settings.health_host,
                    settings.health_port,
                )
            )
        running = {asyncio.create_task(adapter.run()) for adapter in adapters}
        scheduler.start()
        try:
            while running:
                ended, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                for task in ended:
                    if running and isinstance(task.exception(), UserError):
                        log.error("%s", task.exception())
                    else:
                        task.result()
        finally:
            scheduler.shutdown(wait=False)
            await newsroom.stop_jobs()  # while the platforms are still connected
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
