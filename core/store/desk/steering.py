"""Stores a desk's typed interests, its mutes and its filters on single sources."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from core.domain.mutes import Mute, SourceFilter
from core.store.database import in_one_row, upsert
from core.store.news.stories import of_desk, seen_from
from core.store.schema import interests, mutes, shares, source_filters, stories, subscriptions


@dataclass(frozen=True)
class TypedInterest:
    """Holds a topic or an author that an editor typed, or the headline of a link that they gave."""

    id: int
    text: str
    url: str
    domain: str
    disliked: bool


class SourcedHeadline(NamedTuple):
    """Holds as much of a story as mutes and filters are tried on."""

    headline: str
    domain: str
    authors: list[str]
    source_ids: set[int]


def interests_of(connection: Connection, desk_id: int) -> list[TypedInterest]:
    rows = connection.execute(select(interests).filter_by(desk_id=desk_id).order_by(interests.c.id))
    return [TypedInterest(row.id, row.text, row.url, row.domain, row.disliked) for row in rows]


def add_interest(
    connection: Connection, desk_id: int, text: str, url: str = "", domain: str = "", disliked: bool = False
) -> bool:
    """Adds an interest and returns True, unless the desk already likes or dislikes that text."""
    if any(known.text.casefold() == text.casefold() for known in interests_of(connection, desk_id)):
        return False
    connection.execute(interests.insert().values(desk_id=desk_id, text=text, url=url, domain=domain, disliked=disliked))
    return True


def drop_interests(connection: Connection, interest_ids: Collection[int]) -> None:
    connection.execute(interests.delete().where(interests.c.id.in_(interest_ids)))


def mutes_of(connection: Connection, desk_id: int) -> list[Mute]:
    """Returns the desk's mutes, and then its filters."""
    keys = connection.scalars(select(mutes.c.text).filter_by(desk_id=desk_id).where(mutes.c.text != ""))
    query = select(source_filters, subscriptions.c.title).join(subscriptions).where(subscriptions.c.desk_id == desk_id)
    filters = [
        SourceFilter(words=row.words, source_id=row.source_id, source=row.title, only=row.is_required)
        for row in connection.execute(query)
    ]
    return [*sorted(keys), *sorted(filters, key=lambda each: (each["source"], each["words"]))]


def mute(connection: Connection, desk_id: int, added: Mute) -> None:
    """Stores a mute. A filter replaces the opposite one on the same words."""
    if isinstance(added, str):
        connection.execute(upsert(connection, mutes).values(desk_id=desk_id, text=added).on_conflict_do_nothing())
        return
    key = {"desk_id": desk_id, "source_id": added["source_id"], "words": added["words"]}
    insert = upsert(connection, source_filters).values(**key, is_required=added["only"])
    connection.execute(insert.on_conflict_do_update(index_elements=list(key), set_={"is_required": added["only"]}))


def unmute(connection: Connection, desk_id: int, dropped: Mute) -> None:
    if isinstance(dropped, str):
        connection.execute(mutes.delete().filter_by(desk_id=desk_id, text=dropped))
        return
    own = source_filters.delete().filter_by(desk_id=desk_id, source_id=dropped["source_id"])
    connection.execute(own.filter_by(words=dropped["words"]))


def sourced_headlines(connection: Connection, desk_id: int, since: datetime) -> list[SourcedHeadline]:
    query = (
        select(*stories.c["id", "headline", "domain", "authors"], shares.c.source_id)
        .join_from(stories, shares)
        .where(of_desk(desk_id), seen_from(since))
    )
    found: dict[int, SourcedHeadline] = {}
    columns = (column or () for column in in_one_row(connection, query))
    for story_id, headline, domain, authors, source_id in zip(*columns, strict=True):
        story = found.setdefault(story_id, SourcedHeadline(headline, domain, authors.splitlines(), set()))
        story.source_ids.add(source_id)
    return list(found.values())
