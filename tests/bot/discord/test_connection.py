import logging
from unittest.mock import AsyncMock

import discord
import pytest

from bot import connection
from bot.discord import adapter, gateway
from bot.discord.adapter import DiscordChat
from bot.discord.checks import diagnose
from bot.settings import Settings
from core.domain.chat import NotSent, OutcomeUnknown, Place, Refused, Standing, say
from models.errors import UserError
from tests.support.discord_server import BOT, CHANNEL, GUILD, OWNER, TOKEN, DiscordServer, reply, user
from tests.support.waiting import running, until

PLACE = Place("discord", GUILD, CHANNEL)


@pytest.fixture
async def service(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_DELAY", 0.005)
    monkeypatch.setattr(gateway, "SERVER_LIST_WAIT", 0.05)
    monkeypatch.setattr(discord.Client, "before_identify_hook", AsyncMock())  # It waits five seconds.
    async with DiscordServer(monkeypatch) as service:
        yield service


@pytest.fixture
def chat(service, listener):
    return DiscordChat(Settings(discord_token=TOKEN), listener)


@pytest.fixture
async def serving(chat, listener):
    async with running(chat.run()) as task:
        await until(lambda: task.done() or (listener.connections and not chat.client.guilds[0].unavailable))
        yield task


async def test_it_syncs_once_asks_for_two_intents_counts_absent_servers_and_closes(chat, service, listener):
    service.absent_guilds = ["201"]
    with pytest.raises(NotSent):
        await chat.post(PLACE, say("too early"), "key")
    async with running(chat.run()):
        await until(lambda: listener.connections)
    await until(lambda: not service.sockets)

    assert listener.connections == [("discord", [GUILD, "201"])]
    assert service.intents == discord.Intents(guilds=True, guild_reactions=True)
    assert (service.syncs, listener.removals) == (1, [])
    with pytest.raises(NotSent):
        await chat.post(PLACE, say("too late"), "key")


async def test_an_outage_of_the_api_and_then_the_gateway_is_waited_out(monkeypatch, chat, listener, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(discord.backoff.ExponentialBackoff, "delay", lambda self: 0)
    async with DiscordServer(monkeypatch) as service:
        service.gateway_open = False
    async with running(chat.run()):
        await until(lambda: "could not be reached" in caplog.text)
        async with service:
            await until(lambda: service.syncs > 1)
            service.gateway_open = True
            await until(lambda: listener.connections)
    assert not listener.removals
    assert "secret" not in caplog.text


async def test_each_fresh_session_is_announced_without_another_sync(service, listener, serving):
    await service.start_session()
    await until(lambda: len(listener.connections) == 2)
    assert (service.syncs, listener.removals) == (1, [])


async def test_a_bad_token_ends_the_run_with_the_fix(chat, service, listener):
    service.token = "another"
    with pytest.raises(UserError, match=r"rejected DISCORD_TOKEN.*reset"):
        await chat.run()
    assert listener.removals == [("discord", None)]


@pytest.mark.parametrize("noticed_by", ["gateway", "post"])
async def test_a_token_reset_while_running_ends_the_run(chat, service, listener, serving, noticed_by):
    if noticed_by == "gateway":
        await service.sockets[0].close(code=4004)
    else:
        service.token = "another"
        with pytest.raises(Refused) as raised:
            await chat.post(PLACE, say("x"), "key")
        assert raised.value.scope == "workspace"
    with pytest.raises(UserError, match="DISCORD_TOKEN"):
        await serving
    assert listener.removals == [("discord", None)]


async def test_a_post_repeated_after_a_lost_reply_appears_once(chat, service, serving):
    service.faults.append("drop")
    with pytest.raises(OutcomeUnknown):
        await chat.post(PLACE, say("x"), "key")
    assert [await chat.post(PLACE, say("x"), "key")] == list(service.posts.values())


async def test_a_short_rate_limit_is_waited_out_and_a_long_one_is_handed_back(chat, service, serving):
    service.faults.append(reply({"retry_after": 0.01}, 429, Via="1.1 google"))
    assert await chat.post(PLACE, say("x"), "first")

    service.faults.append(reply({"retry_after": 90}, 429, Via="1.1 google"))
    service.faults.append(reply("blocked at the edge", 429, **{"Retry-After": "600"}))
    for wait in (90, 600):
        with pytest.raises(NotSent) as raised:
            await chat.post(PLACE, say("x"), "second")
        assert raised.value.retry_after == wait
    assert list(service.posts) == ["first"]


async def test_reading_back_pages_counts_super_reactions_and_marks_what_it_cut(monkeypatch, chat, service, serving):
    monkeypatch.setattr(adapter, "MOST_PAGES", 3)
    service.reactors = {
        ("👍", False): [int(BOT), *range(1000, 1250)],
        ("👍", True): [5],
        ("👎", False): [int(BOT)],
        ("🔥", False): list(range(1000, 1400)),
    }
    now = await chat.read_reactions(PLACE, "1000")
    assert now.members["👍"] == {"5", *map(str, range(1000, 1250))}
    assert (set(now.members), now.truncated) == ({"👍", "🔥"}, {"🔥"})


async def test_doctor_passes_a_sound_installation_and_disturbs_nothing(service):
    assert [ok for ok, _ in await diagnose(Settings(discord_token=TOKEN))] == [True, True]
    assert (service.syncs, service.sockets) == (0, [])


async def test_doctor_names_each_fault_and_its_fix(service):
    async def faults(token):
        return [line for ok, line in await diagnose(Settings(discord_token=token)) if not ok]

    service.permissions.embed_links = False
    service.application = {"interactions_endpoint_url": "https://elsewhere.test/"}
    endpoint, permission = await faults(TOKEN)
    assert "Clear Interactions Endpoint URL" in endpoint
    assert "lacks Embed Links" in permission and f"client_id={BOT}" in permission
    assert "rejected DISCORD_TOKEN" in (await faults("wrong"))[0]
    assert "not set" in (await faults(None))[0]


async def test_it_is_online_only_while_the_gateway_is_open(chat, service, serving):
    assert chat.online
    for socket in list(service.sockets):
        await socket.close(code=1000)
    await until(lambda: not chat.online)


async def test_each_shard_brings_its_servers_and_one_left_during_a_gap_is_noticed(chat, service, listener):
    stays, leaves = str(1 << 22), str(3 << 22)
    service.shard_count, service.guild_ids = 2, [GUILD, stays, leaves]
    async with running(chat.run()):
        await until(lambda: listener.connections)
        service.guild_ids.remove(leaves)
        await service.shards[1].send_json({"op": 9, "d": False})  # The session is void.
        await until(lambda: len(listener.connections) == 2)
        assert chat.online
    assert [set(servers) for _, servers in listener.connections] == [{GUILD, stays, leaves}, {GUILD, stays}]


def team(**state_by_member):
    members = [
        {"user": user(name.removeprefix("_")), "membership_state": state, "role": "developer", "team_id": "9"}
        for name, state in state_by_member.items()
    ]
    return {"team": {"id": "9", "name": "Team", "icon": None, "owner_user_id": "7", "members": members}}


@pytest.mark.parametrize(
    ("named", "application", "members", "standing"),
    [
        ("", {}, {OWNER}, Standing.TRUSTED),
        ("", {}, {"7"}, Standing.STRANGER),
        ("", team(_7=2, _8=2), {"8"}, Standing.TRUSTED),
        ("", team(_7=2, _8=1), {"8"}, Standing.STRANGER),  # This member has only been invited.
        (f"999, {GUILD}", {}, set(), Standing.TRUSTED),
        ("999", {}, set(), Standing.STRANGER),
        ("All", {}, set(), Standing.GUEST),
        ("all", {}, {OWNER}, Standing.TRUSTED),
    ],
)
async def test_a_server_is_trusted_if_named_or_an_owner_is_in_it(
    service, listener, named, application, members, standing
):
    service.application, service.members = application, members
    settings = Settings(discord_token=TOKEN, servers=named)
    chat = DiscordChat(settings, listener)
    async with running(chat.run()):
        await until(lambda: listener.connections)
        assert await chat.standing(PLACE) is standing
        assert await chat.standing(Place("discord", "", CHANNEL)) is Standing.GUEST
    assert ("NEWSDESK_SERVERS" in (await diagnose(settings))[-1][1]) == (standing is Standing.STRANGER)


def test_a_servers_name_is_not_taken_for_its_id():
    with pytest.raises(ValueError, match="servers' ids"):
        Settings(servers="Example")
