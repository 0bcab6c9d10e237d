"""Slack on loopback: the Web API, Socket Mode and response addresses, for the real SDK in this process or another.

    async with SlackServer() as slack:
        start the bot with `slack.settings()`, or a child process with `slack.environment`
        reply = await slack.command("/newsdesk add hn")

Leaving the block fails if the bot pinged anyone or acknowledged late.
"""

import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from itertools import count

from aiohttp import WSMsgType, web

from bot.settings import Settings
from bot.slack.manifest import EVENTS, SCOPES
from tests.support.slack_workspace import (
    ADMIN,
    CHANNEL,
    MEMBER,
    TEAM,
    Channel,
    SlackError,
    Workspace,
    check_message,
    mentions,
    shown,
)
from tests.support.waiting import until

BOT_TOKEN, APP_TOKEN = "xoxb-loopback-secret", "xapp-loopback-secret"
ACK_DEADLINE = 3
POST_BURST = 5
# The scope that each method needs, and its calls a minute.
METHODS = {
    "apps.connections.open": (None, 50),
    "auth.test": (None, 600),
    "chat.postMessage": ("chat:write", 600),
    "chat.update": ("chat:write", 50),
    "conversations.info": ("channels:read", 50),
    "conversations.members": ("channels:read", 100),
    "files.completeUploadExternal": ("files:write", 100),
    "files.getUploadURLExternal": ("files:write", 100),
    "reactions.add": ("reactions:write", 50),
    "reactions.get": ("reactions:read", 50),
    "users.info": ("users:read", 100),
}


@dataclass
class Fault:
    """`status` or `error` replaces the reply, `drop` closes the connection. With `done`, the call takes effect."""

    status: int = 200
    error: str = ""
    retry_after: float | None = None
    drop: bool = False
    done: bool = False
    skip: int = 0  # calls to let through first


@dataclass
class Exchange:
    """One envelope, and for a command what came back. Times are `time.monotonic()`."""

    id: str
    sent_at: float = field(default_factory=time.monotonic)
    acked_at: float | None = None
    answered_at: float | None = None
    responses: list = field(default_factory=list)

    @property
    def text(self):
        return "\n".join(map(shown, self.responses))

    @property
    def public(self):
        return self.responses[0].get("response_type") == "in_channel"


