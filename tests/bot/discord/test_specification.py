"""Holds what the adapter sends to Discord's OpenAPI description."""

import json
import re

import jsonschema

from core.domain.chat import Attachment, Message, Reply, StoryCard

HOSTILE = "@everyone [a](https://evil.test) " * 300
EXPORT = Message([[HOSTILE]], [Attachment("votes.csv", b"headline,vote\n")])


def ids_as_text(body):
    """Mends two ids that discord.py sends as numbers, which Discord takes though its schema says text."""
    if "recipient_id" in body:
        return body | {"recipient_id": str(body["recipient_id"])}
    if "attachments" in body:
        return body | {"attachments": [file | {"id": str(file["id"])} for file in body["attachments"]]}
    return body


def schema_of(openapi, method, path):
    for template, operations in openapi["paths"].items():
        if method in operations and re.fullmatch(re.sub(r"\{\w+\}", "[^/@]+", template), path):
            schema = operations[method]["requestBody"]["content"]["application/json"]["schema"]
            return schema | {"components": openapi["components"]}
    raise AssertionError(f"Discord has no {method} {path}")


async def test_every_kind_of_request_fits_discords_schema(corpus, env, chat, server, listener):
    header = await chat.post(server.place, EXPORT, "header")
    await chat.post(server.place, StoryCard(HOSTILE, "https://news.test/a", [[HOSTILE]], 1), "story", header)
    await chat.tell(server.place, str(server.manager.id), EXPORT)
    listener.reply = Reply(EXPORT)
    for public in (False, True):
        await server.member.slash(server.channel, "score", headline="x", public=public)

    openapi = json.loads((corpus / "specs/discord/openapi.json").read_text())
    requests = [request for request in env.http_requests if request.json]
    assert {"commands", "messages", "threads", "channels", "callback", "@original"} <= {
        request.path.rpartition("/")[2] for request in requests
    }
    for request in requests:
        schema = schema_of(openapi, request.method.lower(), request.path)
        jsonschema.Draft202012Validator(schema).validate(ids_as_text(request.json))
