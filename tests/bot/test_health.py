import socket
from datetime import timedelta

import aiohttp

from bot.health import health_server
from tests.support.office import open_office


async def test_healthz_needs_a_ticking_scheduler_and_every_platform():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    online = {"slack": True}

    async def status():
        async with aiohttp.request("GET", f"http://127.0.0.1:{port}/healthz") as response:
            return response.status

    async with open_office() as office, health_server(office.newsroom, online.copy, "127.0.0.1", port):
        assert await status() == 503
        await office.newsroom.tick()
        assert await status() == 200
        online["slack"] = False
        assert await status() == 503
        online["slack"] = True
        office.now += timedelta(minutes=3)
        assert await status() == 503
        await office.newsroom.tick()
        office.now -= timedelta(hours=1)
        assert await status() == 503
        await office.newsroom.tick()
        assert await status() == 200
