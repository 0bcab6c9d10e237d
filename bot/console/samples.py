"""Invented stories, so that a console desk has something to show before it follows a source."""

from datetime import datetime, timedelta
from pathlib import Path

from sqlalchemy import Connection

from core.domain.links import domain_of
from core.sources.arrivals import Arrival
from core.sources.health import SAMPLE
from core.sources.types import Entry
from core.store import sources, stories
from core.tables.table import read_table


def stock_with_samples(connection: Connection, desk_id: int, now: datetime) -> None:
    """They count as having just come in, whenever the desk is opened."""
    sources.drop_own_source(connection, desk_id, SAMPLE)
    source_id = sources.own_source(connection, desk_id, SAMPLE, "samples", now)
    rows = read_table(Path(__file__).with_name("samples.csv"), ["headline", "url"])
    entries = [Entry(row["headline"], row["url"], domain_of(row["url"])) for row in rows]
    arrivals = [Arrival(entry, now - timedelta(minutes=10 * n)) for n, entry in enumerate(entries)]
    stories.add_shares(connection, source_id, arrivals, now)
