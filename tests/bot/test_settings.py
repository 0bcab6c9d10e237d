import logging
import os
import re
from pathlib import Path

import pytest

from bot.logs import SecretlessFormatter
from bot.settings import Settings, load_settings
from models.errors import UserError

EXAMPLE = (Path(__file__).parents[2] / ".env.example").read_text()
CLEAN = "DISCORD_TOKEN=abc.def\nNEWSDESK_EDITORS=U1,U2\nNEWSDESK_TIME_ZONE=Europe/Paris\n"


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))


def test_the_example_explains_every_setting_and_changes_none():
    names = {field.validation_alias or f"NEWSDESK_{name.upper()}" for name, field in Settings.model_fields.items()}
    assert set(re.findall(r"^(\w+)=$", EXAMPLE, re.MULTILINE)) == names
    defaults = load_settings()
    Path(".env").write_text(EXAMPLE)
    assert load_settings() == defaults


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"# Schlüssel für die Büros\n{CLEAN}".encode("cp1252"),
        b"export DISCORD_TOKEN = 'abc.def' # bot\nNEWSDESK_EDITORS=\"U1, U2\"\nnewsdesk_time_zone=paris",
        CLEAN.replace("abc.def", "“abc.def” ").encode(),
    ],
    ids=["clean", "notepad", "powershell", "windows code page", "by hand", "curly quotes"],
)
def test_an_env_file_is_read_as_people_save_it(saved):
    Path(".env").write_bytes(saved)
    settings = load_settings()
    read = (settings.discord_token.get_secret_value(), settings.editors, settings.time_zone)
    assert read == ("abc.def", ("U1", "U2"), "Europe/Paris")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("NEWSDESK_HEALTH_PORT=s3cret", "NEWSDESK_HEALTH_PORT"),
        ("NEWSDESK_VOTER_KEY=s3cret", "NEWSDESK_VOTER_KEY"),
        ("NEWSDESK_TIME_ZONE=Mars", "NEWSDESK_TIME_ZONE"),
        ("# Discord\nDISCORD_TOKEN: s3cret", "line 2"),
        ("s3cret", "line 1"),
        ("SLACK_TOKEN=s3cret", "Did you mean SLACK_"),
        ('NEWSDESK_HOME="C:\\newsdesk\\s3cret"', "single quotes"),
        ("DATABASE_URL=postgresql://me:${UNSET_HERE}@s3cret/x", "set neither"),
        ("NEWSDESK_PREFIX=s3cret", "NEWSDESK_PREFIX is no setting"),
        ("DISCORD_BOT_TOKEN=s3cret", "Did you mean DISCORD_TOKEN"),
    ],
)
def test_a_bad_setting_is_named_without_its_value(line, cause):
    Path(".env").write_text(line)
    with pytest.raises(UserError, match=cause) as raised:
        load_settings()
    assert "s3cret" not in str(raised.value)


def test_no_token_or_address_secret_reaches_a_log():
    text = "tok.en failed on https://me:pw@feeds.example/key/123?k=v and postgresql://me:pw@db/x"
    line = SecretlessFormatter(Settings(discord_token="tok.en")).format(logging.makeLogRecord({"msg": text}))
    assert line.endswith("[secret] failed on https://feeds.example and postgresql://db")


def test_variables_are_expanded_and_an_empty_one_hides_nothing(tmp_path):
    del os.environ["NEWSDESK_HOME"]
    os.environ |= {"HOME": str(tmp_path), "DISCORD_TOKEN": ""}
    Path(".env").write_text(
        'SECRET=abc\nDISCORD_TOKEN=${SECRET}\nNEWSDESK_HOME=$HOME/desk\nNEWSDESK_EDITORS=["U1","@U2"]'
    )
    settings = load_settings()
    assert (settings.discord_token.get_secret_value(), settings.editors) == ("abc", ("U1", "U2"))
    assert settings.home == tmp_path / "desk"
    assert Settings(allowed_hosts="[::1]").allowed_hosts == ("[::1]",)
