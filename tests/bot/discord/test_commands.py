import discord
import pytest
from discord import app_commands

from bot.discord.commands import Commands
from core.commands.catalogue import SPECS
from core.commands.command import ChatCommand
from core.domain.chat import Attachment, ChannelName, Command, MemberName, Message, Reply, Request, say
from core.domain.command_spec import Suggestion
from tests.support.discord_rig import populate


async def test_every_spec_is_a_command_with_its_argument_and_a_public_option(env, server):
    assert set(server.member.available_commands(server.channel)) == {spec.grouped_name for spec in SPECS}
    (sync,) = [request.json for request in env.http_requests if request.path.endswith("/commands")]
    newsdesk = next(command for command in sync if command["name"] == "newsdesk")
    options = {verb["name"]: [(o["name"], o["required"]) for o in verb["options"]] for verb in newsdesk["options"]}
    assert options["add"] == [("source", True), ("public", False)]
    assert options["schedule"] == [("when", False), ("public", False)]
    assert options["resume"] == [("public", False)]


async def test_a_command_is_deferred_first_and_answered_privately(env, server, listener):
    async def note_the_last_call(request):
        listener.last_call = env.http_requests[-1].path

    listener.while_handling = note_the_last_call
    result = await server.member.slash(server.channel, "newsdesk set", setting="<:parrot:42> <@!7>")

    assert listener.requests == [Request(server.place, str(server.member.id), "newsdesk set", ":42: <@7>")]
    assert listener.last_call.endswith("/callback")
    assert result.response.ephemeral
    assert result.response.content == "You said :42: \\<@\u200b7>"


@pytest.mark.parametrize("options", [{"headline": "x", "public": True}, {"headline": "x --public"}])
async def test_a_public_reply_is_seen_by_everyone(server, options):
    await server.member.slash(server.channel, "score", **options)
    assert [message.content[:10] for message in server.channel.history(viewer=server.manager)] == ["You said x"]


@pytest.mark.parametrize("asked_publicly", [True, False])
async def test_the_product_has_the_last_word_on_who_sees_a_reply(server, listener, asked_publicly):
    listener.reply = Reply(say("The answer"), public=not asked_publicly)
    await server.member.slash(server.channel, "newsdesk export", public=asked_publicly)
    assert [message.content for message in server.channel.history(viewer=server.member)] == ["The answer"]
    assert len(server.channel.history(viewer=server.manager)) == (0 if asked_publicly else 1)


async def test_a_huge_reply_is_split_cut_and_private_throughout(server, listener):
    listener.reply = Reply(Message([[f"Source {number} " * 10] for number in range(2000)]))
    result = await server.member.slash(server.channel, "newsdesk sources")
    assert len(result.followups) == 4
    assert result.followups[-1].content.endswith("(cut to fit)")
    assert not server.channel.history(viewer=server.manager)


async def test_files_come_with_the_reply_and_one_too_large_is_explained(server, listener):
    files = [Attachment("votes.csv", b"headline,vote\n"), Attachment("huge.csv", bytes(26 * 2**20))]
    listener.reply = Reply(Message([["Your votes."]], files))
    response = (await server.manager.slash(server.channel, "newsdesk export")).response
    assert [await file.read() for file in response.attachments] == [b"headline,vote\n"]
    assert "huge.csv is over this server's upload limit of 25 MB." in response.content


async def test_members_channels_and_commands_are_shown(server, listener):
    spans = MemberName(str(server.manager.id)), ChannelName(server.place.channel), Command("newsdesk add hn")
    listener.reply = Reply(say(*spans), public=True)
    response = (await server.member.slash(server.channel, "newsdesk set", public=True)).response
    assert response.content == f"<@{server.manager.id}><#{server.channel.id}>`/newsdesk add hn`"


async def test_manage_server_makes_an_admin_there_and_only_while_held(env, chat, server, listener):
    async def is_admin(member, channel):
        await member.slash(channel, "newsdesk pause")
        return (await chat.member(listener.requests[-1])).is_admin

    other = populate(env, "Other")
    visitor = other.guild.add_member(server.manager.user)
    assert await is_admin(server.manager, server.channel)
    assert not await is_admin(server.member, server.channel)
    assert not await is_admin(visitor, other.channel)
    env.backend.remove_member_role(server.guild.id, server.manager.id, server.guild.roles["Managers"].id)
    assert not await is_admin(server.manager, server.channel)


async def test_a_command_in_a_direct_message_has_no_workspace(server, listener):
    result = await server.member.user.slash("score", headline="x")
    assert listener.requests[0].place.workspace == ""
    assert result.response.content == "You said x"


async def test_options_are_described_and_offer_choices_within_discords_limits(env, server):
    (sync,) = [request.json for request in env.http_requests if request.path.endswith("/commands")]
    assert all(len(command["options"]) <= 25 for command in sync)
    verbs = next(command for command in sync if command["name"] == "newsdesk")["options"]
    options = {(verb["name"], option["name"]): option for verb in verbs for option in verb["options"]}
    assert all(option["description"][0].isalpha() and option["description"][-1] != "…" for option in options.values())
    assert [choice["value"] for choice in options["export", "what"]["choices"]] == ["votes", "opml", "watchlist"]
    assert all(options[key]["autocomplete"] for key in [("remove", "source"), ("unwatch", "company"), ("set", "value")])


async def test_fields_are_joined_into_the_text_that_others_type(server, listener):
    await server.member.slash(server.channel, "sentiment", text="profit doubles", company="Hot Topic")
    await server.member.slash(server.channel, "newsdesk mute", word="deals", source="Wire")
    await server.member.slash(server.channel, "newsdesk copy", channel=server.channel)
    texts = [request.text for request in listener.requests]
    assert texts == ['"Hot Topic": profit doubles', "deals in: Wire", f"<#{server.channel.id}>"]


async def test_suggestions_know_the_earlier_fields_and_fit_discords_limits(server, listener):
    async def suggest(request, option, typed):
        many = [Suggestion(f"{request.text} {option} {typed} " * 20, str(number)) for number in range(40)]
        return [Suggestion("Too long to send", "x" * 101), *many]

    listener.suggest = suggest
    choices = await server.member.autocomplete(server.channel, "newsdesk set", "value", "1", setting="size")
    assert [choice["value"] for choice in choices] == [str(number) for number in range(25)]
    assert choices[0]["name"].startswith("size value 1") and len(choices[0]["name"]) <= 100


async def test_a_verb_can_go_under_a_second_command(listener):
    command = ChatCommand("newsdesk almanac", "An almanac", group="news")
    command.form("", "Shows it")(None)
    listener.commands = [command.spec]
    tree = app_commands.CommandTree(discord.Client(intents=discord.Intents.none()))
    Commands(listener, None).register(tree)
    assert [each.qualified_name for each in tree.walk_commands()] == ["news", "news almanac"]
