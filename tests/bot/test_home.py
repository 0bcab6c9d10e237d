from contextlib import closing

import pytest

from bot.backup import back_up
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
