"""Reads the stories that a desk still has: those that its sources brought, and those that it was shown."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, CompoundSelect, Connection, case, func, select, union_all

from core.domain.desk import Desk
from core.domain.emoji import vote_of
from core.domain.period import Period
from core.domain.story import NO_VECTOR, Story
from core.events.sketch import SKETCH, Sketches, sketch_of
from core.store.database import in_chunks, in_one_row
from core.store.desk import watchlist
from core.store.news import stories as story_store
from core.store.posts import shown as shown_store
from core.store.retention import KEEP_ARCHIVE, KEEP_MENTIONS, KEEP_STORIES, SIGNIFICANT
from core.store.schema import outbox, reactions, shares, shown, stories

MOST_SCANNED = 250_000  # The stories of the latest so many shares are searched, which takes 40 MB.
MOST_UNREAD = 3000  # These have no stored sketch yet.


class Votes(NamedTuple):
    likes: int = 0
    dislikes: int = 0

    @property
    def balance(self) -> int:
        return self.likes - self.dislikes


@dataclass(frozen=True)
class Record:
    """Holds what became of a desk's stories, by their ids."""

    shown_at: dict[int, datetime]
    votes: dict[int, Votes]

    def votes_on(self, *events: Story) -> Votes:
        counted = [self.votes.get(telling.id, Votes()) for event in events for telling in event.tellings]
        return Votes(sum(each.likes for each in counted), sum(each.dislikes for each in counted))

    def first_shown(self, event: Story) -> datetime | None:
        return min((self.shown_at[each.id] for each in event.tellings if each.id in self.shown_at), default=None)


def sketches(
    connection: Connection, desk_id: int, period: Period | None, among: Collection[int] | None = None
) -> tuple[NDArray[np.int64], Sketches]:
    """Returns the ids and the sketches of the desk's stories, which come as one row for speed."""
    story_id = _ids(desk_id, period).subquery().c.story_id
    wanted = select(story_id) if among is None else select(story_id).where(story_id.in_(among))
    # Asked for distinct ids, PostgreSQL expects few, and takes twice as long by looking each one up.
    latest = wanted.order_by(story_id.desc()).limit(MOST_SCANNED).subquery()
    # A story with no sketch is told by the sign of its id.
    signed_id = case((stories.c.sketch.is_(None), -stories.c.id), else_=stories.c.id)
    query = select(signed_id, stories.c.sketch).join_from(latest, stories, stories.c.id == latest.c.story_id)
    signed_ids, joined = in_one_row(connection, query)
    ids, packed = [each for each in signed_ids or () if each > 0], [joined or b""]
    unread_ids = {-each for each in signed_ids or () if each < 0}
    texts = select(*stories.c["id", "headline", "summary", "authors", "domain"])
    for some in in_chunks(sorted(unread_ids)[-MOST_UNREAD:]):
        for story in connection.execute(texts.where(stories.c.id.in_(some))):
            ids.append(story.id)
            packed.append(sketch_of(story.headline, story.summary, [story.authors], story.domain, NO_VECTOR))
    distinct, rows = np.unique(np.array(ids, np.int64), return_index=True)
    return distinct, np.frombuffer(b"".join(packed), SKETCH).take(rows)


def most_significant(connection: Connection, desk_id: int, period: Period | None, most: int) -> list[int]:
    query = select(stories.c.id).where(stories.c.id.in_(_ids(desk_id, period)), stories.c.significance.is_not(None))
    return list(connection.scalars(query.order_by(stories.c.significance.desc(), stories.c.id).limit(most)))


def load(connection: Connection, desk: Desk, story_ids: Sequence[int], now: datetime, reader: str) -> list[Story]:
    """Loads stories in the order given. One that is stored only for another desk's sake is left out."""
    found = {story.id: story for story in story_store.with_ids(connection, desk.id, story_ids, reader)}
    if expired := {story.id for story in found.values() if not _is_kept(story, now)}:
        expired -= {each.story_id for each in watchlist.labels_since(connection, desk.id, now - KEEP_MENTIONS)}
    found = {story_id: story for story_id, story in found.items() if story_id not in expired}
    for story in shown_store.tellings(connection, desk.id, set(story_ids) - set(found), reader):
        found[story.id] = story
    return [found[story_id] for story_id in story_ids if story_id in found]


def record_of(connection: Connection, desk: Desk, story_ids: Sequence[int]) -> Record:
    shown_at: dict[int, datetime] = {}
    for some in in_chunks(story_ids):
        query = select(shown.c.story_id, func.min(shown.c.shown_at)).where(shown.c.story_id.in_(some))
        shown_at.update(connection.execute(query.filter_by(desk_id=desk.id).group_by(shown.c.story_id)).all())
    return Record(shown_at, _votes(connection, desk, outbox.c.story_id.in_(list(shown_at))))


def liked(connection: Connection, desk: Desk, period: Period | None) -> list[int]:
    """Returns the ids of the stories that have more likes than dislikes, the best liked and then the latest first."""
    votes = _votes(connection, desk, *_within(outbox.c.sent_at, period))
    by_balance = sorted(votes, key=lambda story_id: -votes[story_id].balance)
    return [story_id for story_id in by_balance if votes[story_id].balance > 0]


def _votes(connection: Connection, desk: Desk, *wanted: ColumnElement[bool]) -> dict[int, Votes]:
    query = select(outbox.c.story_id, *reactions.c["voter", "emoji"]).join_from(outbox, reactions)
    query = query.where(outbox.c.desk_id == desk.id, outbox.c.story_id.is_not(None), reactions.c.present, *wanted)
    emoji = defaultdict(list)
    for story_id, voter, one in connection.execute(query.order_by(outbox.c.id.desc())).all():
        emoji[story_id, voter].append(one)
    counts = Counter((story_id, vote_of(used, desk.preferences.meanings)) for (story_id, _), used in emoji.items())
    return {story_id: Votes(counts[story_id, 1], counts[story_id, -1]) for story_id, _ in counts}


def _ids(desk_id: int, period: Period | None) -> CompoundSelect[Any]:
    brought = select(shares.c.story_id).where(story_store.of_desk(desk_id), *_within(shares.c.dated_at, period))
    posted = select(shown.c.story_id).where(shown.c.desk_id == desk_id, *_within(shown.c.shown_at, period))
    return union_all(brought, posted)


def _within(column: ColumnElement[datetime], period: Period | None) -> list[ColumnElement[bool]]:
    return [column >= period.start, column < period.end] if period else []


def _is_kept(story: Story, now: datetime) -> bool:
    significant = story.significance >= SIGNIFICANT and not story.from_members
    return now - (story.seen_at or now) <= (KEEP_ARCHIVE if significant else KEEP_STORIES)
