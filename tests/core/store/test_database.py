import stat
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
