"""Tells whether a key is the one that the store has been used with, without holding the key."""

import hmac

from sqlalchemy import Connection, select

from core.store.database import upsert
from core.store.schema import key_checks


def is_usual(connection: Connection, name: str, key: bytes) -> bool:
    """Tells whether this is the usual key, which the first one to be asked about becomes."""
    digest = hmac.new(key, name.encode(), "sha256").hexdigest()
    connection.execute(upsert(connection, key_checks).values(name=name, digest=digest).on_conflict_do_nothing())
    return connection.scalar(select(key_checks.c.digest).filter_by(name=name)) == digest
