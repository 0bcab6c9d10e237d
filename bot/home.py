"""Opens the data folder, which only its owner can read, and the database and key in it."""

import os
import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

from bot.settings import Settings
from core.store import voter_key as keys
from core.store.database import Database
from models.errors import UserError

KEY_FILE = "voter.key"
SHORTEST_KEY = 16  # bytes


def prepare_home(settings: Settings) -> Path:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        held = settings.home.stat()
        # Closing /tmp would lock others out, and files that root left behind would lock the bot out.
        if held.st_mode & stat.S_ISVTX or (hasattr(os, "geteuid") and held.st_uid != os.geteuid()):
            raise UserError(
                f"The data folder {settings.home} is shared, or is another user's. "
                "Run this as its owner, or set NEWSDESK_HOME to a folder of its own."
            )
        settings.home.chmod(0o700)
    except OSError as error:
        raise UserError(
            f"The data folder {settings.home} cannot be used ({error.strerror}). Set NEWSDESK_HOME to one of your own."
        ) from error
    return settings.home


def open_database(settings: Settings) -> Database:
    prepare_home(settings)
    db = Database(settings.store_url)
    db.migrate()
    return db


def checked_voter_key(settings: Settings, db: Database) -> bytes:
    """Returns the database's own key. Under another, members would count twice and `forget me` would miss votes."""
    key = voter_key(settings)
    if len(key) < SHORTEST_KEY:
        raise UserError(
            f"The voter key {settings.home / KEY_FILE} is empty or cut short. Copy it back from a backup. "
            "If it is lost, see docs/operating.md."
        )
    with db.explaining_errors():
        is_usual = db.write_now(keys.is_usual, "voter", key)
    if not is_usual:
        raise UserError(
            f"This database was used with another voter key. Put its {KEY_FILE} in {settings.home}, or that file's "
            "text in NEWSDESK_VOTER_KEY. If it is lost, see docs/operating.md."
        )
    return key


def voter_key(settings: Settings) -> bytes:
    """Reads or makes the key. It is kept outside the database, so that a copy of that alone does not tell who voted."""
    if settings.voter_key:
        return settings.voter_key.get_secret_value().encode()
    path = prepare_home(settings) / KEY_FILE
    try:
        if not path.exists():
            _make_key(path)
        return path.read_bytes().strip()
    except OSError as error:
        raise UserError(
            f"The voter key {path} cannot be used ({error.strerror}). Check its owner, its rights and the free space."
        ) from error


def _make_key(path: Path) -> None:
    # It is linked into place, so that the key is whole, and the first of two processes decides it.
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
        file.write(secrets.token_hex(32))
        file.flush()
        os.fsync(file.fileno())
        os.link(file.name, path)
