import gc
import itertools
import os
import uuid
from pathlib import Path

import psycopg
import pytest
from hypothesis import settings

from bot.settings import Settings
from core.digest.feedback import _vectors_of
from models.nn.hub import choose_encoder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

GIVEN = Settings()
COLLECTOR_THRESHOLDS = gc.get_threshold()
COLLECT_NOW = itertools.cycle([False] * 24 + [True])
choose_encoder(GIVEN.encoder, GIVEN.precision)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Keeps each test away from the developer's own data, tokens and proxies."""
    for name in list(os.environ):
        if name.startswith(("SLACK_", "DISCORD_")) or name == "DATABASE_URL":
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.setenv("NEWSDESK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NEWSDESK_FETCH_PAGES", "off")  # The feeds' links lead to no server of ours.
    monkeypatch.chdir(tmp_path)
    yield
    choose_encoder(GIVEN.encoder, GIVEN.precision)  # A command that the test ran may have chosen another.
    _vectors_of.cache_clear()  # Its keys hold the test's models.
    # The bot slows the collector down, which would keep every later test's models in memory.
    gc.unfreeze()
    gc.set_threshold(*COLLECTOR_THRESHOLDS)
    if next(COLLECT_NOW):  # It counts objects, and so overlooks the few large tensors that each test leaves in a cycle.
        gc.collect()


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("NEWSDESK_CORPUS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("NEWSDESK_CORPUS names no folder of outside feeds, specifications and data")
    return Path(folder)


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    """None for the default SQLite file; then an empty schema on the server that NEWSDESK_TEST_POSTGRES names."""
    if request.param == "sqlite":
        yield None
        return
    server = os.environ.get("NEWSDESK_TEST_POSTGRES")
    if not server:
        pytest.skip("NEWSDESK_TEST_POSTGRES names no PostgreSQL server")
    schema = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
        yield f"{server}?options=-csearch_path%3D{schema}"
        connection.execute(f"DROP SCHEMA {schema} CASCADE")
