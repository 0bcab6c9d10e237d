"""Discord on simcord: a server with a channel and members, and a check of what the bot sent."""

import json
import os
import re
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import discord
import jsonschema


def populate(env, name="Example"):
    guild = env.create_guild(name)
    managers = guild.create_role("Managers", permissions=discord.Permissions(manage_guild=True))
    return SimpleNamespace(
        guild=guild,
        channel=guild.create_text_channel("news"),
        manager=guild.add_member(env.create_user("manager"), roles=[managers]),
        member=guild.add_member(env.create_user("member")),
    )


def channel_denying(env, guild, **denied):
    """A channel in which the bot, and only the bot, has these permissions set to False."""
    return guild.create_text_channel("closed", overwrites={env.bot.user: discord.PermissionOverwrite(**denied)})


def check_requests(requests):
    """No message may allow a mention. Where NEWSDESK_CORPUS has Discord's OpenAPI file, each body must fit it."""
    for request in requests:
        body = request.json
        if isinstance(body, dict) and (body.get("content") or body.get("embeds")):
            assert body["allowed_mentions"] == {"parse": []}
        if body and _openapi():
            _validator(request.method.lower(), re.sub(r"\d{6,}", "1", request.path)).validate(_ids_as_text(body))


def _ids_as_text(body):
    """discord.py sends these two ids as numbers, which Discord takes though its schema says text."""
    if "recipient_id" in body:
        return body | {"recipient_id": str(body["recipient_id"])}
    if "attachments" in body:
        return body | {"attachments": [file | {"id": str(file["id"])} for file in body["attachments"]]}
    return body


@cache
def _openapi():
    path = Path(os.environ.get("NEWSDESK_CORPUS", ""), "specs/discord/openapi.json")
    return json.loads(path.read_text()) if path.is_file() else None


@cache
def _validator(method, path):
    for template, operations in _openapi()["paths"].items():
        if method in operations and re.fullmatch(re.sub(r"\{\w+\}", "[^/@]+", template), path):
            schema = operations[method]["requestBody"]["content"]["application/json"]["schema"]
            return jsonschema.Draft202012Validator(schema | {"components": _openapi()["components"]})
    raise AssertionError(f"Discord has no {method} {path}")
