from dataclasses import replace
from datetime import timedelta

import pytest

from core.domain.chat import (
    Command,
    Header,
    Message,
    NotSent,
    OutcomeUnknown,
    Place,
    ReactionsNow,
    Refused,
    StoryCard,
    UnconfirmedPost,
    say,
)
from core.domain.command_spec import CommandSpec
from tests.support.discord_rig import channel_denying, populate

CARD = StoryCard("Rates fall", "https://news.test/a", [["Example Wire"]], 1)


@pytest.fixture
async def story(chat, server):
    await chat.post(server.place, CARD, "key")
    return server.channel.last_message


def place_of(server, channel):
    return replace(server.place, channel=str(channel.id))


async def test_a_story_is_an_embed_with_the_key_as_its_nonce(env, story):
    (embed,) = story.embeds
    assert (embed.title, embed.url, embed.description) == ("1. Rates fall", "https://news.test/a", "Example Wire")
    assert env.http_requests[-1].json["nonce"] == "key"


async def test_a_hostile_overlong_story_and_header_are_posted_and_ping_nobody(chat, server):
    hostile = f"@everyone <@{server.member.id}> [a](https://evil.test) " * 300
    await chat.post(server.place, say(hostile), "header")
    await chat.post(server.place, StoryCard(hostile, "https://news.test/a", [[hostile]], 1), "story")
    assert [(message.mention_everyone, message.mentions) for message in server.channel.history()] == [(False, [])] * 2


async def test_stories_go_in_one_thread_under_the_header_and_are_read_back_there(chat, server):
    header = await chat.post(server.place, say("Today"), "header")
    ids = [await chat.post(server.place, CARD, key, header) for key in ("first", "second")]
    await chat.add_reaction(server.place, ids[0], "👍", header)

    (thread,) = server.channel.threads
    stories = [message for message in thread.history() if message.embeds]
    assert [str(message.id) for message in stories] == ids
    await server.member.react(stories[0], "👍")
    assert await chat.read_reactions(server.place, ids[0], header) == ReactionsNow({"👍": {str(server.member.id)}})


@pytest.mark.parametrize("permission", ["create_public_threads", "send_messages_in_threads"])
async def test_without_thread_permissions_stories_go_in_the_channel(env, chat, server, permission):
    channel = channel_denying(env, server.guild, **{permission: False})
    place = place_of(server, channel)
    header = await chat.post(place, say("Today"), "header")
    story = await chat.post(place, CARD, "story", header)
    await chat.add_reaction(place, story, "👍", header)
    assert str(channel.last_message.id) == story
    assert await chat.read_reactions(place, story, header) == ReactionsNow({})


async def test_a_server_error_is_an_unknown_outcome_unless_it_came_before_the_send(env, chat, server, story):
    env.inject_error("POST", "/channels/*/messages", status=503)
    with pytest.raises(OutcomeUnknown):
        await chat.post(server.place, CARD, "second")
    env.inject_error("POST", "/channels/*/threads", status=503)
    with pytest.raises(NotSent):
        await chat.post(server.place, CARD, "third", str(story.id))


async def test_a_channels_missing_permissions_are_named(env, chat, server):
    await chat.check_channel(server.place)
    place = place_of(server, channel_denying(env, server.guild, add_reactions=False, read_message_history=False))
    with pytest.raises(Refused, match="lacks Add Reactions, Read Message History here"):
        await chat.check_channel(place)
    with pytest.raises(Refused, match="direct message"):
        await chat.check_channel(Place("discord", "", "1"))


async def test_a_closed_or_deleted_channel_is_refused_with_the_fix(env, chat, server):
    closed = place_of(server, channel_denying(env, server.guild, send_messages=False))
    for place, fix in [(closed, "Send Messages"), (replace(closed, channel="1"), "another channel")]:
        for attempt in (chat.check_channel(place), chat.post(place, CARD, "key")):
            with pytest.raises(Refused, match=fix) as raised:
                await attempt
            assert raised.value.scope == "channel"


async def test_an_editor_is_told_directly_unless_they_take_no_messages(env, chat, server):
    await chat.tell(server.place, str(server.manager.id), say("Delivery failed."))
    assert server.manager.user.dm_channel.last_message.content == "Delivery failed."
    env.inject_error("POST", "/channels/*/messages", status=403, code=50007)
    with pytest.raises(Refused, match="no direct messages") as raised:
        await chat.tell(server.place, str(server.manager.id), say("Again."))
    assert raised.value.scope == "member"


