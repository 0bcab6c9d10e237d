"""The data folder, which only its owner can read, and the database and key in it."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from bot.settings import Settings
from core.store.database import Database
from models.errors import UserError

KEY_FILE = "voter.key"


def prepare_home(settings: Settings) -> Path:
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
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
