"""Stores watched companies, and the model's label for each story that names one."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from core.domain.company import Company
from core.store.database import upsert
from core.store.schema import mentions, watches


class StoryLabel(NamedTuple):
    """Holds the model's label for one story and one watched company."""

    watch_id: int
    story_id: int
    label: str
    seen_at: datetime


def watched(connection: Connection, desk_id: int) -> list[Company]:
    rows = connection.execute(select(watches).filter_by(desk_id=desk_id).order_by(watches.c.id))
    return [
        Company(row.name, _tickers(row.ticker), tuple(row.other_names), tuple(row.ignored), row.id, row.scanned_until)
        for row in rows
    ]


def watch(connection: Connection, desk_id: int, company: Company) -> None:
    """Replaces the company's earlier entry, whose matches no longer hold."""
    unwatch(connection, company.id)
    connection.execute(
        watches.insert().values(
            desk_id=desk_id,
            name=company.name,
            ticker=",".join(company.tickers),
            other_names=list(company.other_names),
            ignored=list(company.ignored),
        )
    )


def unwatch(connection: Connection, watch_id: int) -> None:
    connection.execute(watches.delete().filter_by(id=watch_id))


def save_labels(connection: Connection, labels: Sequence[StoryLabel]) -> None:
    """Leaves out those of a company that has been unwatched meanwhile."""
    named = select(watches.c.id).where(watches.c.id.in_({each.watch_id for each in labels}))
    still_watched = set(connection.scalars(named.with_for_update()))
    if rows := [each._asdict() for each in labels if each.watch_id in still_watched]:
        insert = upsert(connection, mentions)
        relabelled = {"label": insert.excluded.label, "outdated": False}
        connection.execute(insert.on_conflict_do_update(index_elements=["watch_id", "story_id"], set_=relabelled), rows)


def record_scan(connection: Connection, companies: Sequence[Company], until: datetime) -> None:
    """Notes that every story up to then is labelled, unless a rescan was asked for meanwhile."""
    for company in companies:
        unchanged = watches.update().filter_by(id=company.id, scanned_until=company.scanned_until)
        connection.execute(unchanged.values(scanned_until=until))


def rescan(connection: Connection, desk_id: int) -> None:
    """Has every story labelled again. The old labels stand until then."""
    connection.execute(watches.update().filter_by(desk_id=desk_id).values(scanned_until=None))
    of_desk = mentions.c.watch_id.in_(select(watches.c.id).filter_by(desk_id=desk_id))
    connection.execute(mentions.update().where(of_desk).values(outdated=True))


def labels_since(connection: Connection, desk_id: int, since: datetime) -> list[StoryLabel]:
    query = select(*mentions.c[StoryLabel._fields]).join(watches)
    wanted = query.where(watches.c.desk_id == desk_id, mentions.c.seen_at >= since)
    return [StoryLabel(*row) for row in connection.execute(wanted.order_by(mentions.c.story_id)).all()]


def labelled(connection: Connection, desk_id: int) -> set[tuple[int, int]]:
    """Returns the watch's and the story's id for each label that is up to date."""
    query = select(*mentions.c["watch_id", "story_id"]).join(watches)
    rows = connection.execute(query.where(watches.c.desk_id == desk_id, ~mentions.c.outdated)).all()
    return {(watch_id, story_id) for watch_id, story_id in rows}


def _tickers(joined: str) -> tuple[str, ...]:
    return tuple(joined.split(",")) if joined else ()
