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
        f"DATABASE_USER=app\nDISCORD_TOKENS=2\nHOME=/srv\nLOG_LEVEL=trace\nEDITORS=vim\n{CLEAN}".encode(),
        b"export DISCORD_TOKEN = 'abc.def' # bot\nNEWSDESK_EDITORS=\"U1, U2\"\nnewsdesk_time_zone=paris",
        CLEAN.replace("abc.def", "“abc.def” ").encode(),
    ],
    ids=["clean", "notepad", "shared with other programs", "by hand", "curly quotes"],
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
        ('DATABASE_URL="sqlite:///C:\\newsdesk\\s3cret"', "single quotes"),
        ('DISCORD_TOKEN="s3cret\\tx"', "^DISCORD_TOKEN is wrong"),
        ("NEWSDESK_PREFIX=s3cret", "NEWSDESK_PREFIX in .env is no setting"),
    ],
)
def test_a_bad_setting_is_named_without_its_value(line, cause):
    Path(".env").write_text(line)
    with pytest.raises(UserError, match=cause) as raised:
        load_settings()
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_an_env_file_in_another_encoding_is_refused(encoding):
    Path(".env").write_text(f"# Büro\n{CLEAN}", encoding)
    with pytest.raises(UserError, match="Save it as UTF-8"):
        load_settings()


def test_the_environment_wins_over_the_file_and_is_left_as_it_was():
    os.environ["NEWSDESK_EDITORS"] = "U9"
    before = dict(os.environ)
    Path(".env").write_text(f"{CLEAN}HOME=/srv\nLOG_LEVEL=trace")
    settings = load_settings()
    assert (settings.editors, settings.log_level, settings.home) == (("U9",), "INFO", Path(before["NEWSDESK_HOME"]))
    assert os.environ == before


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