class SlackServer(Workspace):
    def __init__(self, speed=1000.0, port=0):
        """`speed` divides the length of every rate limit: 1 is Slack's own."""
        super().__init__()
        self.speed, self.port = speed, port
        self.scopes = set(SCOPES)
        self.bot_token_error = self.app_token_error = None
        self.calls = []  # (method, arguments)
        self.errors = set()  # (method, error name)
        self.lists_scopes = True
        self.rate_limited = []
        self.violations = []
        self.sockets = []
        self._faults = defaultdict(deque)
        self._recent = defaultdict(deque)
        self._exchanges = {}
        self._tickets = set()
        self._numbers = count()

    async def __aenter__(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", "/api/{method}", self._api)
        app.router.add_get("/socket/{ticket}", self._socket)
        app.router.add_post("/respond/{id}", self._respond)
        app.router.add_post("/upload/{id}", self._upload)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]
        return self

    async def __aexit__(self, kind, *exception):
        await self.close_sockets()
        await self._runner.cleanup()
        assert kind or not self.violations, self.violations

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def environment(self):
        return {
            "SLACK_BOT_TOKEN": BOT_TOKEN,
            "SLACK_APP_TOKEN": APP_TOKEN,
            "NEWSDESK_SLACK_API_URL": f"{self.url}/api/",
            "NEWSDESK_SLACK_POST_INTERVAL": str(1 / self.speed),
        }

    def settings(self, **changes):
        ours = {name.removeprefix("NEWSDESK_").lower(): value for name, value in self.environment.items()}
        return Settings(**ours | changes)

    def fail(self, method, times=1, **fault):
        """`method` may also be `respond`, for a command's response address."""
        self._faults[method].extend(Fault(**fault) for _ in range(times))

    def count(self, method):
        return sum(called == method for called, _ in self.calls)

    async def send_command(self, line, user=ADMIN, channel=CHANNEL):
        """`line` is as Slack encodes it. Does not wait for the answer."""
        name, _, text = line.partition(" ")
        exchange = self._exchange()
        payload = {"command": name, "text": text, "user_id": user, "channel_id": channel, "team_id": TEAM}
        payload["response_url"] = f"{self.url}/respond/{exchange.id}"
        await self._send(exchange, "slash_commands", payload, accepts_response_payload=True)
        return exchange

    async def command(self, line, user=ADMIN, channel=CHANNEL):
        exchange = await self.send_command(line, user, channel)
        await until(lambda: exchange.responses and exchange.acked_at)
        return exchange

    async def event(self, event, event_time=None, retry_attempt=0):
        """Lost if no socket is open."""
        assert event["type"] in EVENTS
        if self.sockets:
            exchange = self._exchange()
            payload = {"type": "event_callback", "team_id": TEAM, "event": event, "event_id": f"Ev{exchange.id}"}
            payload["event_time"] = event_time or int(time.time())
            await self._send(
                exchange, "events_api", payload, accepts_response_payload=False, retry_attempt=retry_attempt
            )
            await until(lambda: exchange.acked_at or not self.sockets)

    async def react(self, post, name="+1", user=MEMBER, added=True):
        """Returns the event, so that it can be delivered again."""
        users = post.reactions.setdefault(name, [])
        users.append(user) if added else users.remove(user)
        event = {"type": "reaction_added" if added else "reaction_removed", "user": user, "reaction": name}
        event |= {"item": {"type": "message", "channel": post.channel, "ts": post.ts}, "item_user": post.author}
        event["event_ts"] = self.timestamp()
        await self.event(event)
        return event

    async def share_externally(self, channel, new_id):
        """Gives a private channel a new id, as Slack Connect does."""
        self.channels[new_id] = self.channels.pop(channel)
        for post in self.posts_in(channel):
            post.channel = new_id
        self.posts = {(post.channel, post.ts): post for post in self.posts.values()}
        await self.event({"type": "channel_id_changed", "old_channel_id": channel, "new_channel_id": new_id})

    async def refresh_sockets(self):
        for socket in list(self.sockets):
            await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    async def close_sockets(self):
        for socket in list(self.sockets):
            await socket.close()

    def apps_connections_open(self):
        self._tickets.add(ticket := f"ticket{next(self._numbers)}")
        return {"url": f"ws://127.0.0.1:{self.port}/socket/{ticket}"}

    def files_getUploadURLExternal(self, **arguments):
        result = super().files_getUploadURLExternal(**arguments)
        return result | {"upload_url": f"{self.url}/upload/{result['file_id']}"}

    def _exchange(self):
        exchange = Exchange(f"envelope{next(self._numbers)}")
        self._exchanges[exchange.id] = exchange
        return exchange

    async def _send(self, exchange, kind, payload, **fields):
        await self.sockets[-1].send_json({"envelope_id": exchange.id, "type": kind, "payload": payload, **fields})

    async def _socket(self, request):
        if request.match_info["ticket"] not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.match_info["ticket"])
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.sockets.append(socket)
        try:
            await socket.send_json({"type": "hello", "num_connections": len(self.sockets)})
            async for message in socket:
                if message.type == WSMsgType.TEXT:
                    exchange = self._exchanges[message.json()["envelope_id"]]
                    exchange.acked_at = time.monotonic()
                    if exchange.acked_at - exchange.sent_at > ACK_DEADLINE:
                        self.violations.append(f"{exchange.id} was acknowledged late")
        finally:
            self.sockets.remove(socket)
        return socket

    async def _upload(self, request):
        self.files[request.match_info["id"]]["content"] = await request.read()
        return web.Response(text="OK")

    async def _respond(self, request):
        exchange, body = self._exchanges[request.match_info["id"]], await request.json()

        def accept():
            if len(exchange.responses) == 5:
                return web.Response(status=404, text="used_url")
            try:
                check_message(body)
            except SlackError as error:
                return web.Response(status=400, text=error.code)
            self.violations += mentions(body)
            exchange.responses.append(body)
            exchange.answered_at = exchange.answered_at or time.monotonic()
            return web.Response(text="ok")

        return self._with_faults("respond", request, accept)

    async def _api(self, request):
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        arguments = {**request.query, **body}
        token = arguments.pop("token", request.headers.get("Authorization", "").removeprefix("Bearer "))
        self.calls.append((method, arguments))
        return self._with_faults(method, request, lambda: self._call(method, token, arguments))

    def _with_faults(self, method, request, act):
        faults = self._faults[method]
        if not faults:
            return act()
        if faults[0].skip:
            faults[0].skip -= 1
            return act()
        fault = faults.popleft()
        if fault.done:
            act()
        if fault.drop:
            request.transport.abort()
        if fault.status == 429:
            return _slow_down(fault.retry_after or 1)
        return self._error(method, fault.error) if fault.error else web.Response(status=fault.status, text="Oops")

    def _call(self, method, token, arguments):
        scope, per_minute = METHODS[method]
        is_app = method == "apps.connections.open"
        expected, error = (APP_TOKEN, self.app_token_error) if is_app else (BOT_TOKEN, self.bot_token_error)
        if token != expected or error:
            return self._error(method, error or "invalid_auth")
        if method.startswith("conversations.") and self.channels.get(arguments["channel"], Channel()).is_private:
            scope = "groups:read"
        if scope and scope not in self.scopes:
            return self._error(method, "missing_scope", needed=scope)
        wait = self._wait(method, per_minute, 60)
        if method == "chat.postMessage":
            wait = wait or self._wait(arguments["channel"], POST_BURST, POST_BURST - 1)
        if method.startswith("chat."):
            self.violations += mentions(arguments)
        if wait:
            self.rate_limited.append(method)
            return _slow_down(math.ceil(wait) if self.speed == 1 else wait)
        try:
            result = getattr(self, method.replace(".", "_"))(**arguments)
        except SlackError as error:
            return self._error(method, error.code)
        headers = {"X-OAuth-Scopes": ",".join(sorted(self.scopes))} if self.lists_scopes else {}
        return web.json_response({"ok": True} | result, headers=headers)

    def _wait(self, bucket, calls, seconds):
        recent, now = self._recent[bucket], time.monotonic()
        while recent and recent[0] <= now:
            recent.popleft()
        if len(recent) >= calls:
            return recent[0] - now
        recent.append(now + seconds / self.speed)
        return 0

    def _error(self, method, code, **details):
        self.errors.add((method, code))
        return web.json_response({"ok": False, "error": code, **details})


def _slow_down(seconds):
    return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": str(seconds)})
