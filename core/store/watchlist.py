"""Watched companies, and the stories that name them with the model's label for each."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from core.domain.company import Company
from core.store.database import AnyRow, upsert
from core.store.schema import mentions, watches


def watched(connection: Connection, desk_id: int) -> list[Company]:
    rows = connection.execute(select(watches).filter_by(desk_id=desk_id).order_by(watches.c.id))
    return [
        Company(row.name, row.ticker, tuple(row.other_names), tuple(row.ignored), row.id, row.scanned_until)
        for row in rows
    ]


def watch(connection: Connection, desk_id: int, company: Company) -> None:
    """Replaces the company's earlier entry, whose matches no longer hold."""
    unwatch(connection, company.id)
    connection.execute(
        watches.insert().values(
            desk_id=desk_id,
            name=company.name,
            ticker=company.ticker,
            other_names=list(company.other_names),
            ignored=list(company.ignored),
        )
    )


def unwatch(connection: Connection, watch_id: int) -> None:
    connection.execute(watches.delete().filter_by(id=watch_id))


def record_scan(connection: Connection, watch_id: int, found: Sequence[dict[str, Any]], until: datetime) -> None:
    still_watched = connection.execute(watches.update().filter_by(id=watch_id).values(scanned_until=until)).rowcount
    if found and still_watched:
        insert = upsert(connection, mentions).values(watch_id=watch_id)
        relabelled = {"label": insert.excluded.label, "confidence": insert.excluded.confidence}
        connection.execute(
            insert.on_conflict_do_update(index_elements=["watch_id", "story_id"], set_=relabelled), found
        )


def rescan(connection: Connection, desk_id: int) -> None:
    connection.execute(watches.update().filter_by(desk_id=desk_id).values(scanned_until=None))


def mentions_since(connection: Connection, desk_id: int, since: datetime) -> list[AnyRow]:
    query = select(mentions).join(watches).where(watches.c.desk_id == desk_id, mentions.c.seen_at >= since)
    return list(connection.execute(query))
