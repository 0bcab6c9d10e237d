"""Calls Slack's Web API, making each call at most once and raising each failure as a `ChatError`."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, Self

import aiohttp
from pydantic import SecretStr
from slack_sdk.errors import SlackApiError, SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bot.connection import NETWORK_ERRORS, network_failure
from bot.settings import Settings
from bot.slack.failures import SlackRefused, failure
from bot.slack.text import Body
from core.domain.chat import ChatError, NotSent, OutcomeUnknown

TIMEOUT = aiohttp.ClientTimeout(total=30, connect=10)
SLOWER_FOR_READS = 1.3  # Slack takes about 60 posts a minute in a channel, but only 50 reads of reactions in all.

# The SDK's own log lines hold command text, response addresses and socket tickets. Its failures are reported here.
sdk_log = logging.getLogger("newsdesk.slack_sdk")
sdk_log.setLevel(logging.CRITICAL)


def revealed(token: SecretStr | None) -> str:
    return token.get_secret_value().strip() if token else ""


def granted_scopes(response: AsyncSlackResponse) -> set[str] | None:
    header = response.headers.get("x-oauth-scopes")
    return None if header is None else {scope.strip() for scope in header.split(",")}


class WebApi:
    def __init__(self, settings: Settings, on_dead_token: Callable[[str], None] = lambda cause: None) -> None:
        self.app_token = revealed(settings.slack_app_token)
        self.client = AsyncWebClient(
            revealed(settings.slack_bot_token),
            base_url=settings.slack_api_url,
            logger=sdk_log,
            retry_handlers=[],  # The default sends a post again when its reply is lost.
        )
        self._on_dead_token = on_dead_token
        self._post_interval = settings.slack_post_interval
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._next_turn: dict[str, float] = {}
        self._limited_until: dict[str, float] = {}

    async def __aenter__(self) -> Self:
        # A kept connection that Slack has since closed would look like a lost reply, and that post is never retried.
        self._session = aiohttp.ClientSession(timeout=TIMEOUT, connector=aiohttp.TCPConnector(force_close=True))
        self.client.session = self._session
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._session.close()

    async def call(self, method: str, **arguments: Any) -> AsyncSlackResponse:
        # Posts are limited by channel, and everything else by method.
        bucket = arguments["channel"] if method == "chat.postMessage" else method
        if (wait := self._limited_until.get(bucket, 0) - time.monotonic()) > 0:
            raise failure(method, 429, "", wait)
        request = getattr(self.client, method.replace(".", "_"))
        try:
            return await request(**arguments)
        except SlackApiError as error:
            fault = _failure_in(method, error.response)
        except AttributeError:  # The SDK fails so on a 200 in plain text, as from a proxy.
            fault = failure(method, 200, "")
        except SlackRequestError:
            fault = OutcomeUnknown("Slack did not take the file's content.")
        except NETWORK_ERRORS as error:
            fault = network_failure("Slack", error)
        if isinstance(fault, NotSent) and fault.retry_after:
            self._limited_until[bucket] = time.monotonic() + fault.retry_after
        if isinstance(fault, SlackRefused) and fault.scope == "workspace":
            self._on_dead_token(str(fault))
        raise fault

    async def post(self, channel: str, body: Body, thread: str | None = None) -> AsyncSlackResponse:
        async with self._turn(channel, self._post_interval):
            return await self.call("chat.postMessage", channel=channel, thread_ts=thread, **body)

    async def read_message(self, channel: str, timestamp: str) -> Body | None:
        """Returns a message with its reactions, or None if it was deleted."""
        try:
            async with self._turn("reactions.get", SLOWER_FOR_READS * self._post_interval):
                response = await self.call("reactions.get", channel=channel, timestamp=timestamp, full=True)
        except SlackRefused as refusal:
            if refusal.code == "message_not_found":
                return None
            raise
        message: Body = response["message"]
        # A deleted message that has replies stays behind as a tombstone, without its reactions.
        return None if message.get("subtype") == "tombstone" else message

    async def socket_address(self) -> str:
        return str((await self.call("apps.connections.open", app_token=self.app_token))["url"])

    async def respond(self, response_url: str, body: Body) -> None:
        webhook = AsyncWebhookClient(response_url, session=self._session, logger=sdk_log, retry_handlers=[])
        try:
            response = await webhook.send_dict(body)
        except NETWORK_ERRORS as error:
            raise network_failure("Slack", error) from None
        if response.status_code != 200:
            code = "" if response.status_code >= 429 else f"HTTP {response.status_code}"
            raise failure("a reply", response.status_code, code, _retry_after(response.headers))

    @asynccontextmanager
    async def _turn(self, bucket: str, interval: float) -> AsyncIterator[None]:
        async with self._turns[bucket]:
            await asyncio.sleep(self._next_turn.get(bucket, 0) - time.monotonic())
            self._next_turn[bucket] = time.monotonic() + interval
            yield


def _failure_in(method: str, response: AsyncSlackResponse | aiohttp.ClientResponse) -> ChatError:
    if isinstance(response, aiohttp.ClientResponse):  # The SDK passes this on when the body is broken JSON.
        return failure(method, response.status, "", _retry_after(response.headers))
    data = response.data if isinstance(response.data, dict) else {}
    retry_after = _retry_after(response.headers)
    return failure(method, response.status_code, data.get("error", ""), retry_after, data.get("needed", ""))


def _retry_after(headers: Any) -> float | None:
    try:
        return float(headers["Retry-After"])
    except (KeyError, ValueError):
        return None
