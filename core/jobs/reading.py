"""Has the models read stories and label the mentions of watched companies, before a desk's stories are ranked.

The work goes in small slices, each stored by itself. So nobody waits long behind it, and a kill loses one slice.
"""

import asyncio
import threading
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from core.digest.feedback import BACKGROUND_COVERS
from core.digest.snapshot import OVERLAP, load_window
from core.domain.company import Company
from core.domain.desk import Desk
from core.inference.serving import Models, scorer_item
from core.jobs.sentiment_head import current_head
from core.jobs.tasks import Lane
from core.ranking.scores import BACKGROUND_SIZE
from core.store.database import Database, in_chunks
from core.store.desk import desks, watchlist
from core.store.desk.watchlist import StoryLabel
from core.store.news import chances, readings, sources, stories
from core.store.news.stories import Headline
from core.store.retention import KEEP_MENTIONS, KEEP_STORIES
from models.frontpage.items import Item
from models.sentiment.head import Head
from models.sentiment.model import is_readable

SLICE = 32
A_TURN = 192  # So many stories are read, and so many labelled, before others get their turn or a member an answer.
FOUND_AT_ONCE = 1024
SCORED_AGAIN = timedelta(days=2)  # Under a new scorer, older stories keep its usual chance.


class _Naming(NamedTuple):
    company: Company
    story: Headline
    names: str  # as the model is given them


class StoryReader:
    def __init__(self, db: Database, models: Models, chances_changed: Callable[[], None] = lambda: None) -> None:
        self._db = db
        self._models = models
        self._chances_changed = chances_changed
        self._scorer = ""
        self._to_score: list[int] = []  # After a restart, those that were left keep the usual chance.
        self._one_slice_at_a_time = threading.Lock()  # Whoever comes second then finds those stories read.

    async def read_everything(self, lane: Lane) -> None:
        """Reads new stories, and those that an earlier model read. It stops as soon as the lane has other work."""
        while not lane.busy and (story_ids := await lane.run(self._next_unread)):
            for some in in_chunks(story_ids, SLICE):
                if lane.busy:
                    return
                await lane.run(self.read, some)
        while not lane.busy and await lane.run(self._score_slice_again):
            pass

    async def label_new_companies(self, now: datetime, lane: Lane) -> None:
        """Labels the past mentions of companies that have just been watched, until the lane has other work."""
        for desk in await self._db.read(desks.with_unscanned_watches):
            while not lane.busy and not await self._label(desk, now, lane):
                pass

    async def take_turn(self, desk: Desk, now: datetime, lane: Lane) -> bool:
        """Does a bounded part of what the desk's digest needs, and says whether that was all."""
        if self._scorer != await asyncio.to_thread(self._models.scorer_identity):  # In the lane, it would queue.
            await lane.run(self._follow_scorer)
        story_ids = await self._db.read(self._needed, desk, now)
        await self._read_in_slices(story_ids[:A_TURN], lane)
        all_labelled = await self._label(desk, now, lane)
        return all_labelled and len(story_ids) <= A_TURN

    async def catch_up(self, desk: Desk, now: datetime, lane: Lane) -> None:
        while not await self.take_turn(desk, now, lane):
            pass

    async def prepare_answer(self, desk: Desk, now: datetime, lane: Lane) -> None:
        """Reads all that the desk remembers, so that no vote is missed and no story repeated, and a turn's news."""
        await self.read_remembered(desk, lane)
        await self.take_turn(desk, now, lane)

    async def read_remembered(self, desk: Desk, lane: Lane) -> None:
        await self._read_in_slices(await self._db.read(self.remembered, desk), lane)

    def remembered(self, connection: Connection, desk: Desk) -> list[int]:
        """Returns the ids of the unread stories that the desk was shown."""
        reader = self._models.reader_identity()
        if not readings.may_concern(connection, reader, desk.id):
            return []
        return readings.unread_shown(connection, reader, desk.id)

    def read(self, story_ids: Sequence[int]) -> None:
        with self._one_slice_at_a_time:
            if unread := self._db.read_now(readings.unread_among, self._models.reader_identity(), story_ids):
                for_hacker_news = self._db.read_now(sources.any_hacker_news)
                found = self._models.read(_items(unread), [story.summary for story in unread], for_hacker_news)
                self._db.write_now(readings.save, dict(zip((story.id for story in unread), found, strict=True)))

    def _follow_scorer(self) -> None:
        """Ranking holds a chance against the serving scorer's usual one, so that replaces another scorer's chances."""
        with self._one_slice_at_a_time:
            db, models = self._db, self._models
            if (identity := models.scorer_identity()) == self._scorer:
                return
            if db.read_now(chances.given_by) not in (None, identity):
                for some in in_chunks(db.read_now(chances.latest_ids, KEEP_STORIES)):
                    db.write_now(chances.save, dict.fromkeys(some, models.scorer().usual_rate))
                counts = models.usual_chance(db.read_now(sources.any_hacker_news)) is not None
                self._to_score = db.read_now(chances.latest_ids, SCORED_AGAIN) if counts else []
            db.write_now(chances.record_scorer, identity)
            self._scorer = identity
            self._chances_changed()

    def _score_slice_again(self) -> bool:
        """Says whether more are left."""
        self._follow_scorer()
        with self._one_slice_at_a_time:
            some, self._to_score = self._to_score[-SLICE:], self._to_score[:-SLICE]
            if some and (found := self._db.read_now(chances.scorable, some)):
                scored = self._models.scorer().chances(_items(found))
                self._db.write_now(chances.save, dict(zip((story.id for story in found), scored, strict=True)))
            if some and not self._to_score:
                self._chances_changed()
            return bool(self._to_score)

    async def _read_in_slices(self, story_ids: Sequence[int], lane: Lane) -> None:
        for some in in_chunks(story_ids, SLICE):
            await lane.run(self.read, some)

    def _next_unread(self) -> list[int]:
        return self._db.read_now(readings.next_unread, self._models.reader_identity(), FOUND_AT_ONCE)

    def _needed(self, connection: Connection, desk: Desk, now: datetime) -> list[int]:
        return _needed(connection, desk, now, self._models.reader_identity())

    async def _label(self, desk: Desk, now: datetime, lane: Lane) -> bool:
        head = await lane.run(self._head, desk, now) if desk.sentiment_head else None
        namings, behind = await self._db.read(_unlabelled, desk, now)
        for some in in_chunks(namings[:A_TURN], SLICE):
            await lane.run(self._label_slice, head, some)
        if len(namings) > A_TURN:
            return False
        if behind:
            await self._db.write(watchlist.record_scan, behind, now)
        return True

    def _head(self, desk: Desk, now: datetime) -> Head | None:
        return current_head(self._db, self._models.judge(), desk.id, now)

    def _label_slice(self, head: Head | None, namings: Sequence[_Naming]) -> None:
        self.read([each.story.id for each in namings])  # A mention is ranked even beyond its source's quota.
        judgements = self._models.judge().judge([(each.story.headline, each.names) for each in namings], head)
        labels = [
            StoryLabel(each.company.id, each.story.id, judgement.label, each.story.seen_at)
            for each, judgement in zip(namings, judgements, strict=True)
        ]
        self._db.write_now(watchlist.save_labels, labels)


