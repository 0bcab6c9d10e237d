import pytest

from bot.discord.adapter import DiscordChat
from bot.settings import Settings
from core.domain.chat import Place
from tests.support.discord_rig import check_requests, populate, start_simcord
from tests.support.listener import FakeListener


@pytest.fixture
def listener():
    return FakeListener()


@pytest.fixture
def chat(listener):
    return DiscordChat(Settings(), listener)


@pytest.fixture
async def env(chat):
    env = await start_simcord(chat.client)  # `simcord.run` cannot span a fixture's two halves.
    yield env
    await env.shutdown()
    env.raise_errors()
    check_requests(env.http_requests)


@pytest.fixture
async def server(env):
    server = populate(env)
    server.place = Place("discord", str(server.guild.id), str(server.channel.id))
    await env.settle()
    return server
