"""Hurts the real process in several ways, and counts duplicate messages, missed digests and lost votes.

python -m benchmarks.faults [--postgres URL] [--days N] [kills network stops disk model twins]
"""

import argparse
import asyncio
import math
import resource
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial

import psutil
import psycopg

from benchmarks.faults_trial import COLUMNS, Trial, open_trial
from benchmarks.rig.seeding import write_submissions
from benchmarks.rig.world import table, within
from models.versions import SHIPPED, Versions
from tests.support.slack_server import Fault
from tests.support.web import Reply

KILLS_A_PHASE = 3  # in polling, posting and voting; and one a day in retraining
NETWORK_FAULTS = (
    {"drop": True},
    {"drop": True, "done": True},
    {"status": 429, "retry_after": 0.2},
    {"status": 500},
    {"status": 502, "done": True},
    {"status": 503},
)


async def kills(trial: Trial, days: int = 20) -> str:
    world = trial.world
    world.db.write_now(write_submissions, 3000, trial.clock.now())
    await trial.quiet_day()
    retraining_takes = await _retrain(trial)
    for _ in range(days):
        trial.next_morning()
        for _ in range(KILLS_A_PHASE):
            await trial.kill(after=0.25)
            trial.publish()
            trial.clock.skip(minutes=31)
            await trial.start()
            await _more(lambda: len(world.news.site.requests))
        await trial.finish_polling()
        trial.strike_eight()
        for _ in range(KILLS_A_PHASE):
            await trial.kill(after=0.3)
            await trial.start()
            await _more(trial.messages, unless=trial.all_posted)
        await trial.finish_posting()
        for _ in range(KILLS_A_PHASE):
            await asyncio.gather(trial.vote(), trial.kill(after=0.4))
            await trial.start()
        await trial.finish_voting()
        await _retrain(trial, trial.chance.uniform(0, retraining_takes))
        await trial.kill()
        await trial.start()
    await _retrain(trial)
    await trial.quiet_day()
    assert "ERROR" not in trial.world.log(), trial.world.log()
    return f"SIGKILL {days * (3 * KILLS_A_PHASE + 1)} times"


async def network(trial: Trial, days: int = 12) -> str:
    world, chance = trial.world, trial.chance

    def some_faults() -> list[dict]:
        return [chance.choice(NETWORK_FAULTS) | {"skip": chance.randint(0, 6)} for _ in range(2)]

    for day in range(days):
        # The night's edition is the day's first post, and being compact it is a single message.
        for method in ("chat.postMessage", "chat.update"):
            world.slack.fail(method, **NETWORK_FAULTS[day % len(NETWORK_FAULTS)])
        for method in ("chat.postMessage", "chat.update", "reactions.add", "reactions.get"):
            for fault in some_faults():
                world.slack.fail(method, **fault)
        for method in ("POST", "PUT", "GET"):
            world.discord.faults_by_method[method] += [Fault(**fault) for fault in some_faults()]
        cut_short = Reply("<rss", headers={"Content-Length": 9999})
        world.news.faults += [Reply(status=429, headers={"Retry-After": 60}), Reply(status=503), cut_short]
        trial.next_morning()
        await within(10, lambda: not world.news.faults)
        await asyncio.sleep(0.3)
        await trial.finish_polling()
        trial.strike_eight()
        await trial.finish_posting()
        voting = asyncio.create_task(trial.vote())
        await asyncio.sleep(chance.uniform(0, 0.4))
        await asyncio.gather(voting, *(platform.close_sockets() for platform in world.platforms))
        assert await within(60, lambda: all(platform.sockets for platform in world.platforms))
        await trial.finish_voting()
    return "Drops, 429s and 5xx"


async def stops(trial: Trial, days: int = 8) -> str:
    async def stop_and_start() -> None:
        await asyncio.sleep(trial.chance.uniform(0, 0.4))
        assert await trial.bot.terminate() == 0
        await trial.start()

    for _ in range(days):
        trial.next_morning()
        await stop_and_start()
        await trial.finish_polling()
        trial.strike_eight()
        await stop_and_start()
        await trial.finish_posting()
        await asyncio.gather(trial.vote(), stop_and_start())
        await trial.finish_voting()
    assert "Traceback" not in trial.world.log()
    return f"SIGTERM {days * 3} times"


