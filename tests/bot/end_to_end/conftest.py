"""The real product behind the real SDKs: a team in a simulated channel, a feed on loopback, and a clock to turn."""

import asyncio
import re
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest

from bot.app import adapters_for, open_newsroom, serve
from tests.support.platform_drivers import discord_driver, slack_driver
from tests.support.waiting import running, until
from tests.support.web import Site, rss

TICK = timedelta(milliseconds=20)


class Clock:
    """Runs at the usual speed from wherever it was last set."""

    def __init__(self):
        self._offset = datetime(2030, 3, 4, 6, tzinfo=UTC).timestamp() - time.time()

    def now(self):
        return datetime.fromtimestamp(time.time() + self._offset, UTC)

    def advance(self, **length):
        self._offset += timedelta(**length).total_seconds()


class Team:
    def __init__(self, platform, clock, site):
        self.platform, self.clock, self._site = platform, clock, site
        self._items = []
        self.database_url = None
        self.feed = site.serve("/feed.xml", lambda request: rss(self._items))

    def publish(self, headlines):
        self._items += [(headline, self.link(headline), self.clock.now()) for headline in headlines]

    def link(self, headline):
        return "https://news.test/" + re.sub(r"\W+", "-", headline.lower())[:80]

    @asynccontextmanager
    async def bot(self):
        """One run of the process, from its start to a clean stop. Yields the task that serves."""
        feed_host = f"{self._site.host}:{self._site.port}"
        settings = self.platform.settings(allowed_hosts=feed_host, database_url=self.database_url)
        async with (
            open_newsroom(settings, self.clock.now) as self.newsroom,
            running(serve(settings, self.newsroom, adapters_for(settings, self.newsroom), TICK)) as task,
        ):
            await until(lambda: task.done() or (self.newsroom.platforms and self.platform.attached))
            yield task

    async def start_desk(self, size=4):
        """Its first digest is due two hours from now."""
        reply = await self.platform.command(f"newsdesk add {self.feed}")
        await self.platform.command("newsdesk schedule 08:00 daily UTC")
        await self.platform.command(f"newsdesk set size {size}")
        return reply

    async def digest_after(self, messages, **wait):
        """Turns the clock, and returns the messages that the scheduler then posts."""
        before = len(self.platform.posts())
        self.clock.advance(**wait)
        await until(lambda: len(self.platform.posts()) >= before + messages)
        await self.newsroom.finish()
        return self.platform.posts()[before:]

    async def let_the_scheduler_look(self):
        await asyncio.sleep(3 * TICK.total_seconds())
        await self.newsroom.finish()


@pytest.fixture(params=[slack_driver, discord_driver], ids=["slack", "discord"])
async def team(request, monkeypatch, caplog):
    clock = Clock()
    with Site() as site:
        async with request.param(clock.now, monkeypatch) as platform:
            yield Team(platform, clock, site)
    faults = [record.exc_info[1] for record in caplog.get_records("call") if record.exc_info]
    assert not [fault for fault in faults if isinstance(fault, Exception)]
