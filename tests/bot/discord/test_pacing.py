import asyncio
import time

from bot.discord import pacing


async def test_requests_keep_to_the_limit_with_messages_first_and_commands_unheld(monkeypatch):
    monkeypatch.setattr(pacing, "REQUESTS_A_SECOND", 2)
    monkeypatch.setattr(pacing, "SECOND", 0.03)
    pacer, sent, times = pacing.Pacer(), [], []

    async def send(method, path):
        await pacer.turn(method, path)
        sent.append(method)
        times.append(time.monotonic())

    started = time.monotonic()
    message = "/channels/1/messages/2"
    requests = [("GET", message)] * 4 + [("PUT", f"{message}/reactions/x/@me"), ("POST", "/channels/1/messages")]
    tasks = [asyncio.create_task(send(*request)) for request in [*requests, ("PATCH", "/webhooks/1/token/messages/2")]]
    await asyncio.sleep(0)
    tasks.pop(2).cancel()
    await asyncio.gather(*tasks)
    assert sent == ["GET", "GET", "PATCH", "POST", "PUT", "GET"]
    assert times[-1] - started >= 2 * pacing.SECOND


async def test_what_a_command_looks_up_passes_the_waiting_messages(monkeypatch):
    monkeypatch.setattr(pacing, "REQUESTS_A_SECOND", 1)
    monkeypatch.setattr(pacing, "SECOND", 0.03)
    pacer, sent = pacing.Pacer(), []

    async def send(method, path):
        await pacer.turn(method, path)
        sent.append(method)

    await asyncio.gather(*(send("POST", "/channels/1/messages") for _ in range(3)), send("GET", "/guilds/1/members/2"))
    assert sent == ["POST", "GET", "POST", "POST"]
