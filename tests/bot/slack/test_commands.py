import asyncio
import logging

import pytest

from bot.slack.adapter import SlackChat
from core.domain.chat import Attachment, ChannelName, Command, Member, MemberName, Message, Place, Reply, Request, say
from tests.support.slack_workspace import ADMIN, CHANNEL, MEMBER, TEAM
from tests.support.waiting import running, until

PLACE = Place("slack", TEAM, CHANNEL)
EXPORT = Message([["Your votes."]], [Attachment("votes.csv", b"headline,vote\n")])


async def test_a_command_reaches_the_product_as_typed_and_is_answered_privately(chat, slack, listener):
    reply = await slack.command("/newsdesk add <https://a.test/?x=1&amp;y=2>", user=MEMBER)

    assert listener.requests == [Request(PLACE, MEMBER, "newsdesk", "add https://a.test/?x=1&y=2")]
    assert reply.text == "You said add https://a.test/?x=1&amp;y=2"
    assert not reply.public
    assert not slack.posts


async def test_slow_commands_are_all_acknowledged_before_any_is_done(chat, slack, listener):
    release = asyncio.Event()
    listener.while_handling = lambda request: release.wait()

    exchanges = [await slack.send_command(f"/score headline {number}") for number in range(20)]
    await until(lambda: all(exchange.acked_at for exchange in exchanges))
    assert not any(exchange.responses for exchange in exchanges)

    release.set()
    await until(lambda: all(exchange.responses for exchange in exchanges))
    assert exchanges[7].text == "You said headline 7"


async def test_a_mention_in_a_command_pings_nobody_in_a_public_reply(chat, slack, listener):
    listener.reply = Reply(say("<!channel> <@U1> @everyone"), public=True)
    reply = await slack.command("/score anything --public")
    assert reply.public
    assert reply.text == "&lt;!channel&gt; &lt;@U1&gt; @everyone"


async def test_the_prefix_is_taken_off_commands_and_put_on_advice(slack, listener):
    listener.reply = Reply(say("Try ", Command("newsdesk add hn")))
    async with running(SlackChat(slack.settings(command_prefix="nd-"), listener).run()):
        await until(lambda: listener.connections)
        reply = await slack.command("/nd-generate title cats")
    assert (listener.requests[0].command, listener.requests[0].text) == ("generate", "title cats")
    assert reply.text == "Try `/nd-newsdesk add hn`"


async def test_an_unknown_command_is_still_acknowledged_and_passed_on(chat, slack, listener):
    await slack.command("/weather today")
    assert listener.requests[0].command == "weather"


async def test_members_are_named_without_a_mention(chat, slack, listener):
    listener.reply = Reply(say(MemberName(MEMBER), ", ", MemberName("U0GONE"), " in ", ChannelName(CHANNEL)))
    assert (await slack.command("/newsdesk set")).text == f"member, U0GONE in <#{CHANNEL}>"


async def test_a_huge_reply_is_split_and_cut_within_the_response_limit(chat, slack, listener):
    listener.reply = Reply(Message([[f"Source {number} & " * 10] for number in range(2000)], EXPORT.files))
    reply = await slack.command("/newsdesk sources")
    await until(lambda: "direct message" in reply.text)
    assert len(reply.responses) == 4
    assert "Source 150 &amp;" in reply.text
    assert "(cut to fit)" in reply.text


async def test_a_rate_limited_reply_is_sent_once_more(chat, slack):
    slack.fail("respond", status=429, retry_after=0.01)
    assert len((await slack.command("/score x")).responses) == 1


async def test_private_files_go_by_direct_message(chat, slack, listener):
    listener.reply = Reply(EXPORT)
    reply = await slack.command("/newsdesk export")
    await until(lambda: "Sent votes.csv to you by direct message." in reply.text)
    assert slack.files_in(f"D{ADMIN}") == {"votes.csv": b"headline,vote\n"}
    assert not slack.files_in(CHANNEL)


@pytest.mark.parametrize(("invited", "destination"), [(True, CHANNEL), (False, f"D{ADMIN}")])
async def test_public_files_go_to_the_channel_if_the_bot_is_in_it(chat, slack, listener, invited, destination):
    slack.channels[CHANNEL].is_member = invited
    listener.reply = Reply(EXPORT, public=True)
    await slack.command("/newsdesk watch --public")
    assert list(await until(lambda: slack.files_in(destination))) == ["votes.csv"]


async def test_a_file_that_cannot_be_sent_is_explained(chat, slack, listener):
    slack.scopes.remove("files:write")
    listener.reply = Reply(EXPORT)
    reply = await slack.command("/newsdesk export")
    await until(lambda: len(reply.responses) == 2)
    assert "votes.csv could not be sent. The Slack app lacks the scope files:write." in reply.text


async def test_only_this_workspaces_admins_and_owners_are_admins(chat, slack):
    slack.users["U0OWNER"] = {"is_owner": True}
    slack.users["U0GUEST"] = {"is_admin": True, "team_id": "T0OTHER"}
    found = [await chat.member(Request(PLACE, user, "newsdesk")) for user in (ADMIN, MEMBER, "U0OWNER", "U0GUEST")]
    assert found == [Member(True, "America/New_York"), Member(False, "Europe/London"), Member(True), Member(False)]


async def test_no_token_or_command_text_is_logged_even_when_debugging(slack, listener, caplog):
    caplog.set_level(logging.DEBUG)
    slack.fail("auth.test", status=502)
    slack.fail("respond", drop=True)
    async with running(SlackChat(slack.settings(), listener).run()):
        await until(lambda: listener.connections)
        await slack.send_command("/score a confidential merger")
        await until(lambda: "was lost" in caplog.text)
    assert not [word for word in ("secret", "ticket", "confidential", "/respond") if word in caplog.text]
