"""One process under the largest load that it is meant for, with the platforms' real rate limits.

python -m benchmarks.load [--scale 0.1] [--commands 5] [--all-instructions]
"""

import argparse
import asyncio
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from sqlalchemy import func, select

from benchmarks.rig import seeding
from benchmarks.rig.clock import START
from benchmarks.rig.discord import OVERALL
from benchmarks.rig.news import LISTED, real_headlines
from benchmarks.rig.process import AVX2_ALONE, Bot, peak_megabytes
from benchmarks.rig.world import World, open_world, table, within
from bot.retraining import JOB
from core.domain.alerts import AlertMode
from core.domain.digest import EditionKind
from core.domain.schedule import Schedule
from core.jobs.publishing import AHEAD
from core.sources.health import POLL_EVERY
from core.store import retention, schema
from core.store.desk import desks
from core.store.news import stories
from tests.support.slack_server import ACK_DEADLINE, Exchange

ON_SLACK, ON_DISCORD, SOURCES, STORIES_A_DAY = 20, 980, 2000, 100_000
SOURCES_A_DESK = 10
DAYS_OF_HISTORY = 7
DISTINCT_HEADLINES = 30_000
COMMANDS_A_SECOND, VOTES_A_SECOND = 20, 10
SHORTEST_RUN, LONGEST_RUN = 30, 300  # seconds after the digests are due
BIG_NEWS = "Apple agrees to buy {} for $40 billion in its largest deal ever"
BOUGHT = ("Disney", "Netflix", "Sony", "Intel", "Spotify", "Rivian", "Adobe")
SEEDING_BEGINS = START - timedelta(minutes=30)  # The bot must not begin the digests before the rush does.
TURNED_AWAY = "more commands than I can answer"
# Of every hundred commands.
MIX = {
    "score {headline}": 35,
    "sentiment Apple: {headline}": 20,
    "generate title": 10,
    "newsdesk sources": 6,
    "newsdesk help": 6,
    "newsdesk schedule": 5,
    "newsdesk mute word{number}": 4,
    "newsdesk why {link}": 4,
    "newsdesk preview": 4,
    "newsdesk search {words}": 4,
    "newsdesk stats": 1,
    "newsdesk watch": 1,
}


