"""Writes and restores a backup: a zip of the store as an SQLite file, the voter key and the trained models."""

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from bot.home import KEY_FILE, checked_voter_key, open_database, prepare_home, voter_key
from bot.settings import Settings
from core.store.backup import copy_store, restore_store
from core.store.database import Database, UnreadableError, is_damage
from models.errors import UserError

STORE_FILE = "newsdesk.db"
MODELS = "models"


@dataclass(frozen=True)
class Restored:
    replaced_saved_as: Path | None
    needs_restart: bool


def back_up(settings: Settings, path: Path, any_key: bool = False) -> None:
    if path.exists():
        raise UserError(f"{path} exists already. Give another name.")
    if not _in_use(settings):
        raise UserError(f"There is nothing to back up in {settings.home}. Check NEWSDESK_HOME.")
    with _scratch(settings, "The backup") as scratch:
        with closing(open_database(settings)) as live, closing(_store_in(scratch)) as copy:
            if not any_key:
                checked_voter_key(settings, live)
            copy_store(live, copy)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Written beside its place, which keeps it private and lets it appear whole or not at all.
        with tempfile.TemporaryDirectory(dir=path.parent) as beside:
            partial = Path(beside) / path.name
            with partial.open("wb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    _fill(archive, settings, scratch / STORE_FILE)
                file.flush()
                os.fsync(file.fileno())
            partial.chmod(0o600)
            partial.replace(path)


def restore(settings: Settings, path: Path, now: datetime) -> Restored:
    """Checks the whole backup, and saves what it is about to replace, before it changes anything."""
    with _scratch(settings, "Restoring") as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                key = archive.read(KEY_FILE)
                archive.getinfo(STORE_FILE)
                archive.extractall(scratch)
        except FileNotFoundError as error:
            raise UserError(f"There is no file {path}.") from error
        except (zipfile.BadZipFile, zlib.error, KeyError, EOFError) as error:
            raise UserError(f"{path} is damaged, or is not from `newsdesk backup`. Nothing was changed.") from error
        if settings.voter_key and voter_key(settings) != key:
            raise UserError("That backup has another voter key. Unset NEWSDESK_VOTER_KEY to use the backup's.")

        with closing(_store_in(scratch)) as backup:
            saved = _save_present(settings, now) if _in_use(settings) else None
            with closing(open_database(settings)) as live:
                restore_store(backup, live, now)

        needs_restart = saved is not None and (saved.is_dir() or voter_key(settings) != key)
        (scratch / KEY_FILE).chmod(0o600)
        (scratch / KEY_FILE).replace(settings.home / KEY_FILE)
        for file in _model_files(settings.home):
            file.unlink()
        for file in reversed(_model_files(scratch)):
            place = settings.home / file.relative_to(scratch)
            place.parent.mkdir(parents=True, exist_ok=True)
            file.replace(place)
    return Restored(saved, needs_restart)


def _save_present(settings: Settings, now: datetime) -> Path:
    """Backs up the present data. A damaged or too new database is moved into a folder, with its key and models."""
    place = settings.home / f"before-restore-{now:%Y%m%d-%H%M%S-%f}"
    try:
        back_up(settings, place.with_suffix(".zip"), any_key=True)
    except UnreadableError as error:
        if settings.database_url:
            raise UserError("This release cannot read the present database. Restore into an empty one.") from error
        place.mkdir()
        (place / KEY_FILE).write_bytes(voter_key(settings))
        if (settings.home / MODELS).exists():
            shutil.copytree(settings.home / MODELS, place / MODELS)
        for name in (f"{settings.sqlite_path.name}{ending}" for ending in ("-wal", "-shm", "")):
            if (settings.home / name).exists():
                (settings.home / name).replace(place / name)
        return place
    return place.with_suffix(".zip")


def _in_use(settings: Settings) -> bool:
    return bool(settings.database_url) or settings.sqlite_path.exists() or (settings.home / MODELS).exists()


def _fill(archive: zipfile.ZipFile, settings: Settings, store: Path) -> None:
    archive.write(store, STORE_FILE)
    archive.writestr(KEY_FILE, voter_key(settings))
    for file in _model_files(settings.home):
        archive.write(file, file.relative_to(settings.home))


def _model_files(home: Path) -> list[Path]:
    """Lists only what Newsdesk has put there. Each list of versions comes before the files that it names."""
    ledgers = sorted((home / MODELS).glob("*/versions.json"))
    return ledgers + [
        file for ledger in ledgers for file in sorted(ledger.parent.glob("[0-9]*.*")) if file.suffix != ".partial"
    ]


def _store_in(folder: Path) -> Database:
    db = Database(f"sqlite:///{folder / STORE_FILE}")
    db.migrate()
    return db


@contextmanager
def _scratch(settings: Settings, doing: str) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(dir=prepare_home(settings)) as folder:
            yield Path(folder)
    except (OSError, DBAPIError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error.orig).splitlines()[0]
        if isinstance(error, DBAPIError) and is_damage(error):
            raise UnreadableError(f"{doing} failed: {cause}. Restore an earlier backup.") from error
        raise UserError(f"{doing} failed: {cause}. Check the folder, its rights and the free space.") from error
