"""Opens a desk with invented stories, so that it has something to show before it follows a source."""

from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import Connection

from core.domain.chat import Place
from core.domain.links import domain_of
from core.domain.schedule import Schedule
from core.sources.arrivals import Arrival
from core.sources.health import SAMPLE
from core.sources.types import Entry
from core.store.desk import desks
from core.store.news import sources, stories
from core.tables.table import read_table


def open_sample_desk(connection: Connection, place: Place, editor: str, time_zone: str, now: datetime) -> bool:
    """Starts a desk if there is none. Returns whether it follows no source, and so was given the samples."""
    desk = desks.create(connection, place, editor, Schedule(time_zone=time_zone), now)
    if sources.followed(connection, desk.id):
        return False
    # Samples are no daily news, so no digest of them is owed or missed.
    desks.update(connection, desk.id, owed_since=now)
    _stock(connection, desk.id, now)
    return True


def _stock(connection: Connection, desk_id: int, now: datetime) -> None:
    """Stores the samples as having just come in."""
    sources.drop_own_source(connection, desk_id, SAMPLE)
    source_id = sources.own_source(connection, desk_id, SAMPLE, "samples", now)
    rows = read_table(Path(__file__).with_name("samples.csv"), ["headline", "url", "summary"])
    entries = [Entry(row["headline"], row["url"], domain_of(row["url"]), row["summary"]) for row in rows]
    arrivals = [Arrival(entry, now - timedelta(minutes=10 * n)) for n, entry in enumerate(entries)]
    stories.add_shares(connection, source_id, arrivals, now)
