"""Times every chat command through Slack, Discord and the console, and every command of the command line.

python -m benchmarks.commands [chat] [cli]
"""

import asyncio
import os
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.commands_cli import NEWSDESK, time_command_line
from benchmarks.rig import seeding
from benchmarks.rig.news import real_headlines
from benchmarks.rig.process import AVX2_ALONE, clean_environment, peak_megabytes
from benchmarks.rig.world import World, open_world, table
from bot.console.adapter import PLACE
from core.commands.catalogue import SPECS
from core.domain.chat import Place
from core.jobs.services import utc_now
from core.sources.types import Poll
from core.store.desk import desks
from core.store.news import sources, stories
from tests.support.web import rss

ROUNDS = 3
COPIED = "7"  # In each workspace, this channel has a desk with one source.
FAILURES = ("fault in Newsdesk", "know that command", "Something is missing", "no desk yet", "at most.")


@dataclass(frozen=True)
class Size:
    feeds: int
    stories_a_feed: int  # a day
    digests: int  # so far, each with about eight votes
    headlines_typed: int  # run together, as the text to judge
    feed_items: int  # in the feed that is added


SIZES = {"small": Size(3, 10, 7, 1, 20), "large": Size(20, 50, 250, 25, 500)}
Ask = Callable[[str], Awaitable[tuple[float, str]]]


def script(world: World, size: Size, turn: int, other: Place) -> list[tuple[str, str]]:
    """Each command's name and text, in an order that leaves the desk much as it was. `other` is copied."""
    site, fresh = world.news.site, real_headlines()[-1000 * (turn + 1) :]
    text = " ".join(fresh[: size.headlines_typed])[:1900].replace("|", "")
    items = [(*world.news.next_story(), world.clock.now()) for _ in range(size.feed_items)]
    feed = site.serve(f"/added/{turn}", rss(items, f"Added {turn}"))
    page = site.serve(f"/page/{turn}", f"<html><head><title>{fresh[100]}</title></head>", content_type="text/html")
    [story] = world.db.read_now(stories.seen_since, 1, world.clock.now() - timedelta(days=1), 1)
    verbs = {
        "add": feed, "sources": "", "remove": f"Added {turn}", "schedule": "07:30 weekdays Europe/London",
        "pause": "", "resume": "", "preview": "", "now": "", "like": "compilers", "unlike": "compilers",
        "dislike": "celebrities",
        "mute": "bitcoin", "unmute": "bitcoin", "watch": "Amazon", "unwatch": "Amazon", "share": page,
        "rename": "1 to First", "only": "the in 1", "copy": f"<#{other.channel}>",
        "search": story.headline, "recap": "week", "follow": "compilers", "unfollow": "compilers",
        "why": story.url, "stats": "", "set": "size 8", "export": "", "forget": "me", "help": "",
    }  # fmt: skip
    lines = [("score", text), ("sentiment", f"Apple: {text}"), ("generate title", "weather")]
    lines += [(f"newsdesk {verb}", argument) for verb, argument in verbs.items()]
    assert {name for name, _ in lines} == {spec.name for spec in SPECS}
    return [*lines, ("newsdesk watch", "")]


