"""Fetches the pages of each desk's best candidates that have no summary. No digest ever waits for this."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

from yarl import URL

from core.digest.pool import Pool
from core.domain.chat import ChatError
from core.domain.desk import Desk
from core.domain.links import domain_of
from core.domain.story import AGGREGATORS, Story
from core.jobs.services import Services
from core.jobs.tasks import Tasks, failure_logged
from core.sources.health import Followed
from core.sources.http.guard import PrivateAddressError
from core.sources.http.page_fetcher import PageFetcher, TryLater, same_host
from core.sources.keys import is_keyed
from core.store.news import pages

BEST = 40  # So many of a desk's best events are looked at.
EVERY = timedelta(hours=1)
BEFORE_A_DIGEST = timedelta(minutes=20)  # One more round falls within this time of a digest.
COVERS = timedelta(days=4)
YIELD_SECONDS = 0.05

Candidate = tuple[Story, Sequence[Followed]]  # a story, and the desk's sources that brought it


def candidates(pool: Pool) -> list[Candidate]:
    """Lists the best events' leading stories that lack a summary, and whose links may be fetched."""
    stories = {story.id: story for story in pool.snapshot.stories}  # An event has its other tellings' shares too.
    followed = {each.id: each for each in pool.snapshot.followed}  # Samples and members' shares come from none.
    found: list[Candidate] = []
    for ranked in pool.ranked[:BEST]:
        story = stories[ranked.story.id]
        if story.url and story.summary in ("", story.headline) and domain_of(story.url) not in AGGREGATORS:
            sources = [followed[share.source_id] for share in story.shares if share.source_id in followed]
            # A keyed feed's link may hold its key, or do something when it is opened.
            if sources and not any(is_keyed(each.source) for each in sources):
                found.append((story, sources))
    return found


class SummaryFetcher:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._public = PageFetcher(services.public_web)
        self._private = PageFetcher(services.web, one_host=True)
        self._one_desk_at_a_time = asyncio.Lock()
        self._started_at: dict[int, datetime] = {}  # by desk
        self.tasks = Tasks("Fetching pages")

    async def start_due(self, active: Sequence[Desk], now: datetime) -> None:
        if not self._services.fetch_pages:
            return
        added_at = await self._services.db.read(pages.sources_added, now - EVERY)
        for desk in active:
            last = self._started_at.get(desk.id)
            if last and added_at.get(desk.id, last) > last:
                last = None  # Whoever added a source is about to look at its cards.
            every = BEFORE_A_DIGEST if desk.calendar.due(now + BEFORE_A_DIGEST) else EVERY
            if not desk.paused and not (last and last <= now < last + every):
                self._started_at[desk.id] = now
                self.tasks.start(desk.id, partial(self._fetch_for, desk))

    async def _fetch_for(self, desk: Desk) -> None:
        services, lane = self._services, self._services.background
        async with self._one_desk_at_a_time:
            if not await services.db.read(pages.any_without_summary, desk.id, services.now() - COVERS):
                return
            await self._let_others_pass()
            await services.reader.take_turn(desk, services.now(), lane)
            wanted = candidates(await lane.run(services.pools.pool, desk, services.now()))
        tried = await services.db.read(pages.tried, desk.id, [story.id for story, _ in wanted])
        await asyncio.gather(*(self._fetch(desk, story, sources) for story, sources in wanted if story.id not in tried))

    async def _fetch(self, desk: Desk, story: Story, sources: Sequence[Followed]) -> None:
        services = self._services
        with failure_logged(f"Fetching a page of {story.publisher}"), suppress(TryLater, ChatError):
            summary = await self._summary(desk, story, sources)
            if fuller_id := await services.db.write(pages.record, desk.id, story.id, summary, services.now()):
                await self._let_others_pass()
                await services.background.run(services.reader.read, [fuller_id])

    async def _summary(self, desk: Desk, story: Story, sources: Sequence[Followed]) -> str:
        with suppress(PrivateAddressError):
            return await self._public.summary(story.url, story.headline)
        # An allowed private host's page is for that host's own feeds, in a trusted workspace.
        feeds = [URL(each.source.address) for each in sources if each.source.kind == "feed" and not each.moved]
        if any(same_host(feed, URL(story.url)) for feed in feeds):
            standing = await self._services.chats[desk.place.platform].standing(desk.place)
            with suppress(PrivateAddressError):
                return await self._private.summary(story.url, story.headline) if standing.is_trusted else ""
        return ""

    async def _let_others_pass(self) -> None:
        while self._services.background.busy:  # noqa: ASYNC110 (A lane gives no signal.)
            await asyncio.sleep(YIELD_SECONDS)
