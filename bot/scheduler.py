"""The recurring jobs. What is due is decided from the store, so APScheduler needs no memory across restarts."""

from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.retraining import retrain_if_due
from core.newsroom import Newsroom

TICK = timedelta(seconds=5)


def build_scheduler(newsroom: Newsroom, tick: timedelta = TICK) -> AsyncIOScheduler:
    # By default a job that is a second late is dropped.
    scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
    now = datetime.now(UTC)
    jobs = (  # each with how often it runs, and how soon after the start
        (newsroom.tick, tick, tick / 5),
        (partial(newsroom.read_back, timedelta(days=1)), timedelta(hours=3), timedelta(hours=3)),
        (newsroom.read_back, timedelta(days=1), timedelta(hours=25)),
        (newsroom.tidy, timedelta(hours=6), timedelta(minutes=10)),
        (partial(retrain_if_due, newsroom.services), timedelta(hours=1), timedelta(minutes=20)),
    )
    for job, every, first in jobs:
        scheduler.add_job(job, "interval", seconds=every.total_seconds(), next_run_time=now + first)
    return scheduler
