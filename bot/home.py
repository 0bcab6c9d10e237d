"""The data folder, which only its owner can read, and the database and key in it."""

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
    """Under another key, members would count twice and `forget me` would miss their earlier votes."""
    key = voter_key(settings)
    if not db.write_now(keys.is_usual, "voter", key):
        raise UserError(
            f"This database was used with another voter key. Put its {KEY_FILE} in {settings.home}, or that file's "
            "text in NEWSDESK_VOTER_KEY. If it is lost, see docs/operating.md."
        )
    return key


def voter_key(settings: Settings) -> bytes:
    """Kept outside the database, so that a copy of the database alone does not tell who voted."""
    if settings.voter_key:
        return settings.voter_key.get_secret_value().encode()
    path = prepare_home(settings) / KEY_FILE
    if not path.exists():
        # Linked into place, so that the key is whole, and the first of two processes decides it.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
            file.write(secrets.token_hex(32))
            file.flush()
            os.fsync(file.fileno())
            os.link(file.name, path)
    return path.read_bytes().strip()
