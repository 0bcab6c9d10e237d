"""Runs the recurring jobs. What is due is decided from the store, so APScheduler needs no memory across restarts."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.retraining import retrain_if_due
from bot.runtime import release_memory
from core.jobs.tasks import failure_logged
from core.newsroom import Newsroom

TICK = timedelta(seconds=5)
UPKEEP_AFTER = timedelta(minutes=10)  # A start has enough to catch up on.
RETRAINING_CHECKS = timedelta(hours=1)
RELEASE_EVERY = timedelta(seconds=3)
PRUNING = "Pruning"
SUSPICIOUS_DELAY = timedelta(days=1)


class SteadyScheduler(AsyncIOScheduler):
    """Keeps its jobs' pace when the clock jumps. APScheduler sleeps by a steady clock, but plans by the wall's."""

    def wakeup(self) -> None:
        # APScheduler queues its look at the jobs in the same way, so that one follows straight on this.
        asyncio.get_running_loop().call_soon(self._keep_pace)
        super().wakeup()

    def _keep_pace(self) -> None:
        now = datetime.now(UTC)
        for job in self.get_jobs():
            every, wait = job.trigger.interval, job.next_run_time - now
            if wait > 2 * every:
                job.modify(next_run_time=now)
            elif -wait > max(every, SUSPICIOUS_DELAY):
                # The trigger would list every run that was missed, which for a year of ticks takes minutes.
                # Pruning waits, since the clock may be put right before anything is deleted for its age.
                job.modify(next_run_time=now + every if job.name == PRUNING else now)


def build_scheduler(newsroom: Newsroom, tick: timedelta = TICK) -> AsyncIOScheduler:
    # By default a job that is a second late is dropped.
    scheduler = SteadyScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    now = datetime.now(UTC)
    jobs = (  # each with how often it runs, and how soon after the start
        ("Looking for due work", newsroom.tick, tick, tick / 5),
        ("Reading back", partial(newsroom.read_back, timedelta(days=1)), timedelta(hours=3), timedelta(hours=3)),
        ("Reading back", newsroom.read_back, timedelta(days=1), timedelta(hours=25)),
        ("Releasing memory", partial(asyncio.to_thread, release_memory), RELEASE_EVERY, RELEASE_EVERY),
        (PRUNING, newsroom.tidy, timedelta(hours=6), UPKEEP_AFTER),
        ("Retraining", partial(retrain_if_due, newsroom.services), RETRAINING_CHECKS, UPKEEP_AFTER),
    )
    for doing, job, every, first in jobs:
        seconds = every.total_seconds()
        scheduler.add_job(_run, "interval", (doing, job), name=doing, seconds=seconds, next_run_time=now + first)
    return scheduler


async def _run(doing: str, job: Callable[[], Awaitable[None]]) -> None:
    # APScheduler cancels its jobs at a clean stop, and would then log that as their failure.
    with suppress(asyncio.CancelledError), failure_logged(doing):
        await job()