def write_past(world: World, scale: float) -> None:
    now = world.clock.now()
    opened = seeding.open_desks(world, round(SOURCES * scale), SOURCES_A_DESK, now - timedelta(days=DAYS_OF_HISTORY))
    seeding.write_stories(world, STORIES_A_DAY // SOURCES, DAYS_OF_HISTORY, now)
    for desk in opened:
        seeding.write_digests(world, desk, DAYS_OF_HISTORY, now)
        world.db.write_now(seeding.steer, desk, watching=desk.id % 10 == 0, now=now)
        if desk.id % 10 == 0:
            world.db.write_now(desks.prefer, desk.id, alerts=AlertMode.ON)
    world.db.write_now(seeding.write_submissions, 10_000, now)


class Rush:
    """From six minutes before every digest is due until the last one is out.

    The clock skips the earlier minutes in which the bot would begin so many digests, which makes the run harder.
    """

    def __init__(self, world: World, bot: Bot, scale: float, commands: float) -> None:
        self.world, self.bot, self.scale, self.commands = world, bot, scale, commands
        self.exchanges: dict[str, list[Exchange]] = defaultdict(list)
        self.retraining_megabytes = self.retraining_seconds = 0.0
        self._chance, self._numbers = random.Random(0), count(1000)

    async def run(self) -> None:
        world = self.world
        assert world.clock.now() < _rush_begins(world), "Writing the past took too long."
        world.clock.skip_to(_rush_begins(world))
        started, cpu = time.monotonic(), sum(self.bot.process.cpu_times()[:2])
        rates = {self._command: self.commands, self._vote: VOTES_A_SECOND, self._note_retraining: 1}
        rates[self._publish] = self.scale * STORIES_A_DAY / 86400
        crowd = [asyncio.create_task(_steadily(act, rate)) for act, rate in rates.items()]
        await asyncio.sleep(AHEAD.total_seconds())
        self.due_at, requests = time.monotonic(), world.discord.requests.total()
        with world.db.engine.connect() as connection:
            today = schema.desks.c.last_slot.startswith(str(world.clock.now().date()))
            self.composed_ahead = connection.scalar(select(func.count()).where(today))
        await asyncio.sleep(SHORTEST_RUN)
        await within(LONGEST_RUN - SHORTEST_RUN, self._all_posted, every=1)
        for task in crowd:
            assert task.cancel(), task.exception()
        self.seconds = time.monotonic() - started
        self.cores = (sum(self.bot.process.cpu_times()[:2]) - cpu) / self.seconds
        self.discord_rate = (world.discord.requests.total() - requests) / (time.monotonic() - self.due_at)
        await within(30, lambda: all(e.answered_at for each in self.exchanges.values() for e in each), every=0.5)
        await within(20, lambda: not any(world.wrong_votes(p)[0] for p in world.platforms), every=2)

    def _all_posted(self) -> bool:
        waiting = schema.outbox.select().where(schema.outbox.c.state.in_(["waiting", "sending"])).limit(1)
        begun = {(p.name, seen.channel) for p in self.world.platforms for seen in p.seen if seen.title}
        return len(begun) == len(self.world.places) and not self.world.db.read_now(lambda c: c.execute(waiting).first())

    async def _command(self) -> None:
        world, chance = self.world, self._chance
        [kind] = chance.choices(list(MIX), list(MIX.values()))
        # One in ten on Slack, which is more than its share of desks.
        place = chance.choice(
            [p for p in world.places if p.platform == "slack"] if chance.random() < 0.1 else world.places
        )
        number = next(self._numbers)
        headline, link = real_headlines()[-number], ""
        if "{link}" in kind:
            desk_id, since = world.places.index(place) + 1, world.clock.now() - timedelta(hours=6)
            link = chance.choice(world.db.read_now(stories.seen_since, desk_id, since, 10)).url
        line = kind.format(headline=headline, number=number, link=link, words=" ".join(headline.split()[:4]))
        self.exchanges[kind].append(await world.platform_of(place).type_command(place, line, number))

    async def _vote(self) -> None:
        platform = self.world.slack if self._chance.random() < 0.1 else self.world.discord
        # Nobody reacts within a second.
        if messages := [seen for seen in platform.seen[-500:] if seen.links and seen.at < time.monotonic() - 1]:
            message = self._chance.choice(messages)
            await platform.toggle(message, self._chance.randint(1, 5), self._chance.choice(message.votes))

    async def _publish(self) -> None:
        self.world.news.publish(self._chance.choice(self.world.news.feeds), 1, self.world.clock.now())

    async def _note_retraining(self) -> None:
        for child in self.bot.retraining():
            with suppress(OSError, IndexError, psutil.Error):  # It has just ended.
                self.retraining_megabytes = max(self.retraining_megabytes, peak_megabytes(child.pid))
                self.retraining_seconds += 1


def report(rush: Rush) -> str:
    world = rush.world
    exchanges = [exchange for each in rush.exchanges.values() for exchange in each]
    acks = [(e.acked_at or np.inf) - e.sent_at for e in exchanges]
    of_alerts = select(schema.outbox.c.message_id).join(schema.digests).filter_by(kind=EditionKind.ALERT)
    alerts = world.db.read_now(lambda connection: set(connection.scalars(of_alerts)) - {None})
    rows = [
        ("Alerts posted", len(alerts), ""),
        ("Commands acknowledged late", f"{sum(ack > ACK_DEADLINE for ack in acks)} of {len(acks):,}", "0"),
        ("Acknowledgement: median, 99th percentile, longest", _spread(acks), f"{ACK_DEADLINE} s"),
        ("Commands turned away as too many", sum(TURNED_AWAY in e.text for e in exchanges), "0"),
        ("Commands that failed", sum("fault in Newsdesk" in e.text for e in exchanges), "0"),
        ("Reply: median, 99th percentile, longest", _spread(_reply_times(exchanges)), ""),
        ("Digests composed by their time", f"{rush.composed_ahead} of {len(world.places)}", ""),
    ]
    for platform in world.platforms:
        name, (lost, unconfirmed) = platform.name.title(), world.wrong_votes(platform)
        seen = [each for each in platform.seen if each.at >= rush.due_at and each.id not in alerts]
        owed = sum(place.platform == platform.name for place in world.places)
        longest = max(np.unique([each.channel for each in seen], return_counts=True)[1])
        least = longest - 1 if platform is world.slack else len(seen) / OVERALL[0]
        rows += [
            (f"{name}: digests out", f"{len({each.channel for each in seen})} of {owed}", "all"),
            (
                f"{name}: last of {len(seen):,} messages",
                f"{seen[-1].at - rush.due_at:.0f} s",
                f"{least:.0f} s at its limit",
            ),
            (f"{name}: duplicates", world.duplicates(platform), "0"),
            (f"{name}: votes lost", f"{lost + unconfirmed} of {len(platform.votes()):,}", "0"),
        ]
    rows += [
        (
            "Discord: requests a second, emoji and read-back included",
            f"{rush.discord_rate:.1f}",
            OVERALL[0],
        ),
        ("Discord: answers of 429", world.discord.rate_limited, "under 10,000 in 10 min"),
        ("Peak memory", f"{peak_megabytes(rush.bot.process.pid):.0f} MB", "900 MB"),
        ("Cores that the bot kept busy", f"{rush.cores:.2f}", ""),
        (
            "Retraining child",
            f"{rush.retraining_megabytes:.0f} MB, for {rush.retraining_seconds:.0f} s of {rush.seconds:.0f}",
            "",
        ),
    ]
    by_command = [
        (f"`/{kind}`", len(rush.exchanges[kind]), _spread(_reply_times(rush.exchanges[kind]))) for kind in MIX
    ]
    header = ("Command", "Sent", "Reply: median, 99th percentile, longest")
    return f"{table(('Measure', 'Result', 'Bound'), rows)}\n\n{table(header, by_command)}"


def _reply_times(exchanges: list[Exchange]) -> list[float]:
    return [
        (exchange.answered_at or np.inf) - exchange.sent_at
        for exchange in exchanges
        if TURNED_AWAY not in exchange.text
    ]


def _spread(seconds: list[float]) -> str:
    return ", ".join(f"{value:.2f} s" for value in np.quantile(seconds or [np.nan], [0.5, 0.99, 1], method="higher"))


async def _steadily(act: Callable[[], Awaitable[None]], rate: float) -> None:
    """Keeps to the rate however slowly the bot answers."""
    started = time.monotonic()
    async with asyncio.TaskGroup() as acts:
        for number in count():
            await asyncio.sleep(started + number / rate - time.monotonic())
            acts.create_task(act())


def _rush_begins(world: World) -> datetime:
    return Schedule().moment(world.clock.now().date(), seeding.SLOT) - AHEAD


def _prepare_polls(world: World) -> None:
    """Each feed lists a full page of old items and one new one, and one in ten has big news too.

    The polls are spread over their half hour.
    """
    now, feeds = world.clock.now(), world.news.feeds
    first = _rush_begins(world)
    for number, feed in enumerate(feeds):
        world.news.publish(feed, LISTED, now - timedelta(days=30))
        world.news.publish(feed, 1, now)
        if number % 10 == 0:
            feed.items.appendleft((BIG_NEWS.format(BOUGHT[number % len(BOUGHT)]), world.news.next_story()[1], now))
        due = (
            schema.sources.update()
            .filter_by(id=number + 1)
            .values(next_poll_at=first + POLL_EVERY * number / len(feeds))
        )
        world.db.write_now(lambda connection, due=due: connection.execute(due))


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of the desks, sources and stories")
    parser.add_argument("--commands", type=float, default=COMMANDS_A_SECOND, help="a second")
    parser.add_argument("--all-instructions", action="store_true", help="and not AVX2 alone")
    scale, commands, all_instructions = vars(parser.parse_args()).values()
    with TemporaryDirectory() as folder:
        async with open_world(
            Path(folder), real_headlines()[:DISTINCT_HEADLINES], speed=1, start=SEEDING_BEGINS
        ) as world:
            world.open_channels(round(ON_SLACK * scale), round(ON_DISCORD * scale))
            began = world.clock.now()
            write_past(world, scale)
            _prepare_polls(world)
            world.db.write_now(retention.claim_job, JOB, began, timedelta(0), timedelta(0))
            print("The past is written.", file=sys.stderr)
            os.environ |= {} if all_instructions else AVX2_ALONE
            bot = await world.start({"bot.scheduler.UPKEEP_AFTER": timedelta(seconds=5)}, forked=False)
            assert await within(60, bot.retraining)
            await asyncio.sleep(3)
            rush = Rush(world, bot, scale, commands)
            await rush.run()
            print(report(rush))
            print(world.log()[-3000:], file=sys.stderr)


if __name__ == "__main__":
    asyncio.run(main())
