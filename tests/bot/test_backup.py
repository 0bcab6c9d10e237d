import sqlite3
import stat
import zipfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from bot.backup import back_up, restore
from bot.settings import Settings
from models.errors import UserError
from models.versions import Versions
from tests.support.office import FOOD, MONDAY, SPACE, cards, headlines, open_office


async def desk_with_a_vote(office):
    await office.say(f"add {office.feed(SPACE[:1])}")
    [card] = cards(await office.wait(hours=2))
    await office.react(card)
    return card


async def test_a_running_bot_is_backed_up_and_restored_without_a_repeat(database_url, tmp_path):
    async with open_office(database_url) as office:
        card = await desk_with_a_vote(office)
        versions = Versions(office.settings.home)
        versions.add("classifier", lambda path: path.write_text("weights"), {})
        back_up(office.settings, file := tmp_path / "backup.zip")
        assert stat.S_IMODE(file.stat().st_mode) == 0o600

        office.feed(SPACE[1:2])
        await office.wait(days=1)
        await office.react(card, "👎", member="bob")
        versions.add("classifier", lambda path: path.write_text("later"), {})
        (own := office.settings.home / "models" / "my-encoder").mkdir()
        (own / "model.safetensors").write_text("mine")
        restored = restore(office.settings, file, office.now)

        assert await office.votes() == [(SPACE[0], 1)]
        assert [version.path.read_text() for version in versions.all("classifier")] == ["weights"]
        assert (own / "model.safetensors").read_text() == "mine"
        assert zipfile.is_zipfile(restored.replaced_saved_as) and not restored.needs_restart
        assert await office.wait(hours=1) == []
        office.feed(FOOD[:1])
        assert headlines(await office.wait(days=1)) == FOOD[:1]


async def test_a_backup_moves_an_installation_to_another_machine_and_database(database_url, tmp_path, monkeypatch):
    async with open_office() as old:
        card = await desk_with_a_vote(old)
        back_up(old.settings, tmp_path / "backup.zip")
    monkeypatch.setenv("NEWSDESK_HOME", str(tmp_path / "new"))
    restore(Settings(database_url=database_url), tmp_path / "backup.zip", old.now)
    async with open_office(database_url) as new:
        new.now = old.now
        await new.react(card, "👍")  # The restart's read-back found an empty channel.
        await new.react(card, "❤️")
        assert await new.votes() == [(SPACE[0], 1)]
        await new.say(f"add {new.feed(FOOD[:1], 'food')}")
        assert headlines(await new.wait(days=1)) == FOOD[:1]


async def test_a_damaged_backup_changes_nothing_and_no_backup_is_overwritten(tmp_path):
    async with open_office() as office:
        await desk_with_a_vote(office)
        back_up(office.settings, file := tmp_path / "backup.zip")
        with pytest.raises(UserError, match="exists already"):
            back_up(office.settings, file)
        whole = file.read_bytes()
        for damaged in (whole[: len(whole) // 2], whole[:200] + bytes(50) + whole[250:], b""):
            file.write_bytes(damaged)
            with pytest.raises(UserError, match="Nothing was changed"):
                restore(office.settings, file, office.now)
        assert await office.votes() == [(SPACE[0], 1)]


def test_an_empty_data_folder_makes_no_backup(tmp_path):
    with pytest.raises(UserError, match="nothing to back up"):
        back_up(Settings(), tmp_path / "backup.zip")


async def test_what_the_first_schema_stored_opens_whole(database_url):
    restore(Settings(database_url=database_url), Path(__file__).parent / "stored" / "schema-0001.zip", MONDAY)
    async with open_office(database_url, now=MONDAY + timedelta(days=8)) as office:
        assert await office.votes() == [(FOOD[0], -1), (SPACE[0], 1)]
        expected = {
            "schedule": "07:30 weekdays (Europe/London)",
            "set": "Editors: admins, @ann",
            "sources": "Wire (127.0.0.1) · 1 of 4 shown were liked",
            "like": "astronomy",
            "mute": "crypto",
            "watch INTC list": "neutral (corrected) · Intel profit jumps",
            f"why {office.link(SPACE[1])}": "Shown on Monday 4 January",
            "score A new telescope": "This desk",
        }
        for line, text in expected.items():
            assert text in await office.say(line)


async def test_whoever_was_forgotten_since_the_backup_stays_so(database_url, tmp_path):
    async with open_office(database_url) as office:
        await desk_with_a_vote(office)
        back_up(office.settings, file := tmp_path / "backup.zip")
        await office.wait(hours=1)
        await office.say("forget me", "ann")
        restore(office.settings, file, office.now)
        await office.restart()
        assert await office.votes() == []


@pytest.mark.parametrize("fault", ["header", "pages", "newer"])
async def test_a_database_that_cannot_be_read_is_set_aside_and_replaced(tmp_path, fault):
    async with open_office() as office:
        await desk_with_a_vote(office)
        back_up(office.settings, file := tmp_path / "backup.zip")
    path = office.settings.sqlite_path
    if fault == "newer":
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("UPDATE alembic_version SET version_num = '9999'")
    else:
        whole, kept = path.read_bytes(), 0 if fault == "header" else 20_000
        path.write_bytes(whole[:kept] + b"x" * (len(whole) - kept))
    broken = path.read_bytes()
    restored = restore(office.settings, file, office.now)
    assert (restored.replaced_saved_as / path.name).read_bytes() == broken and restored.needs_restart
    async with open_office() as office:
        assert "1 of 1 shown were liked" in await office.say("sources")
