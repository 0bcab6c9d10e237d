"""Copies a whole store, between any two of SQLite and PostgreSQL, while the bot runs."""

from datetime import datetime

from sqlalchemy import Connection, func, select, text

from core.domain.chat import Place
from core.store.database import Database
from core.store.desk import follows
from core.store.posts.outbox import UNPOSTED
from core.store.posts.reactions import forget
from core.store.schema import desks, forgotten, metadata, outbox
from core.store.since_backup import read_later, write_later

ROWS_AT_ONCE = 2000


def copy_store(source: Database, target: Database) -> None:
    """Replaces the target's rows with the source's, as they were at one instant."""
    with source.engine.connect() as reading:
        if reading.dialect.name == "postgresql":  # SQLite's transactions are snapshots already.
            reading.execution_options(isolation_level="REPEATABLE READ")
        target.write_now(_replace_rows, reading)


def restore_store(backup: Database, target: Database, now: datetime) -> None:
    """Replaces the target's rows with the backup's, in one transaction.

    What the channels have been shown since is not posted again, and whoever has asked to be forgotten stays so.
    Members go on following just what they follow now.
    """
    with backup.engine.connect() as reading:
        target.write_now(_restore, reading, now)


def _restore(writing: Connection, reading: Connection, now: datetime) -> None:
    if writing.dialect.name == "postgresql":
        writing.execute(text(f"LOCK TABLE {', '.join(metadata.tables)} IN EXCLUSIVE MODE"))
    place = desks.c["platform", "workspace", "channel"]
    live = {row[2:]: row for row in writing.execute(select(*desks.c["id", "last_slot"], *place))}
    later = read_later(writing, reading)
    followed = follows.rows_of(writing)
    requests = select(*desks.c["platform", "workspace"], *forgotten.c["voter", "at"]).join_from(forgotten, desks)
    erasures = set(writing.execute(requests)) - set(reading.execute(requests))

    _replace_rows(writing, reading)

    for platform, workspace, voter, at in erasures:
        forget(writing, Place(platform, workspace, ""), voter, at)
    writing.execute(outbox.update().where(outbox.c.state.in_(UNPOSTED)).values(state="unknown"))
    restored = {row[1:]: row.id for row in writing.execute(select(desks.c.id, *place))}
    for where, desk_id in restored.items():
        # Without a record of what came after the backup, today's digest may have gone out already.
        last_slot = live[where].last_slot if where in live else None
        known = {"last_slot": last_slot} if last_slot else {"owed_since": now}
        writing.execute(desks.update().filter_by(id=desk_id).values(known))
    desk_ids = {row.id: restored[where] for where, row in live.items() if where in restored}
    write_later(writing, later, desk_ids)
    follows.restore(writing, followed, desk_ids, now)


def _replace_rows(writing: Connection, reading: Connection) -> None:
    for table in reversed(metadata.sorted_tables):
        writing.execute(table.delete())
    for table in metadata.sorted_tables:
        rows = reading.execute(select(table).execution_options(yield_per=ROWS_AT_ONCE))
        for some in rows.mappings().partitions():
            writing.execute(table.insert(), [dict(row) for row in some])
        if writing.dialect.name == "postgresql" and "id" in table.c:
            # Rows that bring their own ids leave PostgreSQL's counter behind.
            counter = func.pg_get_serial_sequence(table.name, "id")
            writing.execute(select(func.setval(counter, func.greatest(func.max(table.c.id), func.nextval(counter)))))
