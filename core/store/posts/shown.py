"""Records and recalls what a desk has been shown, so that it never sees a story twice."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, Select, select

from core.domain.chat import StoryCard
from core.domain.story import NO_VECTOR, Share, Story
from core.store.database import AnyRow, in_chunks
from core.store.news import stories
from core.store.news.stories import link_hash
from core.store.posts import message_json
from core.store.schema import outbox, shown


@dataclass(frozen=True)
class ShownEvent:
    """Holds an event as a desk was shown it."""

    event: Story
    at: datetime
    confirmed: bool  # The platform took its message.
    card: StoryCard | None  # A link in the watchlist has none, and an old card has been pruned.


def record(connection: Connection, desk_id: int, events: Iterable[tuple[int, Story]], now: datetime) -> None:
    """Records every telling of these events, each of which comes with its message's id in the outbox."""
    tellings = [
        {
            "desk_id": desk_id,
            "outbox_id": outbox_id,
            "story_id": telling.id,
            "link_hash": link_hash(telling.link_key),
            "link_key": telling.link_key,
            "headline": telling.headline,
            "source_ids": sorted({share.source_id for share in telling.shares}),
            "by_member": telling.from_members,
            "typed": telling.typed,
            "dated_at": telling.dated_at,
            "shown_at": now,
        }
        for outbox_id, event in events
        for telling in event.tellings
    ]
    if tellings:
        connection.execute(shown.insert(), tellings)


def recall(
    connection: Connection, desk_id: int, since: datetime, link_keys: Collection[str] = (), reader: str = ""
) -> list[ShownEvent]:
    """Returns what was shown since then, and whatever was ever shown under one of these links, oldest first."""
    query = _of_desk(desk_id)
    rows = list(connection.execute(query.where(shown.c.shown_at >= since)))
    for hashes in in_chunks([link_hash(key) for key in link_keys]):
        rows += connection.execute(query.where(shown.c.link_hash.in_(hashes), shown.c.shown_at < since))
    return _events(connection, desk_id, rows, reader)


def with_link(connection: Connection, desk_id: int, key: str) -> ShownEvent | None:
    """Returns the latest event that had this link, with all its tellings."""
    linked = _of_desk(desk_id).where(shown.c.link_hash == link_hash(key), shown.c.link_key == key)
    row = connection.execute(linked.order_by(shown.c.id.desc()).limit(1)).first()
    if row is None:
        return None
    if row.position is None:
        return _events(connection, desk_id, [row], "")[0]
    return in_message(connection, desk_id, row.outbox_id)


def in_message(connection: Connection, desk_id: int, outbox_id: int) -> ShownEvent | None:
    rows = connection.execute(_of_desk(desk_id).where(shown.c.outbox_id == outbox_id)).all()
    return next(iter(_events(connection, desk_id, rows, "")), None)


def tellings(connection: Connection, desk_id: int, story_ids: Collection[int], reader: str) -> list[Story]:
    """Loads those of these stories that the desk was shown, with the sources that had brought them."""
    queries = (select(shown).where(shown.c.story_id.in_(ids)) for ids in in_chunks(list(story_ids)))
    rows = {row.story_id: row for query in queries for row in connection.execute(query.filter_by(desk_id=desk_id))}
    stored = stories.without_shares(connection, desk_id, rows, reader)
    titles = stories.source_titles(connection, desk_id)
    return [_telling(row, stored, titles) for row in rows.values()]


def _of_desk(desk_id: int) -> Select:
    joined = shown.outerjoin(outbox, outbox.c.id == shown.c.outbox_id)
    query = select(shown, *outbox.c["state", "content", "position"]).select_from(joined)
    return query.where(shown.c.desk_id == desk_id)


def _events(connection: Connection, desk_id: int, rows: Sequence[AnyRow], reader: str) -> list[ShownEvent]:
    stored = stories.without_shares(connection, desk_id, {row.story_id for row in rows} - {None}, reader)
    titles = stories.source_titles(connection, desk_id)
    by_event: dict[tuple[str, int], list[AnyRow]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.id):
        # A card is one event, whose lead was recorded first. The watchlist's summary links to several.
        by_event[("link", row.id) if row.position is None else ("card", row.outbox_id)].append(row)

    events = []
    for told in by_event.values():
        lead, *others = (_telling(row, stored, titles) for row in told)
        first = told[0]
        content = None if first.position is None else message_json.from_json(first.content)
        card = content if isinstance(content, StoryCard) else None
        confirmed = first.state in (None, "sent", "reacting")
        events.append(ShownEvent(replace(lead, merged=tuple(others)), first.shown_at, confirmed, card))
    return events


def _telling(row: AnyRow, stored: Mapping[int, Story], titles: Mapping[int, str]) -> Story:
    shares = tuple(
        Share(titles.get(source_id, ""), source_id, by_member=row.by_member, typed=row.typed)
        for source_id in row.source_ids
    )
    if story := stored.get(row.story_id):
        return replace(story, dated_at=row.dated_at, shares=shares)
    # The story itself has been pruned.
    return Story(0, row.headline, "", row.link_key, "", row.dated_at, NO_VECTOR, 0.0, english=False, shares=shares)