def _items(found: Sequence[readings.UnreadStory]) -> list[Item]:
    return [scorer_item(story.headline, story.url, story.domain, story.submitter) for story in found]


def _needed(connection: Connection, desk: Desk, now: datetime, reader: str) -> list[int]:
    """Lists the unread stories that the desk's digest rests on, the most needed first."""
    if not readings.may_concern(connection, reader, desk.id):
        return []
    window = load_window(connection, desk, now)
    mentioned = {each.story_id for each in watchlist.labels_since(connection, desk.id, now - KEEP_MENTIONS)}
    story_ids = [
        *readings.unread_shown(connection, reader, desk.id),
        *readings.unread_within_quota(connection, reader, desk.id, window.since, window.quota),
        *(story.id for story in readings.unread_among(connection, reader, mentioned)),
        *readings.unread_latest(connection, reader, desk.id, now - BACKGROUND_COVERS, BACKGROUND_SIZE),
    ]
    return list(dict.fromkeys(story_ids))


def count_unlabelled(connection: Connection, desk: Desk, now: datetime) -> int:
    return len(_unlabelled(connection, desk, now)[0])


def _unlabelled(connection: Connection, desk: Desk, now: datetime) -> tuple[list[_Naming], list[Company]]:
    """Finds the mentions that lack a label, newest first, and the companies whose record of scans is behind."""
    companies = watchlist.watched(connection, desk.id)
    if not companies:
        return [], []
    # A clock that has been set back leaves a scan's time in the future.
    scans = [company.scanned_until for company in companies]
    starts = [scan if scan and scan <= now else now - KEEP_MENTIONS for scan in scans]
    headlines = stories.texts_since(connection, desk.id, min(starts) - OVERLAP)
    labelled = watchlist.labelled(connection, desk.id)
    namings, behind = [], []
    for company, start in zip(companies, starts, strict=True):
        since = start - OVERLAP
        for story in (story for story in headlines if story.seen_at >= since):
            names = (company.id, story.id) not in labelled and company.names_for(story.headline)
            if names and is_readable(story.headline):
                namings.append(_Naming(company, story, names))
        if start != company.scanned_until or any(story.seen_at > start for story in headlines):
            behind.append(company)
    return sorted(namings, key=lambda each: each.story.seen_at, reverse=True), behind