async def time_chat(folder: Path, size: Size) -> tuple[dict[tuple[str, str], list[float]], float]:
    """Seconds by command and platform, and the bot's peak memory."""
    async with open_world(folder, real_headlines(), speed=1000, start=utc_now()) as world:
        world.open_channels(1, 1)
        world.places.append(PLACE)
        now = world.clock.now()
        opened = seeding.open_desks(world, size.feeds, size.feeds, now - timedelta(days=365))
        seeding.write_stories(world, size.stories_a_feed, 7, now)
        for desk in opened:
            seeding.write_digests(world, desk, size.digests, now)
            world.db.write_now(seeding.steer, desk, watching=True, now=now)
            world.db.write_now(desks.update, desk.id, owed_since=now)
            place = replace(desk.place, channel=COPIED)
            copied = world.db.write_now(desks.create, place, desk.contact, desk.schedule, now)
            world.db.write_now(desks.update, copied.id, paused=True)
            world.db.write_now(sources.follow, copied.id, world.news.feeds[0].source, Poll(), now)
        constants = {"bot.discord.gateway.SERVER_LIST_WAIT": 0.1, "bot.discord.pacing.REQUESTS_A_SECOND": 10_000}
        world.discord.overall = (10_000, 1.0)
        os.environ |= AVX2_ALONE
        bot = await world.start(constants, forked=False)
        times, turns = defaultdict(list), count()
        async with _console(world) as in_console:
            asks = [partial(_in_channel, world, place, count(1)) for place in world.places[:2]]
            for place, ask in zip(world.places, [*asks, in_console], strict=True):
                for _ in range(ROUNDS):
                    for name, text in script(world, size, next(turns), replace(place, channel=COPIED)):
                        seconds, reply = await ask(f"{name} {text}".strip())
                        assert not any(failure in reply for failure in FAILURES), (name, reply)
                        label = f"{name} (chart)" if (name, text) == ("newsdesk watch", "") else name
                        times[label, place.platform].append(seconds)
        return times, peak_megabytes(bot.process.pid)


async def _in_channel(world: World, place: Place, members: count, line: str) -> tuple[float, str]:
    exchange = await world.ask(place, line, next(members))
    return exchange.answered_at - exchange.sent_at, exchange.text


@asynccontextmanager
async def _console(world: World) -> AsyncIterator[Ask]:
    kept = ("NEWSDESK_ALLOWED_HOSTS", "NEWSDESK_VOTER_KEY")
    environment = clean_environment(world.folder) | AVX2_ALONE | {name: world.environment[name] for name in kept}
    pipe = asyncio.subprocess.PIPE
    console = await asyncio.create_subprocess_exec(
        *NEWSDESK, "run", stdin=pipe, stdout=pipe, env=environment, cwd=world.folder
    )
    assert console.stdin and console.stdout

    async def ask(line: str) -> tuple[float, str]:
        """The refusal of a vote on story 999 marks the end of the reply."""
        started = ended = time.monotonic()
        console.stdin.write(f"{line}\n+999\n".encode())
        reply = ""
        while "no story 999" not in (printed := (await console.stdout.readuntil()).decode()):
            reply, ended = reply + printed, time.monotonic()
        await console.stdout.readuntil()
        return ended - started, reply

    try:
        await ask("")
        yield ask
    finally:
        console.stdin.close()
        await console.wait()


def chat_table(by_size: dict[str, dict[tuple[str, str], list[float]]]) -> str:
    columns = [(size, platform) for size in by_size for platform in ("slack", "discord", "console")]
    rows = [
        (
            f"`/{name}`",
            *(f"{1000 * median(by_size[size][name, platform]):,.0f}" for size, platform in columns),
            f"{1000 * max(max(by_size[size][name, platform]) for size, platform in columns):,.0f}",
        )
        for name in dict.fromkeys(name for name, _ in by_size["small"])
    ]
    return table(("Milliseconds", *(f"{platform.title()}, {size}" for size, platform in columns), "Slowest"), rows)


async def main(parts: list[str]) -> None:
    with TemporaryDirectory() as folder:
        folders = {name: Path(folder, name) for name in SIZES}
        for each in folders.values():
            each.mkdir()
        if "chat" in parts:
            results = {name: await time_chat(folders[name], size) for name, size in SIZES.items()}
            print(chat_table({name: times for name, (times, _) in results.items()}))
            print(f"\nThe bot's peak memory, with every model loaded: {results['large'][1]:.0f} MB.\n", flush=True)
        if "cli" in parts:
            print(time_command_line(folders["small"], folders["large"]))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or ["chat", "cli"]))
