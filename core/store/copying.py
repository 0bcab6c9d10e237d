"""Copies a whole store, between any two of SQLite and PostgreSQL, while the bot runs."""

from datetime import datetime

from sqlalchemy import Connection, func, select, text

from core.store.database import Database
from core.store.outbox import UNPOSTED
from core.store.schema import desks, metadata, outbox, shown

ROWS_AT_ONCE = 2000


def copy_store(source: Database, target: Database) -> None:
    """As of one instant."""
    with source.engine.connect() as reading:
        if reading.dialect.name == "postgresql":  # SQLite's transactions are snapshots already.
            reading.execution_options(isolation_level="REPEATABLE READ")
        target.write_now(_replace_rows, reading)


def restore_store(backup: Database, target: Database, now: datetime) -> None:
    """In one transaction. What the channels have been shown since the backup is not posted again."""
    with backup.engine.connect() as reading:
        target.write_now(_restore, reading, now)


def _restore(writing: Connection, reading: Connection, now: datetime) -> None:
    if writing.dialect.name == "postgresql":
        writing.execute(text(f"LOCK TABLE {', '.join(metadata.tables)} IN EXCLUSIVE MODE"))
    place = desks.c["platform", "workspace", "channel"]
    last_dates = {tuple(row[1:]): row[0] for row in writing.execute(select(desks.c.last_date, *place))}
    lasting = shown.c["link_hash", "link_key", "headline", "source_ids", "dated_at", "shown_at"]
    backed_up_until = reading.scalar(select(func.max(shown.c.shown_at)))
    later = select(*place, *lasting).join_from(shown, desks)
    shown_since = writing.execute(later.where(shown.c.shown_at > backed_up_until) if backed_up_until else later).all()

    _replace_rows(writing, reading)

    writing.execute(outbox.update().where(outbox.c.state.in_(UNPOSTED)).values(state="unknown"))
    restored = {tuple(row[1:]): row[0] for row in writing.execute(select(desks.c.id, *place))}
    for where, desk_id in restored.items():
        # Without a record of what came after the backup, today's digest may have gone out already.
        known = {"last_date": last_dates[where]} if last_dates.get(where) else {"owed_since": now}
        writing.execute(desks.update().filter_by(id=desk_id).values(known))
    carried = [
        dict(zip(lasting.keys(), row[3:], strict=True), desk_id=restored[where])
        for row in shown_since
        if (where := tuple(row[:3])) in restored
    ]
    if carried:
        writing.execute(shown.insert(), carried)


def _replace_rows(writing: Connection, reading: Connection) -> None:
    for table in reversed(metadata.sorted_tables):
        writing.execute(table.delete())
    for table in metadata.sorted_tables:
        rows = reading.execute(select(table).execution_options(yield_per=ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            writing.execute(table.insert(), some)
        if writing.dialect.name == "postgresql" and "id" in table.c:
            # Rows that bring their own ids leave PostgreSQL's counter behind.
            counter = func.pg_get_serial_sequence(table.name, "id")
            writing.execute(select(func.setval(counter, func.greatest(func.max(table.c.id), func.nextval(counter)))))