async def test_members_reactions_are_passed_on_and_bots_are_not(env, chat, server, listener, story):
    await chat.add_reaction(server.place, str(story.id), "❤")
    await server.guild.add_member(env.create_user("other bot", bot=True)).react(story, "👍")
    await server.member.react(story, "👍🏽")
    await server.member.unreact(story, "👍🏽")
    await server.member.react(story, "parrot:123456789012345678")

    assert [(r.emoji, r.added) for r in listener.reactions] == [
        ("👍🏽", True),
        ("👍🏽", False),
        (":123456789012345678:", True),
    ]
    senders = {(r.place, r.message_id, r.member) for r in listener.reactions}
    assert senders == {(server.place, str(story.id), str(server.member.id))}
    assert server.channel.last_message.reactions[0].emoji == "❤\ufe0f"


async def test_cleared_reactions_are_passed_on(env, server, listener, story):
    env.backend.clear_reaction(server.channel.id, story.id, "👎")
    env.backend.clear_reactions(server.channel.id, story.id)
    await env.settle()
    assert listener.clears == [(server.place, str(story.id), "👎"), (server.place, str(story.id), None)]


async def test_a_deleted_message_reads_back_as_none(env, chat, server, story):
    env.backend.delete_message(server.channel.id, story.id)
    assert await chat.read_reactions(server.place, str(story.id)) is None


async def test_an_outage_is_not_a_removal(env, chat, server, listener):
    other = populate(env, "Other")
    env.backend.emit("GUILD_DELETE", {"id": server.place.workspace, "unavailable": True})
    env.backend.remove_guild(other.guild.id)
    await env.settle()

    assert ("discord", str(other.guild.id)) in listener.joins
    assert listener.removals == [("discord", str(other.guild.id))]
    with pytest.raises(NotSent, match="outage"):
        await chat.post(server.place, CARD, "key")
    with pytest.raises(Refused, match="Invite it"):
        await chat.post(Place("discord", str(other.guild.id), str(other.channel.id)), CARD, "key")


@pytest.mark.parametrize("threaded", [False, True])
async def test_an_unconfirmed_story_is_found_among_the_messages_of_its_time(chat, server, threaded):
    header = await chat.post(server.place, say("Today"), "header")
    thread = header if threaded else None
    await chat.post(server.place, replace(CARD, position=2), "other", thread)
    sent_at = server.channel.last_message.created_at
    post = UnconfirmedPost(1, server.place, CARD, "key", thread, sent_at)
    assert await chat.find_post(post) is None

    story = await chat.post(server.place, CARD, "key", thread)
    assert await chat.find_post(post) == story
    assert await chat.find_post(replace(post, sent_at=sent_at - timedelta(hours=1))) is None
    reacted_in = replace(server.place, channel=thread or server.place.channel)
    assert await chat.identify_post(reacted_in, story, [replace(post, content=replace(CARD, position=3)), post]) == post


async def test_a_digest_is_surely_absent_only_if_the_search_reaches_back_to_its_time(chat, server, monkeypatch):
    monday, tuesday = (Header(day, [], True, [CARD]) for day in ("Monday", "Tuesday"))
    await chat.post(server.place, monday, "key")
    sent_at = server.channel.last_message.created_at
    assert await chat.lacks(server.place, tuesday, sent_at)
    assert not await chat.lacks(server.place, monday, sent_at + timedelta(hours=3))
    monkeypatch.setattr("bot.discord.adapter.MOST_MESSAGES_SEARCHED", 1)
    assert not await chat.lacks(server.place, tuesday, sent_at)


async def test_a_link_with_a_host_beyond_ascii_is_posted_in_idna(chat, server):
    await chat.post(server.place, replace(CARD, url="https://bücher.test/ü"), "key")
    assert server.channel.last_message.embeds[0].url == "https://xn--bcher-kva.test/%C3%BC"


async def test_a_post_names_a_command_as_discord_has_it(chat, listener, server):
    listener.commands = [CommandSpec("newsdesk find", "Finds", "", (), "news find")]
    lines = [[Command("newsdesk find x"), " ", Command("newsdesk finder")]]
    card = replace(CARD, details=lines)
    await chat.post(server.place, Header("Today", lines, True, [card]), "header")
    await chat.post(server.place, card, "story")
    await chat.tell(server.place, str(server.member.id), Message(lines))
    header, story = server.channel.history()
    (told,) = server.member.user.dm_channel.history()
    shown = {header.content.splitlines()[-1], header.embeds[0].description, story.embeds[0].description, told.content}
    assert shown == {"`/news find x` `/newsdesk finder`"}
