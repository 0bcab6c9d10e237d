"""Counts how many of the stories that a desk was shown it liked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from sqlalchemy import Connection

from core.domain.desk import Desk
from core.domain.emoji import vote_of
from core.domain.story import Share
from core.store.posts import reactions
from core.store.posts.reactions import Reacted

COVERS = timedelta(weeks=12)


@dataclass(frozen=True)
class ShownStory:
    day: date
    shares: tuple[Share, ...]
    balance: int  # likes less dislikes


@dataclass
class Liking:
    shown: int = 0
    liked: int = 0

    def count(self, outcome: ShownStory) -> None:
        self.shown += 1
        self.liked += outcome.balance > 0


def in_digest(reacted: Reacted, now: datetime) -> bool:
    return reacted.slot != "watchlist" and reacted.sent_at >= now - COVERS


def outcomes(connection: Connection, desk: Desk, now: datetime) -> list[ShownStory]:
    return [
        ShownStory(
            desk.schedule.local(each.sent_at).date(),
            each.story.shares,
            sum(vote_of(emoji, desk.preferences.meanings) for emoji in each.emoji.values()),
        )
        for each in reactions.history(connection, desk.id, now - COVERS)
        if in_digest(each, now)
    ]


def liking_by_source(found: Iterable[ShownStory]) -> dict[int, Liking]:
    liking: dict[int, Liking] = defaultdict(Liking)
    for outcome in found:
        for source_id in {share.source_id for share in outcome.shares}:
            liking[source_id].count(outcome)
    return liking


def liking_by_week(found: Iterable[ShownStory]) -> dict[date, Liking]:
    """Counts under each week's Monday, in order."""
    liking: dict[date, Liking] = defaultdict(Liking)
    for outcome in found:
        liking[outcome.day - timedelta(days=outcome.day.weekday())].count(outcome)
    return dict(sorted(liking.items()))
