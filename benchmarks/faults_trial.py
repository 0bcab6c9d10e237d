"""Days in the life of four desks served by the real process, and the audit of what their channels got."""

import asyncio
import math
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import ColumnElement, Connection, Table, func, select

from benchmarks.rig.news import SECRET, real_headlines
from benchmarks.rig.process import Bot
from benchmarks.rig.seeding import SLOT, open_desks
from benchmarks.rig.world import VOTER_KEY, World, open_world, within
from bot.app import serve
from bot.retraining import JOB
from core.domain.delivery import LEASE
from core.domain.digest import EditionKind
from core.domain.schedule import Schedule
from core.store import retention, schema
from core.store.posts import outbox

FEEDS = 8
# What is typed in each of a platform's channels. The first edition of the day comes while the feeds are polled.
DESKS = (
    ("set alerts on", "set quiet off", 'follow "the"', "schedule recap tuesday 08:00"),
    ("set layout compact", "schedule 02:00 and 08:00"),
)
EDITIONS_A_DAY = 3  # on each platform
ALERTING = 0.3  # The bars are lowered to this, so that ordinary headlines bring alerts every day.
POST_INTERVAL = 0.1
TICK = timedelta(seconds=0.2)
CONSTANTS = {
    "bot.app.serve": partial(serve, tick=TICK),
    "bot.connection.FIRST_DELAY": 0.05,
    "bot.discord.gateway.SERVER_LIST_WAIT": 0.1,
    "bot.discord.pacing.REQUESTS_A_SECOND": 2000,
    "core.jobs.votes.FIRST_RETRY_SECONDS": 0.05,
    "bot.scheduler.UPKEEP_AFTER": timedelta(seconds=0.5),
    "core.store.retention.KEEP_STORIES": timedelta(days=365),  # The audit counts every story ever published.
    "bot.scheduler.RETRAINING_CHECKS": timedelta(seconds=0.5),
    "core.jobs.alerting.WATCHED_BAR": ALERTING,
    "core.digest.alerts.WATCHED_BAR": ALERTING,
    "core.digest.alerts.GENERAL_BAR": ALERTING,
    "core.digest.alerts.FITS": -1.0,
}
COLUMNS = (
    *("Fault", "Platform", "Digests and recaps", "Missed", "Alerts", "Direct messages", "Duplicates"),
    *("Unconfirmed messages", "Never arrived", "Announcements left", "Votes", "Lost", "on unconfirmed messages"),
)
_NO_ALERT = schema.digests.c.kind != EditionKind.ALERT


