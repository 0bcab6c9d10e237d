"""Stores front-page chances apart from the rest of a reading, for when another scorer comes to serve."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from sqlalchemy import Connection, bindparam, func, select

from core.store.database import upsert
from core.store.news.readings import UnreadStory
from core.store.schema import key_checks, stories

_SCORER = "scorer"


def given_by(connection: Connection) -> str | None:
    """Returns the identity of the scorer that the stored chances are from."""
    return connection.scalar(select(key_checks.c.digest).filter_by(name=_SCORER))


def record_scorer(connection: Connection, identity: str) -> None:
    insert = upsert(connection, key_checks).values(name=_SCORER, digest=identity)
    connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"digest": identity}))


def latest_ids(connection: Connection, span: timedelta) -> list[int]:
    """Returns the ids of the stories stored within `span` of the last one, the oldest first."""
    if not (last := connection.scalar(select(func.max(stories.c.stored_at)))):
        return []
    return sorted(connection.scalars(select(stories.c.id).where(stories.c.stored_at >= last - span)))


def scorable(connection: Connection, story_ids: Sequence[int]) -> list[UnreadStory]:
    query = select(*stories.c[UnreadStory._fields]).where(stories.c.id.in_(story_ids), stories.c.english)
    return [UnreadStory(*row) for row in connection.execute(query)]


def save(connection: Connection, chances: Mapping[int, float]) -> None:
    changes = [{"story": story_id, "chance": chance} for story_id, chance in sorted(chances.items())]
    connection.execute(stories.update().where(stories.c.id == bindparam("story")), changes)
