"""Groups and ranks a desk's snapshot, and keeps the costly parts of that while their inputs stand."""

import threading
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Generic, TypeVar

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from core.digest.feedback import fit, load_feedback, load_unvoted
from core.digest.repeats import not_yet_shown
from core.digest.snapshot import Snapshot, load_snapshot
from core.digest.watchlist import Coverage, coverage, load_watchlist, namesakes
from core.domain.desk import Desk
from core.domain.mutes import Mutes
from core.domain.story import Story
from core.events.grouping import group_events
from core.inference.serving import Models
from core.ranking.reasons import reasons
from core.ranking.scores import BACKGROUND_EXAMPLES, Ranked, Solved, Taste, fit_taste, rank, spread
from core.store.database import Database
from core.store.news import background, stories
from models.taste.model import FEWEST_LANDMARKS, Solution

T = TypeVar("T")

KEPT_IN_EVENTS = 1500  # stories, of about 3 kB each; a desk with more is kept alone
KEPT_IN_TASTES = 32 * 2**20  # bytes, of which a desk with a week of votes takes about 14,000
UPKEEP_OF_AN_ENTRY = 20


@dataclass(frozen=True)
class Pool:
    """Holds the events that could go into a desk's next digest, best first."""

    snapshot: Snapshot
    taste: Taste
    ranked: Sequence[Ranked]
    covered: Sequence[Coverage]  # by watched company, its part of those events
    namesakes: frozenset[Story]  # events that gain nothing from the desk's taste

    def shared_reason(self, ranked: Ranked) -> str:
        """Gives the reason for an event's place that does not rest on the desk's taste."""
        return reasons(fit_taste([], [], [], self.snapshot.now, usual_chance=self.taste.usual_chance), [ranked])[0]


def rank_pool(snapshot: Snapshot, unseen: Sequence[Story], taste: Taste) -> Pool:
    covered = coverage(snapshot.watchlist, unseen)
    set_aside = namesakes(covered, unseen)
    ranked = [
        # Likes of a company would lift whatever has its name.
        replace(each, score=each.score - each.fit, fit=0.0) if each.fit > 0 and each.story in set_aside else each
        for each in rank(taste, unseen, snapshot.now)
    ]
    return Pool(snapshot, taste, sorted(ranked, key=lambda each: -each.score), covered, set_aside)


class Pools:
    """Gives a desk's pool, taste and coverage as the store has them now. Every method blocks, and none writes."""

    def __init__(self, db: Database, models: Models) -> None:
        self._db = db
        self._models = models
        self._events = _Kept[tuple[list[Story], list[Story]]](KEPT_IN_EVENTS)
        self._tastes = _Kept[tuple[Solution, NDArray[np.int64]]](KEPT_IN_TASTES)

    def pool(self, desk: Desk, now: datetime) -> Pool:
        snapshot, _, unseen = self._grouped(desk, now)
        return rank_pool(snapshot, unseen, self.taste(desk, now))

    def taste(self, desk: Desk, now: datetime) -> Taste:
        reader = self._models.reader_identity()
        feedback = self._db.read_now(load_feedback, desk, now, reader)
        unvoted_ids, vectors = self._db.read_now(load_unvoted, desk, now, reader, feedback)
        sample_ids = spread(unvoted_ids, BACKGROUND_EXAMPLES)
        fetched_ids, fetched = self._db.read_now(background.fetched, desk.id, sample_ids, reader)
        inputs = (
            reader,
            repr(feedback.tuning),
            feedback.typed_interests,
            tuple((vote.voter, vote.value, vote.at) for vote in feedback.votes),
            _marks(vote.story for vote in feedback.votes),
            _marks(feedback.passed_over(now)),
            tuple(self._db.read_now(stories.source_titles, desk.id).items()),
            tuple(unvoted_ids),
            tuple(fetched_ids),
        )
        if kept := self._tastes.find(desk.id, inputs):
            solution, used_ids = kept
            first_ids = used_ids[:FEWEST_LANDMARKS]
            landmarks = vectors.take(np.isin(unvoted_ids, first_ids))
            if fetched_ids:
                landmarks.vectors[np.isin(first_ids, fetched_ids)] = fetched.vectors[np.isin(fetched_ids, first_ids)]
            return fit(self._models, feedback, [], vectors, now, Solved(solution, used_ids, landmarks))
        whole = self._db.read_now(stories.with_ids, desk.id, sample_ids, reader)
        taste = fit(self._models, feedback, sorted(whole, key=lambda story: -story.id), vectors, now)
        if taste.model:
            size = sum(part.nbytes for part in (*taste.model.solution, taste.sample_ids))
            self._tastes.keep(desk.id, inputs, size, (taste.model.solution, taste.sample_ids))
        return taste

    def coverage(self, desk: Desk, since: datetime, now: datetime) -> list[Coverage]:
        """Returns each watched company's events since then, whether the desk was shown them or not."""
        watchlist = self._db.read_now(load_watchlist, desk, since)
        if not watchlist.labels:
            return coverage(watchlist, [])
        snapshot, events, _ = self._grouped(desk, now)
        # Tellings that do not name the company come along, so that events hold together as they do in the digest.
        story_ids = set(watchlist.story_ids)
        for event in events:
            tellings = {telling.id for telling in event.tellings}
            if not tellings.isdisjoint(watchlist.story_ids):
                story_ids |= tellings
        found = self._db.read_now(stories.with_ids, desk.id, sorted(story_ids), self._models.reader_identity())
        mutes = Mutes(snapshot.mutes)
        return coverage(watchlist, group_events([story for story in found if not mutes.hiding(story)]))

    def _grouped(self, desk: Desk, now: datetime) -> tuple[Snapshot, list[Story], list[Story]]:
        """Returns the snapshot, its events, and those of them that the desk has not seen."""
        reader = self._models.reader_identity()
        snapshot = self._db.read_now(load_snapshot, desk, now, reader)
        shown = [each.event for each in snapshot.shown]
        inputs = (reader, _marks(snapshot.stories), tuple(_marks(event.tellings) for event in shown))
        if not (grouped := self._events.find(desk.id, inputs)):
            events = group_events(snapshot.stories)
            grouped = events, not_yet_shown(events, shown)
            self._events.keep(desk.id, inputs, len(snapshot.stories), grouped)
        return snapshot, *grouped


class _Kept(Generic[T]):
    """Keeps one value for each of the desks that asked last, up to a total size."""

    def __init__(self, room: int) -> None:
        self._entries = LRUCache[int, tuple[int, int, T]](room, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()

    def find(self, desk_id: int, inputs: Hashable) -> T | None:
        with self._lock:
            entry = self._entries.get(desk_id)
        return entry[2] if entry and entry[0] == hash(inputs) else None

    def keep(self, desk_id: int, inputs: Hashable, size: int, value: T) -> None:
        with self._lock:
            self._entries[desk_id] = (hash(inputs), min(size + UPKEEP_OF_AN_ENTRY, int(self._entries.maxsize)), value)


def _marks(found: Iterable[Story]) -> Hashable:
    """Lists what can differ between two loadings of these stories."""
    return tuple(
        (story.id, story.headline, len(story.summary), story.dated_at, story.shares, story.is_read) for story in found
    )