class Trial:
    bot: Bot

    def __init__(self, world: World) -> None:
        self.world, self.clock, self.chance = world, world.clock, random.Random(0)
        self.days = 0
        self._killed_at = self._slot = self.clock.now()

    async def start(self) -> None:
        self.bot = await self.world.start(CONSTANTS)

    async def kill(self, after: float = 0.0) -> None:
        """Within so many seconds. It stays down for up to a minute of its clock, and one time in ten for ten."""
        await asyncio.sleep(self.chance.uniform(0, after))
        await self.bot.kill()
        self._killed_at = self.clock.now()
        self.clock.skip(seconds=600 if self.chance.random() < 0.1 else self.chance.uniform(1, 60))

    def next_morning(self) -> None:
        self.days += 1
        self._slot = Schedule().moment(self._slot.date() + timedelta(days=1), SLOT)
        self.set_retraining(self._slot + timedelta(days=9))
        self.publish(night := self._slot - timedelta(hours=6))
        self.clock.skip_to(night)

    def publish(self, at: datetime | None = None) -> None:
        for feed in self.world.news.feeds:
            self.world.news.publish(feed, 6, at or self.clock.now())

    async def finish_polling(self) -> None:
        """Sees the night's edition out, skips any back-off, and has every feed fetched a minute before 08:00."""
        sources = schema.sources
        await self.finish_posting()
        await within(10, lambda: not self.count(schema.stories, schema.stories.c.encoder == ""), every=0.05)
        await asyncio.sleep(3 * TICK.total_seconds())  # Alerts follow the reading.
        await self.finish_posting()
        self.clock.skip_to(self._slot - timedelta(minutes=1))
        await within(60, lambda: not self.count(sources, sources.c.next_poll_at <= self.clock.now()), every=0.05)
        await within(10, lambda: self.count(schema.stories) == self.world.news.published, every=0.05)

    def strike_eight(self) -> None:
        self.clock.skip_to(self._slot)

    async def finish_posting(self) -> None:
        """Skips the clock through each wait that the outbox has set itself."""

        def sending(heads: list) -> bool:
            return any(row.state == "sending" and row.not_before - LEASE > self._killed_at for row in heads)

        def finished() -> bool:
            heads = self.world.db.read_now(_first_unposted)
            if heads and not sending(heads):
                self.clock.skip_to(min(row.not_before for row in heads))
            return not heads and self.all_composed()

        for _ in range(12):
            if await within(8, finished, every=0.05):
                return
            if not sending(self.world.db.read_now(_first_unposted)):
                self.clock.skip(minutes=3)  # A digest waits so long for a poll that was cut short.

    def owed(self) -> int:
        """Counts the editions and recaps that have fallen due on each platform."""
        if self.clock.now() >= self._slot:
            return self.days * EDITIONS_A_DAY + math.ceil(self.days / 7)
        return (self.days - 1) * EDITIONS_A_DAY + 1 + math.ceil((self.days - 1) / 7)

    def all_composed(self) -> bool:
        return self.count(schema.digests, _NO_ALERT) == self.owed() * len(self.world.platforms)

    def all_posted(self) -> bool:
        return self.all_composed() and not self.world.db.read_now(_first_unposted)

    async def vote(self, reactions: int = 24, seconds: float = 0.4) -> None:
        """On the latest stories. About one in five takes an earlier one back."""
        for _ in range(reactions):
            platform = self.chance.choice(self.world.platforms)
            message = self.chance.choice([seen for seen in platform.seen if seen.links][-12:])
            await platform.toggle(message, self.chance.randint(1, 2), self.chance.choice(message.votes))
            await asyncio.sleep(seconds / reactions)

    async def finish_voting(self) -> None:
        """Also gives the followers' messages their time."""
        await within(30, lambda: not any(self.world.wrong_votes(p)[0] for p in self.world.platforms), every=0.1)
        today = str(self.clock.now().date())
        await within(2, lambda: all(today in (seen.title for seen in p.direct) for p in self.world.platforms))

    async def quiet_day(self) -> None:
        self.next_morning()
        await self.finish_polling()
        self.strike_eight()
        await self.finish_posting()
        await self.vote()
        await self.finish_voting()

    def set_retraining(self, due: datetime) -> None:
        self.world.db.write_now(retention.claim_job, JOB, due, timedelta(0), timedelta(0))
        self.world.db.write_now(retention.postpone_job, JOB, due)

    def messages(self) -> int:
        return sum(len(platform.seen) for platform in self.world.platforms)

    def count(self, table: Table, *conditions: ColumnElement[bool]) -> int:
        with self.world.db.engine.connect() as connection:
            return connection.execute(select(func.count()).select_from(table).where(*conditions)).scalar_one()

    def audit(self, fault: str) -> list[tuple[object, ...]]:
        world, rows = self.world, []
        assert self.count(schema.stories) == world.news.published, "a story was lost"
        log = world.log()
        tokens = [value for name, value in world.environment.items() if name.endswith("TOKEN")]
        assert not [secret for secret in (SECRET, VOTER_KEY, *tokens) if secret in log], "the log holds a secret"
        for platform in world.platforms:
            here = schema.outbox.c.desk_id.in_(select(schema.desks.c.id).filter_by(platform=platform.name))
            shown = [seen.id for seen in platform.seen]
            posted = schema.digests.c.id.in_(
                select(schema.outbox.c.digest_id).where(here, schema.outbox.c.message_id.in_(shown))
            )
            missed = self.owed() - self.count(schema.digests, posted, _NO_ALERT)
            others = (self.count(schema.digests, posted, ~_NO_ALERT), len(platform.direct))
            unconfirmed = self.count(schema.outbox, here, outbox.IS_MESSAGE, schema.outbox.c.state == "unknown")
            # An alert that a crash has kept for an hour is left to the digest.
            dropped = (schema.outbox.c.slot == "alert") & (schema.outbox.c.state == "expired")
            owed_messages = self.count(schema.outbox, here, outbox.IS_MESSAGE) - self.count(
                schema.outbox, here, dropped
            )
            absent = owed_messages - len(platform.seen)
            left = len(world.slack.announcements) if platform is world.slack else 0
            faults = (world.duplicates(platform), unconfirmed, absent, left)
            votes = (len(platform.votes()), *world.wrong_votes(platform))
            rows.append((fault, platform.name.title(), self.owed(), missed, *others, *faults, *votes))
        return rows


@asynccontextmanager
async def open_trial(database_url: str | None = None) -> AsyncIterator[Trial]:
    with TemporaryDirectory() as folder:
        async with open_world(Path(folder), real_headlines(), 1000, database_url) as world:
            world.environment["NEWSDESK_SLACK_POST_INTERVAL"] = str(POST_INTERVAL)
            world.discord.speed = 1 / POST_INTERVAL
            world.discord.overall = (2000, 1.0)
            world.clock.skip(hours=1)
            world.open_channels(len(DESKS), len(DESKS))
            open_desks(world, FEEDS, 4, world.clock.now())
            trial = Trial(world)
            await trial.start()
            for place, lines in zip(world.places, cycle(DESKS)):
                for line in lines:
                    await world.ask(place, f"newsdesk {line}")
            yield trial


def _first_unposted(connection: Connection) -> list:
    rows = schema.outbox
    firsts = select(func.min(rows.c.id)).where(rows.c.state.in_(outbox.UNPOSTED)).group_by(rows.c.desk_id)
    return list(connection.execute(select(rows.c.state, rows.c.not_before).where(rows.c.id.in_(firsts))))
