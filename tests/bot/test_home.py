from contextlib import closing
from datetime import UTC, datetime

import pytest

from bot.backup import back_up, restore
from bot.home import KEY_FILE, checked_voter_key, open_database, prepare_home
from bot.settings import Settings
from models.errors import UserError


def test_a_lost_voter_key_is_not_silently_replaced(database_url, tmp_path):
    settings = Settings(database_url=database_url)
    with closing(open_database(settings)) as db:
        key = checked_voter_key(settings, db)
        (settings.home / KEY_FILE).unlink()
        for use in (lambda: checked_voter_key(settings, db), lambda: back_up(settings, tmp_path / "backup.zip")):
            with pytest.raises(UserError, match="another voter key"):
                use()
        assert checked_voter_key(Settings(voter_key=key.decode()), db) == key


def test_a_shared_folder_is_refused_and_left_open(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    shared.chmod(0o1777)
    with pytest.raises(UserError, match="is shared"):
        prepare_home(Settings(home=shared))
    assert shared.stat().st_mode & 0o7777 == 0o1777


@pytest.mark.parametrize("address", ["me@/x?host=/nowhere&password=s3cret", "me:p@s3cret@db.invalid/x"])
def test_a_database_that_cannot_be_opened_is_named_without_its_password(address):
    with pytest.raises(UserError) as raised:
        open_database(Settings(database_url=f"postgresql://{address}"))
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("text", ["", "\n", "0f3a"])
def test_an_empty_voter_key_is_refused_and_a_backup_brings_it_back(text, tmp_path):
    settings = Settings()
    with closing(open_database(settings)) as db:
        key = checked_voter_key(settings, db)
        back_up(settings, tmp_path / "backup.zip")
        (settings.home / KEY_FILE).write_text(text)
        with pytest.raises(UserError, match="empty or cut short"):
            checked_voter_key(settings, db)
        restore(settings, tmp_path / "backup.zip", datetime.now(UTC))
        assert checked_voter_key(settings, db) == key


def test_a_voter_key_that_cannot_be_read_is_named():
    settings = Settings()
    with closing(open_database(settings)) as db:
        (settings.home / KEY_FILE).mkdir()  # Unlike a file's rights, this stops root too.
        with pytest.raises(UserError, match=r"voter\.key cannot be used"):
            checked_voter_key(settings, db)
