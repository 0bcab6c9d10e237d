import asyncio
import time

import pytest

from bot.slack.adapter import SlackChat
from bot.slack.checks import diagnose
from bot.slack.manifest import SCOPES
from core.domain.chat import NotSent, Place, Refused, say
from models.errors import UserError
from tests.support.slack_server import APP_TOKEN, SlackServer
from tests.support.slack_workspace import BOT, CHANNEL, MEMBER, TEAM
from tests.support.waiting import running, until

PLACE = Place("slack", TEAM, CHANNEL)


async def test_nothing_is_sent_before_the_connection_is_ready(slack, listener):
    chat = SlackChat(slack.settings(), listener)
    for call in (chat.post(PLACE, say("x"), "key"), chat.tell(PLACE, MEMBER, say("x")), chat.check_channel(PLACE)):
        with pytest.raises(NotSent):
            await call
    assert not slack.calls


async def test_cancelling_closes_the_socket_and_leaves_no_task(slack, listener):
    before = asyncio.all_tasks()
    async with running(SlackChat(slack.settings(), listener).run()):
        await until(lambda: listener.connections)
    await until(lambda: not slack.sockets and asyncio.all_tasks() <= before)
    assert (listener.connections, listener.removals) == ([("slack", [TEAM])], [])


async def test_a_command_in_hand_is_answered_before_stopping(slack, listener):
    listener.while_handling = lambda request: asyncio.sleep(0.05)
    async with running(SlackChat(slack.settings(), listener).run()):
        await until(lambda: listener.connections)
        exchange = await slack.send_command("/score late")
        await until(lambda: listener.requests)
    assert exchange.text == "You said late"


async def test_an_outage_is_waited_out_and_posts_during_it_are_certainly_not_sent(listener, caplog):
    async with SlackServer() as slack:
        chat = SlackChat(slack.settings(), listener)
    async with running(chat.run()):
        await until(lambda: "could not be reached" in caplog.text)
        async with slack:
            await until(lambda: listener.connections)
        with pytest.raises(NotSent):
            await chat.post(PLACE, say("x"), "key")
        async with slack:
            await until(lambda: len(listener.connections) > 1 and slack.sockets)
            assert (await slack.command("/score again")).text == "You said again"
    assert not listener.removals


@pytest.mark.parametrize(("end", "allowance", "gaps"), [("refresh", 10, 0), ("refresh", 0, 1), ("close", 10, 1)])
async def test_a_new_socket_is_announced_only_after_a_real_gap(
    chat, slack, listener, monkeypatch, end, allowance, gaps
):
    monkeypatch.setattr("bot.slack.adapter.REFRESH_SECONDS", allowance)
    (old,) = slack.sockets
    slack.fail("apps.connections.open", status=429, retry_after=0.01)
    await getattr(slack, f"{end}_sockets")()
    await until(lambda: slack.sockets and old not in slack.sockets and chat.online)
    assert (await slack.command("/score again")).text == "You said again"
    assert len(listener.connections) == 1 + gaps


@pytest.mark.parametrize("code", ["accesslimited", "access_denied", "enterprise_is_restricted", "request_timeout"])
async def test_a_fault_of_the_installation_is_retried_and_suspends_nothing(slack, listener, code):
    slack.fail("auth.test", error=code)
    slack.fail("apps.connections.open", error=code)
    slack.fail("chat.postMessage", error=code)
    chat = SlackChat(slack.settings(), listener)
    async with running(chat.run()) as task:
        await until(lambda: listener.connections or task.done())
        with pytest.raises(NotSent, match=r"admin|cut short"):
            await chat.post(PLACE, say("x"), "key")
    assert not listener.removals


async def test_a_second_process_is_pointed_out(chat, slack, listener, caplog):
    async with running(SlackChat(slack.settings(), listener).run()):
        await until(lambda: len(listener.connections) == 2)
    assert "Another process" in caplog.text


@pytest.mark.parametrize(("name", "kind"), [("SLACK_BOT_TOKEN", "xoxb"), ("SLACK_APP_TOKEN", "xapp")])
async def test_a_bad_token_ends_the_run_with_its_name_and_fix(slack, listener, name, kind):
    with pytest.raises(UserError, match=f"rejected {name}.*{kind}") as raised:
        await SlackChat(slack.settings(**{name.lower(): f"{kind}-wrong"}), listener).run()
    assert "wrong" not in str(raised.value)
    assert listener.removals == [("slack", None)]


@pytest.mark.parametrize("tokens", [{"slack_app_token": None}, {"slack_bot_token": APP_TOKEN}])
async def test_a_missing_or_misplaced_token_suspends_nothing(slack, listener, tokens):
    with pytest.raises(UserError, match=next(iter(tokens)).upper()):
        await SlackChat(slack.settings(**tokens), listener).run()
    assert not slack.calls
    assert not listener.removals


@pytest.mark.parametrize(
    "event", [{"type": "app_uninstalled"}, {"type": "tokens_revoked", "tokens": {"bot": [BOT]}}, None]
)
async def test_removal_is_noticed_from_an_event_or_a_failed_call(slack, listener, event):
    chat = SlackChat(slack.settings(), listener)
    async with running(chat.run()) as task:
        await until(lambda: listener.connections)
        if event:
            await slack.event(event)
        else:
            slack.bot_token_error = "token_revoked"
            with pytest.raises(Refused) as raised:
                await chat.post(PLACE, say("x"), "key")
            assert raised.value.scope == "workspace"
        with pytest.raises(UserError, match="SLACK_BOT_TOKEN"):
            await task
    assert listener.removals == [("slack", None)]


async def test_an_old_uninstall_or_a_members_revoked_token_is_no_removal(chat, slack, listener):
    await slack.event({"type": "app_uninstalled"}, event_time=int(time.time()) - 300, retry_attempt=3)
    await slack.event({"type": "tokens_revoked", "tokens": {"oauth": [MEMBER]}})
    await slack.command("/score still here")
    assert not listener.removals


async def test_doctor_passes_a_sound_installation_without_opening_a_socket(slack):
    findings = await diagnose(slack.settings())
    assert [ok for ok, _ in findings] == [True] * (len(SCOPES) + 2)
    assert not slack.sockets


async def test_doctor_names_each_fault_and_its_fix(slack):
    slack.scopes.remove("users:read")
    slack.app_token_error = "invalid_auth"
    scope, token = [line for ok, line in await diagnose(slack.settings()) if not ok]
    assert "users:read" in scope and "reinstall" in scope
    assert "SLACK_APP_TOKEN" in token and "connections:write" in token

    ((ok, line),) = await diagnose(slack.settings(slack_bot_token=None))
    assert not ok and line.startswith("SLACK_BOT_TOKEN is not set.")


async def test_it_is_online_only_while_its_socket_is_open(slack, listener):
    chat = SlackChat(slack.settings(), listener)
    assert not chat.online
    async with running(chat.run()):
        await until(lambda: chat.online)
        slack.fail("auth.test", 1000, status=500)
        await slack.close_sockets()
        await until(lambda: not chat.online)


async def test_doctor_calls_no_scope_missing_when_slack_lists_none(slack):
    slack.lists_scopes = False
    findings = await diagnose(slack.settings())
    assert all(ok for ok, _ in findings) and "did not list" in findings[1][1]
