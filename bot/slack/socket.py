"""Holds one Socket Mode connection."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any

from slack_bolt.adapter.socket_mode.async_internals import run_async_bolt_app, send_async_response
from slack_bolt.async_app import AsyncApp
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest

from bot.slack.api import WebApi, sdk_log
from core.domain.chat import NotSent

log = logging.getLogger(__name__)

GREETING_TIMEOUT = 15.0


class Socket(SocketModeClient):
    """Ends where the SDK's client would reconnect, since that retries a spent address or a dead token for ever."""

    def __init__(self, app: AsyncApp, api: WebApi, address: str) -> None:
        super().__init__(api.app_token, logger=sdk_log, web_client=api.client)
        self.wss_uri = address
        self.refresh_requested = False
        self._app = app
        self._greeted = asyncio.Event()
        self._ended = asyncio.Event()
        self.message_listeners.append(self._notice_greeting)
        self.socket_mode_request_listeners.append(self._dispatch)

    async def serve(self, on_open: Callable[[], None]) -> None:
        """Returns when the connection is lost or Slack asks for a new one."""
        try:
            async with asyncio.timeout(GREETING_TIMEOUT):
                await self.connect()
                await self._greeted.wait()
            on_open()
            await self._ended.wait()
        except TimeoutError:
            raise NotSent("Slack's socket did not open. Check that this machine may use WebSockets.") from None
        finally:
            await self.close()

    async def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.refresh_requested |= force  # The SDK forces it only when Slack has asked for a new connection.
        self._ended.set()

    async def _notice_greeting(self, client: AsyncBaseSocketModeClient, message: dict[str, Any], raw: Any) -> None:
        if message.get("type") == "hello":
            if message.get("num_connections", 1) > 1:
                log.warning("Another process has this Slack app's socket open and takes some events. Stop one of them.")
            self._greeted.set()

    async def _dispatch(self, client: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
        started = time.time()
        await send_async_response(client, request, await run_async_bolt_app(self._app, request), started)