async def disk(trial: Trial, days: int = 6) -> str:
    async def fill_for_a_while(within_seconds: float) -> None:
        """With a file-size limit of one byte, every write of the process fails."""
        await asyncio.sleep(trial.chance.uniform(0, within_seconds))
        trial.bot.process.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        for _ in range(5):
            await asyncio.sleep(0.2)
            trial.clock.skip(minutes=1)
        trial.bot.process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))

    for _ in range(days):
        trial.next_morning()
        await fill_for_a_while(0.15)
        await trial.finish_polling()
        trial.strike_eight()
        await fill_for_a_while(0.8)
        trial.clock.skip(minutes=1)
        await trial.finish_posting()
        await asyncio.gather(trial.vote(), fill_for_a_while(0.4))
        await trial.finish_voting()
    return f"Disk full {days * 3} times"


async def model(trial: Trial) -> str:
    versions = Versions(trial.world.folder / "home")
    shipped = versions.serving("frontpage").read_bytes()
    middle = len(shipped) * 9 // 10
    damages = [b"", shipped[:middle], shipped[:middle] + bytes(64) + shipped[middle + 64 :], None]
    for damaged in damages:
        version = versions.add("frontpage", partial(shutil.copy, versions.get("frontpage", SHIPPED).path), {})
        versions.promote("frontpage", version.number)
        await trial.quiet_day()
        if damaged is None:
            version.path.with_name("versions.json").write_text("{")
        else:
            version.path.write_bytes(damaged)
        await trial.quiet_day()
        assert await trial.bot.terminate() == 0
        await trial.start()
        await trial.quiet_day()
    return f"{len(damages)} kinds of damaged model"


async def twins(trial: Trial, days: int = 12) -> str:
    """Two processes serve at once, and each day the older one is replaced while the digests go out."""
    for _ in range(days):
        older = trial.bot
        await trial.start()
        trial.next_morning()
        await trial.finish_polling()
        trial.strike_eight()
        await asyncio.sleep(trial.chance.uniform(0, 1))
        assert await older.terminate() == 0
        await trial.finish_posting()
        await trial.vote()
        await trial.finish_voting()
    return "Two processes on PostgreSQL"


async def _retrain(trial: Trial, seconds: float = math.inf) -> float:
    """Lets a retraining run for so much processor time, or to its end. Returns how much it has had."""
    # Against a champion that has seen these stories there would be no trial, and nothing to interrupt.
    Versions(trial.world.folder / "home").promote("frontpage", SHIPPED)
    trial.set_retraining(trial.clock.now())
    assert await within(60, trial.bot.retraining)
    child, used = trial.bot.retraining()[0], 0.0
    with suppress(psutil.NoSuchProcess):
        while (used := sum(child.cpu_times()[:2])) < seconds:  # noqa: ASYNC110 (another process gives no signal)
            await asyncio.sleep(0.05)
    return used


async def _more(counted: Callable[[], int], unless: Callable[[], bool] = bool) -> None:
    before = counted()
    await within(5, lambda: counted() > before or unless(), every=0.02)


@contextmanager
def _empty_schema(server: str) -> Iterator[str]:
    schema = f"faults_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        try:
            yield f"{server}?options=-csearch_path%3D{schema}"
        finally:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")


SCENARIOS = {each.__name__: each for each in (kills, network, stops, disk, model, twins)}


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"of {', '.join(SCENARIOS)}; by default all")
    parser.add_argument("--postgres", help="a server's URL, which `twins` needs")
    parser.add_argument("--days", type=int, help="for a shorter or longer run of each scenario but `model`")
    options = parser.parse_args()
    rows = []
    for name in options.scenarios or [name for name in SCENARIOS if options.postgres or name != "twins"]:
        with _empty_schema(options.postgres) if name == "twins" else nullcontext() as url:
            async with open_trial(url) as trial:
                length = {"days": options.days} if options.days and name != "model" else {}
                rows += trial.audit(await SCENARIOS[name](trial, **length))
        print(f"{name} is done.", file=sys.stderr)
    print(table(COLUMNS, rows))


if __name__ == "__main__":
    asyncio.run(main())
