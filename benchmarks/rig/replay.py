"""Replays the corpus's month through a real desk and store, with a fake chat, a stepped clock and no network."""

import hashlib
import os
from collections import deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks.front_page import feed_of
from bot.scheduler import TICK
from bot.settings import Settings
from core.digest.alerts import could_alert
from core.domain.alerts import AlertMode
from core.domain.schedule import Schedule, parse_schedule
from core.domain.story import Reading
from core.inference.renown import allowances
from core.inference.serving import Models, scorer_item
from core.sources.health import POLL_EVERY, Followed
from core.sources.http.web import Response, Web
from core.sources.syndication.feeds import parse_feed
from core.sources.types import Entry, FetchError, Poll, Source
from core.sources.updates import plan_polls
from core.store import schema
from core.store.desk import desks, watchlist
from core.store.news import sources
from models.frontpage.items import Item
from recipes.reader.data import month_stories
from tests.support.office import HERE, Office, Sent

SCHEDULE = "07:00 daily America/New_York"
HOUR = timedelta(hours=1)
NEVER = datetime(2100, 1, 1, tzinfo=UTC)


class NoWeb(Web):
    async def get(self, url: str, *args: Any, **options: Any) -> Response:
        raise FetchError("A replay fetches nothing.")


class ReadingCache:
    """Keeps what the reader made of each story, in one file for each reader."""

    def __init__(self, models: Models, folder: Path) -> None:
        self._read, self._reader = models.read, models.reader_identity()
        self._file = folder / f"{self._reader}.npz"
        self._rows = self._load()

    def read(self, items: Sequence[Item], summaries: Sequence[str], for_hacker_news: bool = False) -> list[Reading]:
        assert not for_hacker_news, "The cache holds no front-page chances."
        texts = list(zip(items, summaries, strict=True))
        keys = [hashlib.sha256(repr(text).encode()).hexdigest()[:20] for text in texts]
        if unread := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._rows}:
            for key, new in zip(unread, self._read(*zip(*unread.values(), strict=True)), strict=True):
                figures = [new.english, new.chance, new.significance, *new.profile]
                self._rows[key] = (new.vector.astype(np.float16), np.array(figures))
        return [
            Reading(self._reader, vector.astype(np.float32), bool(english), chance, significance, tuple(profile))
            for vector, figures in map(self._rows.__getitem__, keys)
            for english, chance, significance, *profile in [figures.tolist()]
        ]

    def save(self) -> None:
        rows = self._load() | self._rows  # Another replay may have added to the file.
        vectors, figures = zip(*rows.values(), strict=True)
        draft = self._file.with_name(f"{os.getpid()}.npz")
        draft.parent.mkdir(parents=True, exist_ok=True)
        np.savez(draft, keys=list(rows), vectors=vectors, figures=figures)
        draft.replace(self._file)

    def _load(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        if not self._file.exists():
            return {}
        with np.load(self._file) as saved:
            return dict(zip(saved["keys"].tolist(), zip(saved["vectors"], saved["figures"], strict=True), strict=True))


class Delivery(NamedTuple):
    """Holds a poll that brings news."""

    at: datetime
    source_id: int
    poll: Poll
    extra_until: datetime | None


def midnight(day: int) -> datetime:
    return datetime(2023, 11, day, tzinfo=UTC)


@asynccontextmanager
async def open_desk(first_day: int, cache: Path | None) -> AsyncIterator[Office]:
    """Opens a desk that follows every source of the month, and reads no story that `cache` has."""
    titles = sorted({story.source for day in month_stories().values() for story in day})
    async with desk_following(titles, first_day) as office:
        models = office.newsroom.services.models
        readings = ReadingCache(models, cache or office.settings.home)
        models.read = readings.read
        try:
            yield office
        finally:
            readings.save()


@asynccontextmanager
async def desk_following(titles: Sequence[str], first_day: int) -> AsyncIterator[Office]:
    with TemporaryDirectory() as home:
        os.environ.update(NEWSDESK_HOME=home, NEWSDESK_FETCH_PAGES="off")
        office = Office(Settings(database_url=None), site=None)
        office.now = midnight(first_day)
        await office.start(NoWeb())
        schedule = parse_schedule(SCHEDULE, Schedule())
        desk = await office.db.write(desks.create, HERE, "admin", schedule, office.now)
        for number, title in enumerate(titles):
            source = Source("feed", f"https://feed{number}.invalid/", title)
            await office.db.write(sources.follow, desk.id, source, Poll(), office.now)
        try:
            yield office
        finally:
            await office.newsroom.stop()
            office.db.close()


async def replay(office: Office, last_day: int) -> AsyncIterator[list[Sent]]:
    """Runs to the end of that day, and yields what was posted at each step at which anything was.

    Polls that find nothing are left out, as are ticks that would start nothing. They would take most of the time.
    """
    services, start = office.newsroom.services, office.now
    desk = await office.db.read(desks.find, HERE)
    alerts = desk.preferences.alerts != AlertMode.OFF
    allowed = allowances(services.models, await office.db.read(watchlist.watched, desk.id))
    month = [story for day in range(start.day, last_day + 1) for story in month_stories()[day]]
    steps = {start + timedelta(hours=hour + 1) for hour in range((midnight(last_day + 1) - start) // HOUR)}
    deliveries = []
    for each in await office.db.read(sources.followed, desk.id):
        title = each.source.title
        feeds = (feed_of(title, [story]) for story in month if story.source == title)
        entries = [entry for feed in feeds for entry in parse_feed(feed, each.source.address, title).entries]
        items = [scorer_item(entry.headline, entry.url, entry.domain) for entry in entries]
        readings = zip(entries, services.models.read(items, [entry.summary for entry in entries]), strict=True)
        big = {entry for entry, reading in readings if could_alert(desk, entry.headline, reading.significance, allowed)}
        for delivery in _deliveries(each, entries, start, alerts):
            deliveries.append(delivery)
            if alerts and not big.isdisjoint(delivery.poll.entries):
                steps.add(delivery.at + 2 * TICK)

    coming = deque(sorted(deliveries, key=lambda delivery: delivery.at))
    for office.now in sorted(steps):
        with office.db.engine.begin() as connection:
            while coming and coming[0].at <= office.now:
                at, source_id, poll, extra_until = coming.popleft()
                before = {"extra_until": extra_until, "fetched_at": at - POLL_EVERY}
                connection.execute(schema.sources.update().filter_by(id=source_id).values(before))
                sources.record_poll(connection, source_id, poll, at)
            connection.execute(schema.sources.update().values(fetched_at=office.now, next_poll_at=NEVER))
        await services.reader.read_everything(services.background)
        heard = len(office.chat.sent)
        await office.newsroom.tick()
        await office.newsroom.finish()
        if posted := office.chat.sent[heard:]:
            yield posted


def _deliveries(followed: Followed, entries: Sequence[Entry], at: datetime, alerts: bool) -> Iterator[Delivery]:
    """Follows the product's timetable, on which a story is found by the first poll after it was posted."""
    waiting = deque(sorted(entries, key=lambda entry: entry.published_at))
    found: list[Entry] = []  # since the last poll that was not an extra one
    last_story_at = None
    while waiting or found:
        at, extra_until = plan_polls(followed.source, {}, at if found else last_story_at, at, alerts)
        known = len(found)
        while waiting and waiting[0].published_at <= at:
            found.append(waiting.popleft())
        if listed := found[known:] if extra_until else found:
            yield Delivery(at, followed.id, Poll(tuple(listed)), extra_until)
        if found and not extra_until:
            found, last_story_at = [], at
