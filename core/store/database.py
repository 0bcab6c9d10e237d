"""Opens SQLite or PostgreSQL, migrates it, and runs transactions off the event loop."""

import asyncio
import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import (
    JSON,
    ColumnElement,
    Connection,
    LargeBinary,
    Row,
    Select,
    Table,
    cast,
    create_engine,
    event,
    func,
    make_url,
    select,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, InternalError, OperationalError

from core.domain.backoff import back_off
from models.errors import UserError

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]

MIGRATION_LOCK = 0x6E657773  # Any number that other programs on the server do not use.
OLDEST_SQLITE = (3, 37)  # Earlier ones cut joined vectors short.
CONNECTIONS = 10  # one for each thread that uses the store
FIRST_RETRY, LONGEST_RETRY = 0.1, 10.0  # seconds
PASSING_FAULTS = (OperationalError, InternalError)  # PostgreSQL raises the second while it is read-only.


class UnreadableError(UserError):
    """The database is damaged, or newer than this program."""


class Database:
    """Runs functions of a connection, each in a transaction, on the caller's thread or off the event loop."""

    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
            if parsed.drivername in ("postgres", "postgresql"):  # as hosting services spell it
                parsed = parsed.set(drivername="postgresql+psycopg")
            # Parameters hold feed addresses, which must not reach a log by way of an error.
            self.engine = create_engine(
                parsed, hide_parameters=True, pool_size=CONNECTIONS, pool_pre_ping=parsed.drivername != "sqlite"
            )
        except (ArgumentError, ValueError, ImportError) as error:
            if isinstance(error, ImportError) and parsed.drivername == "postgresql+psycopg":
                raise UserError(
                    "DATABASE_URL names PostgreSQL, whose driver is not installed. "
                    "In Newsdesk's folder, run: pip install --constraint constraints.txt '.[postgres]'"
                ) from error
            raise UserError("DATABASE_URL must look like postgresql://user:password@host/name.") from error
        if "@" in (parsed.host or ""):
            raise UserError("DATABASE_URL has more than one @. In a password, write it as %40.")
        # Never the whole address, whose options may hold a password.
        self.name = "/".join(filter(None, (parsed.host, parsed.database)))
        if self.engine.dialect.name == "sqlite":
            if sqlite3.sqlite_version_info < OLDEST_SQLITE:
                raise UserError(f"This Python has SQLite {sqlite3.sqlite_version}. Newsdesk needs 3.37, or PostgreSQL.")
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
        self._writing_engine = self.engine.execution_options(writing=True)
        self._readers = ThreadPoolExecutor(4, "store-read")
        self._writer = ThreadPoolExecutor(1, "store-write")
        # SQLite waits for its own lock by sleeping, so that one is left to be contended only between processes.
        self._write_turn = threading.Lock() if self.engine.dialect.name == "sqlite" else nullcontext()
        self._retry_turn = asyncio.Lock()

    def migrate(self) -> None:
        """Brings the schema up to date, and proves that the database can be written."""
        try:
            with self.explaining_errors():
                self.write_now(_upgrade)
        except CommandError as error:
            raise UnreadableError(
                "A newer Newsdesk wrote this database. Upgrade, or restore an older backup."
            ) from error

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Turns the driver's errors into messages for the operator."""
        try:
            yield
        except DBAPIError as error:
            message = f"The database {self.name} cannot be opened: {str(error.orig).splitlines()[0]}"
            if getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
                message += ". Let this user write to it, and to its -wal and -shm files, which take on its rights."
            raise (UnreadableError if is_damage(error) else UserError)(message) from error

    def read_now(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self.engine.connect() as connection:
            return work(connection, *args, **kwargs)

    def write_now(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self._write_turn, self._writing_engine.begin() as connection:
            return work(connection, *args, **kwargs)

    async def read(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        job = partial(self.read_now, work, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._readers, job)

    async def write(self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        job = partial(self.write_now, work, *args, **kwargs)
        # Shielded, so that shutting down does not drop a vote or a receipt that is waiting its turn.
        return await asyncio.shield(asyncio.get_running_loop().run_in_executor(self._writer, job))

    async def write_retrying(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Writes what only this process knows, and so waits out a full disk, or a database down or read-only."""
        try:
            return await self.write(work, *args, **kwargs)
        except PASSING_FAULTS as error:
            if not self._retry_turn.locked():
                log.error("The database cannot be written (%s). Votes and receipts wait in memory.", error.orig)
        async with self._retry_turn:
            failures = 0
            while True:
                try:
                    return await self.write(work, *args, **kwargs)
                except PASSING_FAULTS:
                    failures += 1
                    await asyncio.sleep(back_off(failures, FIRST_RETRY, LONGEST_RETRY))

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()
        self.engine.dispose()


def is_damage(error: DBAPIError) -> bool:
    """Tells a broken SQLite file, which raises this very class, from a lock or a full disk, which raise subclasses."""
    return type(error.orig) is sqlite3.DatabaseError


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Returns an insert that has the `on_conflict_…` methods, which both databases spell alike."""
    return postgresql.insert(table) if connection.dialect.name == "postgresql" else sqlite.insert(table)


def in_one_row(connection: Connection, query: Select, given: Mapping[str, object] | None = None) -> Sequence[Any]:
    """Fetches each column as a list, or its bytes end to end. Without rows, a value may be None.

    SQLite's driver gives up the interpreter for every value that it fetches, and must then wait for any busy thread.
    """
    return connection.execute(_as_one_row(connection.dialect.name, query), given).one()


@lru_cache(maxsize=16)
def _as_one_row(dialect: str, query: Select) -> Select:
    return query.with_only_columns(*(_gathered(dialect, column) for column in query.selected_columns))


def _gathered(dialect: str, column: ColumnElement[Any]) -> ColumnElement[Any]:
    if not isinstance(column.type, LargeBinary):
        return (func.json_group_array if dialect == "sqlite" else func.json_agg)(column, type_=JSON)
    if dialect == "sqlite":
        return cast(func.group_concat(column, ""), LargeBinary)
    return func.string_agg(column, b"", type_=LargeBinary)


def in_chunks(values: Sequence[T], size: int = 1000) -> Iterator[Sequence[T]]:
    return (values[start : start + size] for start in range(0, len(values), size))


def migration_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


def _upgrade(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
    command.upgrade(migration_config(connection), "head")
    # With nothing to migrate, a read-only database would otherwise pass, and fail at the first vote.
    connection.exec_driver_sql("UPDATE alembic_version SET version_num = version_num")


def _configure_sqlite(connection: sqlite3.Connection, _record: Any) -> None:
    connection.isolation_level = None  # `_begin_sqlite` starts transactions instead.
    # secure_delete overwrites erased votes, which would otherwise stay readable in the file.
    # Each connection has a cache, which another's write empties. The system's own does the work.
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON", "cache_size=-512"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    # A writer takes the lock at once: upgrading a read lock fails, without waiting, if another process has written.
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN")
