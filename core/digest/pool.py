"""Gathers what a desk's ranking works on: its stories, its votes and its taste."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from core.domain.desk import Desk
from core.domain.digest import Track
from core.domain.emoji import vote_of
from core.domain.mutes import Mutes
from core.domain.story import Interest, Reading, Share, Story, Vote
from core.events.grouping import WINDOW, merge
from core.inference.serving import Models, scorer_item
from core.ranking.sharer_weights import account_weights
from core.ranking.tuning import Tuning
from core.store import background as backdrop
from core.store import digests, reactions, steering, stories
from core.store.database import AnyRow, Database
from core.store.reactions import Reacted
from core.store.retention import KEEP_STORIES
from core.store.stories import Sighted, unpack_vector

if TYPE_CHECKING:
    from core.ranking.scores import Ranked, Taste

SHORTEST_COVER = timedelta(days=1)  # An extra edition just after the scheduled one takes the runners-up.
OVERLAP = timedelta(minutes=5)  # for a poll that was being stored while the last digest was composed
BACKGROUND_COVERS = KEEP_STORIES
SILENCE_COVERS = timedelta(days=35)
TIME_TO_VOTE = timedelta(hours=12)  # Before that, no reaction to a story says nothing at all.


@dataclass(frozen=True)
class Feedback:
    """What a desk's taste is fitted to."""

    votes: list[Vote]
    interests: list[Interest]
    history: list[tuple[Reacted, Story]]


@dataclass(frozen=True)
class Pool:
    """The stories that could go into a desk's next digest."""

    taste: "Taste"
    ranked: list["Ranked"]
    track: Track
    since: datetime
    shown: list[Story]


@dataclass(frozen=True)
class Archive:
    """Reads a desk's data and runs models over it. Every method blocks, and belongs in a lane of `Services`."""

    db: Database
    models: Models

    def pool(self, desk: Desk, now: datetime) -> Pool:
        from core.ranking.scores import rank

        track = self.db.read_now(digests.track, desk.id)
        covered = min((track.covered_until or desk.created_at) - OVERLAP, now - SHORTEST_COVER)
        since = max(covered, now - KEEP_STORIES)
        recent = self.stories(self.db.read_now(stories.seen_since, desk.id, since))
        mutes = Mutes(self.db.read_now(steering.mutes_of, desk.id))
        fresh = [story for story in recent if not mutes.hiding(story)]
        shown = [story for _, story in self.shown(desk, fresh, now)]
        events = merge(self._weighed(desk, fresh), shown)
        taste = self.taste(desk, now)
        return Pool(taste, rank(taste, events, now), track, since, shown)

    def taste(self, desk: Desk, now: datetime) -> "Taste":
        from core.ranking.scores import BACKGROUND_EXAMPLES, BACKGROUND_SIZE, fit_taste, spread

        evidence = self.evidence(desk, now)
        encoder = self.models.encoder().identity
        most = BACKGROUND_SIZE if evidence.votes or evidence.interests else 0
        ids, crowd = self.db.read_now(backdrop.read, desk.id, now - BACKGROUND_COVERS, most, encoder)
        unvoted = ~np.isin(ids, [vote.story.id for vote in evidence.votes])
        sample = spread(list(compress(ids, unvoted)), BACKGROUND_EXAMPLES)
        background = self.stories(self.db.read_now(stories.with_ids, desk.id, sample))
        tuning = Tuning.from_json(desk.tuning) if desk.tuning else None
        passed_over = [
            story
            for each, story in reversed(evidence.history)
            if each.slot != "watchlist" and now - SILENCE_COVERS <= each.sent_at <= now - TIME_TO_VOTE
        ]
        usual = self.models.scorer().usual_rate
        return fit_taste(
            evidence.votes, evidence.interests, background, now, tuning, passed_over, usual, crowd.take(unvoted)
        )

    def background(self, desk: Desk, now: datetime) -> list[Story]:
        from core.ranking.scores import BACKGROUND_SIZE

        return self.stories(self.db.read_now(stories.seen_since, desk.id, now - BACKGROUND_COVERS, BACKGROUND_SIZE))

    def evidence(self, desk: Desk, now: datetime, silence_covers: timedelta = SILENCE_COVERS) -> Feedback:
        reacted = self.db.read_now(reactions.history, desk.id, now - silence_covers)
        history = list(zip(reacted, self.stories([each.sighted for each in reacted]), strict=True))
        votes = [
            Vote(story, voter, value, each.changed_at[voter])
            for each, story in history
            for voter, emoji in each.emoji.items()
            if (value := vote_of(emoji, desk.preferences.meanings))
        ]
        rows = self.db.read_now(steering.interests_of, desk.id)
        vectors = _embedded(self.models, tuple(row.text for row in rows))
        interests = [Interest(row.text, vector, row.domain) for row, vector in zip(rows, vectors, strict=True)]
        return Feedback(votes, interests, history)

    def shown(self, desk: Desk, like: Sequence[Story], now: datetime) -> list[tuple[AnyRow, Story]]:
        """Whatever the desk has been shown that one of `like` could repeat."""
        since = min((story.dated_at for story in like), default=now) - WINDOW
        rows = self.db.read_now(digests.shown_before, desk.id, since, {story.link_key for story in like})
        encoder = self.models.encoder()
        pruned = np.zeros(encoder.shape.hidden_size, np.float32)
        return [
            (
                row,
                Story(
                    id=row.story_id or 0,
                    headline=row.headline,
                    url=row.url or "",
                    link_key=row.link_key,
                    domain=row.domain or "",
                    dated_at=row.dated_at,
                    vector=unpack_vector(row.vector) if row.encoder == encoder.identity else pruned,
                    chance=0.0,
                    english=bool(row.english),
                    shares=tuple(Share("", source_id) for source_id in row.source_ids),
                ),
            )
            for row in rows
        ]

    def stories(self, sighted: Sequence[Sighted]) -> list[Story]:
        encoder = self.models.encoder().identity
        fresh = self.read([each.row for each in sighted if each.row.encoder != encoder])
        found = []
        for each in sighted:
            story_id, headline, url, key, domain, summary, _, _, english, chance, packed, *_ = each.row
            if reading := fresh.get(story_id):
                vector, chance, english = reading.vector, reading.chance, reading.english
            else:
                vector = unpack_vector(packed)
            shares = tuple(each.shares)
            found.append(
                Story(story_id, headline, url, key, domain, each.dated_at, vector, chance, summary, english, shares)
            )
        return found

    def read(self, rows: Sequence[AnyRow]) -> dict[int, Reading]:
        """Has the models read these stories, and stores what they made of them."""
        if not rows:
            return {}
        items = [scorer_item(row.headline, row.url, row.domain, row.submitter) for row in rows]
        readings = dict(zip((row.id for row in rows), self.models.read(items), strict=True))
        self.db.write_now(stories.save_readings, readings)
        return readings

    def _weighed(self, desk: Desk, found: list[Story]) -> list[Story]:
        edges = self.db.read_now(stories.reshares, desk.id)
        if not edges:
            return found
        weights = account_weights(edges)
        return [
            replace(story, shares=tuple(replace(s, weight=weights.get(s.account, 1.0)) for s in story.shares))
            for story in found
        ]


@lru_cache(maxsize=1024)
def _embedded(models: Models, texts: tuple[str, ...]) -> Any:
    return models.embed(texts)
