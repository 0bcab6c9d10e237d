import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Keeps each test away from the developer's own data, tokens and proxies."""
    for name in list(os.environ):
        if name.startswith(("SLACK_", "DISCORD_")) or name == "DATABASE_URL":
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1,localhost")
    monkeypatch.setenv("NEWSDESK_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("NEWSDESK_CORPUS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("NEWSDESK_CORPUS names no folder of outside feeds, specifications and data")
    return Path(folder)
