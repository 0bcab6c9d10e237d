"""Both platforms, a web server and a clock, around any number of bot processes on one database."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from sqlalchemy import select

from benchmarks.rig.clock import START, Clock
from benchmarks.rig.discord import Discord
from benchmarks.rig.news import News
from benchmarks.rig.platforms import Platform, Slack
from benchmarks.rig.process import LOG, Bot, Launch
from bot.home import open_database
from bot.settings import Settings
from core.domain.chat import Place
from core.domain.emoji import number_emoji, plain_emoji
from core.jobs.services import voter_hash
from core.store import schema
from core.store.database import Database
from tests.support.discord_server import TOKEN
from tests.support.slack_server import Exchange
from tests.support.web import Site

VOTER_KEY = "a key for benchmarks only"


@dataclass
class World:
    folder: Path
    clock: Clock
    slack: Slack
    discord: Discord
    news: News
    db: Database
    environment: dict[str, str]
    places: list[Place] = field(default_factory=list)
    bots: list[Bot] = field(default_factory=list)

    @property
    def platforms(self) -> tuple[Platform, Platform]:
        return self.slack, self.discord

    def platform_of(self, place: Place) -> Platform:
        return self.slack if place.platform == "slack" else self.discord

    def open_channels(self, on_slack: int, on_discord: int) -> None:
        self.places += [self.slack.open_channel() for _ in range(on_slack)]
        self.places += [self.discord.open_channel() for _ in range(on_discord)]

    async def start(self, constants: Mapping[str, object], forked: bool = True) -> Bot:
        """Returns once it has a socket open to each platform."""
        before = [list(platform.sockets) for platform in self.platforms]
        bot = Bot(Launch(self.folder, self.environment, self.clock, self.discord.port, constants, forked))
        self.bots = [*(other for other in self.bots if other.alive), bot]

        def connected() -> bool:
            assert bot.alive, self.log()[-3000:]
            return all(set(p.sockets) - set(old) for p, old in zip(self.platforms, before, strict=True))

        assert await within(180, connected)
        return bot

    async def ask(self, place: Place, line: str, member: int = 1) -> Exchange:
        exchange = await self.platform_of(place).type_command(place, line, member)
        assert await within(30, lambda: exchange.answered_at, every=0.002), line
        return exchange

    def log(self) -> str:
        return (self.folder / LOG).read_text()

    def duplicates(self, platform: Platform) -> int:
        """Counts each further showing of a header, a recap, a story or a day's direct message."""
        messages = [*platform.seen, *platform.direct]
        shown = Counter((seen.channel, part) for seen in messages for part in (seen.title, *seen.links) if part)
        return shown.total() - len(shown)

    def wrong_votes(self, platform: Platform) -> tuple[int, int]:
        """Reactions that the store and the platform disagree on: on confirmed messages, and on the others."""
        outbox, reactions = schema.outbox, schema.reactions
        shown = {seen.id for seen in platform.seen}
        with self.db.engine.connect() as connection:
            query = select(outbox.c.message_id, *schema.desks.c["platform", "workspace", "channel"]).join(schema.desks)
            places = {row[0]: Place(*row[1:]) for row in connection.execute(query) if row[0] in shown}
            present = select(*outbox.c["message_id", "listed", "position"], *reactions.c["voter", "emoji"])
            stored = {
                (row.message_id, row.voter, plain_emoji(number_emoji(row.position) if row.listed else row.emoji))
                for row in connection.execute(present.join_from(outbox, reactions).where(reactions.c.present))
                if row.message_id in shown
            }
        votes = {(message, who, plain_emoji(emoji)) for message, who, emoji in platform.votes()}
        confirmed = {(m, voter_hash(VOTER_KEY.encode(), places[m], who), e) for m, who, e in votes if m in places}
        return len(confirmed ^ stored), len(votes) - len(confirmed)


async def within(seconds: float, condition: Callable[[], object], every: float = 0.01) -> bool:
    deadline = asyncio.get_running_loop().time() + seconds
    while not condition():
        if asyncio.get_running_loop().time() > deadline:
            return False
        await asyncio.sleep(every)
    return True


@asynccontextmanager
async def open_world(
    folder: Path, headlines: Sequence[str], speed: float, database_url: str | None = None, start: datetime = START
) -> AsyncIterator[World]:
    """`speed` divides the length of the platforms' rate limits."""
    clock = Clock(start)
    db = open_database(Settings(home=folder / "home", database_url=database_url))
    with Site() as site:
        async with Slack(clock, speed) as slack, Discord(clock, speed) as discord:
            environment = slack.environment | {
                "DISCORD_TOKEN": TOKEN,
                "DATABASE_URL": database_url or "",
                "NEWSDESK_ALLOWED_HOSTS": f"{site.host}:{site.port}",
                "NEWSDESK_VOTER_KEY": VOTER_KEY,
            }
            world = World(folder, clock, slack, discord, News(site, headlines), db, environment)
            try:
                yield world
            finally:
                for bot in world.bots:
                    await bot.kill()
                db.close()
            # Late acknowledgements are counted by the benchmarks, which also stop the bot between event and answer.
            slack.violations = [fault for fault in slack.violations if "acknowledged late" not in fault]


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return "\n".join(map(table_row, [header, ["---"] * len(header), *rows]))


def table_row(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"
