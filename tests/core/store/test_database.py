import stat
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from bot.home import open_database
from bot.settings import Settings
from core.store.schema import metadata
from models.errors import UserError


def test_the_migrations_make_todays_schema(database_url):
    with closing(open_database(Settings(database_url=database_url))) as db:
        db.migrate()
        assert db.read_now(lambda connection: compare_metadata(MigrationContext.configure(connection), metadata)) == []


def test_only_its_owner_can_read_the_data_folder():
    Settings().home.mkdir(mode=0o755)
    open_database(Settings()).close()
    assert stat.S_IMODE(Settings().home.stat().st_mode) == 0o700


def test_a_database_from_a_newer_release_is_left_alone():
    with closing(open_database(Settings())) as db:
        db.write_now(lambda connection: connection.execute(text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(UserError, match="newer Newsdesk"):
        open_database(Settings())


def test_a_file_that_is_no_database_is_named_and_kept():
    settings = Settings()
    settings.home.mkdir()
    settings.sqlite_path.write_text("my notes " * 100)
    with pytest.raises(UserError, match="not a database"):
        open_database(settings)
    assert settings.sqlite_path.read_text().startswith("my notes")


@pytest.mark.parametrize("url", ["hunter2", "mysql://me:hunter2@localhost/x", "postgres://me:hunter2@/x?host={folder}"])
def test_a_bad_database_url_is_named_without_its_password(url, tmp_path):
    with pytest.raises(UserError, match=r"DATABASE_URL|cannot be opened") as raised:
        open_database(Settings(database_url=url.format(folder=tmp_path)))
    assert "hunter2" not in str(raised.value)


def read_only(database_url):
    if database_url:
        return f"{database_url}%20-cdefault_transaction_read_only%3Don"
    return f"sqlite:///file:{Settings().sqlite_path}?mode=ro&uri=true"


def test_a_read_only_database_is_refused_at_the_start(database_url):
    open_database(Settings(database_url=database_url)).close()
    with pytest.raises(UserError, match=r"cannot be opened: .*read-?only"):
        open_database(Settings(database_url=read_only(database_url)))


async def test_a_write_waits_while_the_database_is_read_only(database_url):
    with closing(open_database(Settings(database_url=database_url))) as db:
        is_postgres = bool(database_url)
        states = iter([True, True, False])

        def write(connection):
            refuses = next(states)
            if not is_postgres:
                connection.exec_driver_sql(f"PRAGMA query_only={refuses}")
            elif refuses:
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            try:
                return connection.execute(text("UPDATE alembic_version SET version_num = version_num")).rowcount
            finally:
                if not is_postgres:
                    connection.exec_driver_sql("PRAGMA query_only=false")

        assert await db.write_retrying(write) == 1


def test_a_missing_postgresql_driver_is_named_with_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(UserError, match=r"driver is not installed.*\[postgres]"):
        open_database(Settings(database_url="postgresql://me@localhost/x"))
