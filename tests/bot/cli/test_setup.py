import base64
import json
from urllib.parse import parse_qs, urlsplit

import discord
import jsonschema
import pytest
from typer.testing import CliRunner

from bot.cli.setup import commands
from bot.slack.manifest import SLASH_COMMANDS, slash_commands
from core.commands.catalogue import SPECS
from models.errors import UserError


def setup(*arguments):
    return CliRunner().invoke(commands, ["setup", *arguments], catch_exceptions=False)


def test_the_manifest_has_each_command_under_the_prefix_and_no_scope_that_reads_messages(monkeypatch):
    monkeypatch.setenv("NEWSDESK_COMMAND_PREFIX", "nd-")
    result = setup("slack")
    manifest = json.loads(result.stdout)
    hints = {command["command"]: command["usage_hint"] for command in manifest["features"]["slash_commands"]}
    assert set(hints) == {"/nd-score", "/nd-sentiment", "/nd-generate", "/nd-newsdesk"}
    assert hints["/nd-generate"].startswith("title")
    assert not [scope for scope in manifest["oauth_config"]["scopes"]["bot"] if "history" in scope]
    assert manifest["settings"]["socket_mode_enabled"]
    assert "/nd-newsdesk add" in result.stderr


def test_the_manifest_agrees_with_the_commands():
    groups = slash_commands(SPECS)
    assert SLASH_COMMANDS.keys() == groups.keys()
    for word, (description, hint) in SLASH_COMMANDS.items():
        if len(groups[word]) == 1:
            assert description == groups[word][0].summary
        else:
            assert {f"{word} {verb}" for verb in hint.split(" | ")} <= {spec.name for spec in groups[word]}


def test_the_manifest_fits_slacks_schema(corpus):
    schema = json.loads((corpus / "specs/slack-manifest/manifest.schema.1.0.0.json").read_text())
    jsonschema.validate(json.loads(setup("slack").stdout), schema)


@pytest.mark.parametrize("prefix", ["My Desk", "/nd", "x" * 23])
def test_a_prefix_that_slack_would_refuse_is_explained(monkeypatch, prefix):
    monkeypatch.setenv("NEWSDESK_COMMAND_PREFIX", prefix)
    with pytest.raises(UserError, match="NEWSDESK_COMMAND_PREFIX"):
        setup("slack")


def test_the_invite_link_takes_its_id_from_the_token_and_asks_for_little(monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", base64.b64encode(b"1234567890123456789").decode().rstrip("=") + ".x.secret")
    result = setup("discord")
    query = parse_qs(urlsplit(result.stdout.strip()).query)
    assert (query["client_id"], query["scope"]) == (["1234567890123456789"], ["bot applications.commands"])
    asked = discord.Permissions(int(query["permissions"][0]))
    assert asked.add_reactions and asked.read_message_history
    assert not (asked.administrator or asked.mention_everyone or asked.manage_messages)
    assert "secret" not in result.output


def test_without_a_token_the_steps_say_how_to_get_one():
    assert "Reset Token" in setup("discord").stderr
    assert "client_id=42&" in setup("discord", "--application-id", "42").stdout


def test_something_else_in_place_of_the_token_is_explained(monkeypatch):
    monkeypatch.setenv("DISCORD_TOKEN", "a-client-secret")
    with pytest.raises(UserError, match="not a bot token"):
        setup("discord")
