import pytest

from bot import connection
from bot.slack.adapter import SlackChat
from tests.support.listener import FakeListener
from tests.support.slack_server import SlackServer
from tests.support.waiting import running, until


@pytest.fixture(autouse=True)
def quick_reconnection(monkeypatch):
    monkeypatch.setattr(connection, "FIRST_DELAY", 0.005)


@pytest.fixture
async def slack():
    async with SlackServer() as server:
        yield server


@pytest.fixture
def listener():
    return FakeListener()


@pytest.fixture
async def chat(slack, listener):
    chat = SlackChat(slack.settings(), listener)
    async with running(chat.run()) as task:
        await until(lambda: listener.connections or task.done())
        yield chat
        assert not task.done()
