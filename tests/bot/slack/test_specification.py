"""Holds the adapter, and the simulator that it is tested on, to Slack's method reference."""

import json
from contextlib import suppress
from dataclasses import replace

import pytest

from core.domain.chat import Attachment, Message, Place, Refused, Request, StoryCard
from tests.support.slack_server import METHODS
from tests.support.slack_workspace import ADMIN, CHANNEL, TEAM, Channel

DOCUMENTED = set(METHODS) - {"conversations.members"}  # The corpus has no page for that one.
PLACE = Place("slack", TEAM, CHANNEL)
CARD = StoryCard("Rates fall", "https://news.test/a", [["Example Wire"]], 1)
CHART = Message([["Today"]], [Attachment("chart.png", b"image")])


@pytest.fixture
def reference(corpus):
    return {name: json.loads((corpus / f"specs/slack-api-ref/methods/{name}.json").read_text()) for name in DOCUMENTED}


async def test_every_call_has_the_arguments_and_scope_of_the_reference(reference, chat, slack):
    await chat.member(Request(PLACE, ADMIN, "score"))
    await chat.check_channel(PLACE)
    header = await chat.post(PLACE, CHART, "header")
    await chat.post(PLACE, CHART, "chart", header)
    story = await chat.post(PLACE, CARD, "story", header)
    await chat.rewrite(PLACE, await chat.announce(PLACE, CHART), CHART, "recap")
    await chat.add_reaction(PLACE, story, "👍")
    await chat.read_reactions(PLACE, story)
    await chat.tell(PLACE, ADMIN, CHART)

    assert {method for method, _ in slack.calls} == DOCUMENTED
    for method, arguments in slack.calls:
        documented = reference[method]["args"]
        assert set(documented["required"]) - {"token"} <= set(arguments) <= set(documented["properties"]), method
        assert METHODS[method][0] in reference[method]["scope"].get("bot", [None]), method


async def test_the_simulators_errors_are_the_references(reference, chat, slack):
    story = await chat.post(PLACE, CARD, "story")
    slack.channels |= {
        "C1": Channel(is_member=False),
        "C2": Channel(is_archived=True),
        "C3": Channel(is_read_only=True),
    }
    attempts = [chat.post(replace(PLACE, channel=channel), CARD, "key") for channel in ("C1", "C2", "C3", "C4")]
    attempts += [chat.add_reaction(PLACE, story, emoji) for emoji in ("👍", "👍", ":unheard_of:")]
    attempts += [chat.read_reactions(PLACE, "1.0"), chat.check_channel(replace(PLACE, channel="C4"))]
    attempts += [chat.member(Request(PLACE, "U0NOBODY", "score"))]
    for attempt in attempts:
        with suppress(Refused):
            await attempt

    assert len(slack.errors) == len(attempts) - 1
    assert [(method, code) for method, code in slack.errors if code not in reference[method]["errors"]] == []
