"""The loopback Discord with many servers, slash commands, each message's own reactions, and Discord's rate limits."""

import json
import re
import time
from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count
from types import SimpleNamespace
from typing import Any

from aiohttp import web
from discord.utils import time_snowflake

from benchmarks.rig.clock import Clock
from benchmarks.rig.platforms import FOLLOWED, Seen
from core.commands.catalogue import SPECS
from core.domain.chat import Place
from tests.support.discord_server import BOT, DiscordServer, reply, user
from tests.support.slack_server import Exchange, Fault

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

# (requests, seconds). The first is documented; the others come in headers, and are as clients commonly see them.
OVERALL = (50, 1.0)
BY_CHANNEL = {"POST": (5, 5.0), "PUT": (1, 0.25), "GET": (5, 1.0)}
NONCE_SECONDS = 180
ADMINISTRATOR = "8"


class Discord(DiscordServer):
    name = "discord"

    def __init__(self, clock: Clock, speed: float) -> None:
        """`speed` divides the length of every rate limit: 1 is Discord's own."""
        super().__init__(SimpleNamespace(setattr=lambda *_: None))  # The child process redirects itself.
        self.clock, self.speed = clock, speed
        self.overall = OVERALL
        self.places: dict[str, Place] = {}
        self.faults_by_method: dict[str, deque[Fault]] = defaultdict(deque)
        self.requests: Counter[str] = Counter()
        self.rate_limited = 0
        self.seen, self.direct = list[Seen](), list[Seen]()
        self._reactions: dict[str, dict[str, set[str]]] = {}
        self._posted: dict[str, dict[str, Any]] = {}  # what each message adds to `_message`
        self._nonces: dict[str, tuple[str, float]] = {}
        self._windows: dict[object, tuple[float, int]] = {}
        self._exchanges: dict[str, Exchange] = {}
        self._ids = count(10**15)

    def open_channel(self) -> Place:
        place = Place(self.name, str(10**6 + len(self.places)), str(2 * 10**6 + len(self.places)))
        self.places[place.channel] = place
        return place

    async def type_command(self, place: Place, line: str, member: int) -> Exchange:
        spec = next(spec for spec in SPECS if f"{line} ".startswith(f"{spec.name} "))
        text, (name, *verbs) = line.removeprefix(spec.name).strip(), spec.grouped_name.split()
        options: list[Any] = [{"name": spec.options[0].name, "type": 3, "value": text}] if text else []
        resolved = {}
        if mention := re.fullmatch(r"<#(\d+)>", text):
            options[0] |= {"type": 7, "value": mention[1]}
            resolved = {"channels": {mention[1]: {"id": mention[1], "type": 0, "name": "other", "permissions": "0"}}}
        options = [{"name": verb, "type": 1, "options": options} for verb in verbs] or options
        self.members.add(str(member))
        exchange = Exchange(str(next(self._ids)))
        self._exchanges[exchange.id] = exchange
        fixed = {"type": 2, "version": 1, "application_id": BOT, "attachment_size_limit": 10 * 2**20}
        interaction = fixed | {
            "id": exchange.id,
            "token": exchange.id,
            "guild_id": place.workspace,
            "channel": {"id": place.channel, "type": 0},
            "member": _member(user(member), permissions=ADMINISTRATOR),
            "data": {"id": "1", "type": 1, "name": name, "options": options, "resolved": resolved},
        }
        await self.dispatch("INTERACTION_CREATE", interaction)
        return exchange

    async def toggle(self, message: Seen, member: int, emoji: str) -> None:
        users = self._reactions[message.id][emoji]
        users ^= {str(member)}
        event = {"user_id": str(member), "message_id": message.id, "emoji": {"id": None, "name": emoji}, "type": 0}
        event |= {"channel_id": message.channel, "guild_id": self.places[message.channel].workspace}
        if str(member) in users:
            event["message_author_id"] = BOT
        for socket in list(self.sockets):  # Every session of a bot hears every event.
            with suppress(ConnectionError):
                kind = "MESSAGE_REACTION_ADD" if str(member) in users else "MESSAGE_REACTION_REMOVE"
                await socket.send_json({"op": 0, "t": kind, "s": next(self._sequence), "d": event})

    def votes(self) -> set[tuple[str, str, str]]:
        return {
            (message, member, emoji)
            for message, reactions in self._reactions.items()
            for emoji, members in reactions.items()
            for member in members - {BOT}
        }

    async def close_sockets(self) -> None:
        for socket in list(self.sockets):
            await socket.close(code=4000)

    def guilds(self) -> list[dict[str, Any]]:
        return [
            {
                "id": place.workspace,
                "name": "Example",
                "unavailable": False,
                "roles": [{"id": place.workspace, "name": "@everyone", "permissions": str(self.permissions.value)}],
                "channels": [{"id": place.channel, "type": 0, "name": "news", "position": 0}],
                "members": [_member(user(BOT, bot=True))],
            }
            for place in self.places.values()
        ]

    def routes(self) -> list[web.RouteDef]:
        return [
            *super().routes(),
            web.put("/channels/{channel}/messages/{message}/reactions/{emoji}/@me", self._add_reaction),
            web.get("/channels/{channel}/messages", self._history),
            web.post("/users/@me/channels", self._direct_channel),
            web.post("/interactions/{id}/{token}/callback", self._acknowledge),
            web.patch("/webhooks/{id}/{token}/messages/@original", self._answer),
            web.post("/webhooks/{id}/{token}", self._answer),
        ]

    @web.middleware
    async def _authorised(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if "token" in request.match_info:  # An interaction's own token, outside the bot's limits.
            return await handler(request)
        if "channel" not in request.match_info:
            return await super()._authorised(request, handler)
        left, wait = self._spend("overall", *self.overall)
        if left < 0:
            return self._slow_down(wait, overall=True)
        bucket = f"{request.method} {'emoji' in request.match_info}"
        limit, seconds = BY_CHANNEL[request.method]
        left, wait = self._spend((bucket, request.match_info["channel"]), limit, seconds)
        if left < 0:
            return self._slow_down(wait)
        self.requests[request.method] += 1
        response = await self._with_faults(request, handler)
        limits = {"Bucket": bucket, "Limit": limit, "Remaining": left, "Reset-After": f"{wait + 0.001:.3f}"}
        response.headers.update({f"X-RateLimit-{name}": str(value) for name, value in limits.items()})
        return response

    async def _with_faults(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        faults = self.faults_by_method[request.method]
        if not faults or faults[0].skip:
            if faults:
                faults[0].skip -= 1
            return await handler(request)
        fault = faults.popleft()
        if fault.done:
            await handler(request)
        if fault.drop and request.transport:
            request.transport.abort()
        return self._slow_down(fault.retry_after or 1) if fault.status == 429 else web.Response(status=fault.status)

    def _spend(self, bucket: object, limit: int, seconds: float) -> tuple[int, float]:
        """How many requests the window has left after this one, and when it ends."""
        now = time.monotonic()
        ends, spent = self._windows.get(bucket, (0.0, 0))
        if now >= ends:
            ends, spent = now + seconds / self.speed, 0
        self._windows[bucket] = (ends, spent + 1)
        return limit - spent - 1, ends - now

    def _slow_down(self, seconds: float, overall: bool = False) -> web.Response:
        self.rate_limited += 1
        return reply({"retry_after": seconds, "global": overall}, 429, Via="1.1 google")

    async def _post(self, request: web.Request) -> web.Response:
        body, channel = await request.json(), request.match_info["channel"]
        message_id, since = self._nonces.get(body["nonce"], ("", 0.0))
        if self.clock.time() - since > NONCE_SECONDS:
            message_id = str(time_snowflake(self.clock.now()) + next(self._ids) % 2**22)
            self._posted[message_id] = {"channel_id": channel, "embeds": body.get("embeds") or []}
            self._posted[message_id]["content"] = body.get("content") or ""
            self._nonces[body["nonce"]] = (message_id, self.clock.time())
            self._reactions[message_id] = defaultdict(set)
            title, links = (body.get("content") or "").split("\n")[0], [e["url"] for e in body.get("embeds") or []]
            if channel in self.places:
                self.seen.append(Seen(channel, message_id, title, links))
            elif FOLLOWED in title:
                self.direct.append(Seen(channel, message_id, str(self.clock.now().date()), []))
        return reply(self._message(message_id))

    async def _history(self, request: web.Request) -> web.Response:
        channel, after = request.match_info["channel"], int(request.query.get("after", 0))
        before = int(request.query.get("before", 2**63))
        here = [key for key, at in self._posted.items() if at["channel_id"] == channel and after < int(key) < before]
        here.sort(key=int)
        limit = int(request.query["limit"])
        page = here[:limit] if after else here[-limit:]
        return reply([self._message(key) | self._posted[key] for key in reversed(page)])

    async def _add_reaction(self, request: web.Request) -> web.Response:
        self._reactions[request.match_info["message"]][request.match_info["emoji"]].add(BOT)
        return web.Response(status=204)

    async def _fetch(self, request: web.Request) -> web.Response:
        message_id = request.match_info["message"]
        if message_id not in self._reactions:
            return reply({"code": 10008, "message": "Unknown Message"}, 404)
        reactions = [
            {"emoji": {"id": None, "name": emoji}, "me": BOT in users, "count": len(users)}
            | {"count_details": {"normal": len(users), "burst": 0}}
            for emoji, users in self._reactions[message_id].items()
            if users
        ]
        return reply(self._message(message_id) | self._posted[message_id] | {"reactions": reactions})

    async def _reactors(self, request: web.Request) -> web.Response:
        members = self._reactions[request.match_info["message"]][request.match_info["emoji"]]
        return reply([user(member, bot=member == BOT) for member in sorted(members, key=int)])

    async def _direct_channel(self, request: web.Request) -> web.Response:
        member = (await request.json())["recipient_id"]
        return reply({"id": str(member), "type": 1, "recipients": [user(member)]})

    async def _acknowledge(self, request: web.Request) -> web.Response:
        self._exchanges[request.match_info["token"]].acked_at = time.monotonic()
        return reply({"interaction": {"id": request.match_info["id"], "type": 2}})

    async def _answer(self, request: web.Request) -> web.Response:
        is_json = request.content_type == "application/json"
        body = await request.json() if is_json else json.loads(str((await request.post())["payload_json"]))
        exchange = self._exchanges[request.match_info["token"]]
        exchange.responses.append({"text": body["content"]})
        exchange.answered_at = exchange.answered_at or time.monotonic()
        return reply(self._message(exchange.id))


def _member(who: dict[str, Any], **fields: str) -> dict[str, Any]:
    return {"user": who, "roles": [], "flags": 0, "joined_at": None, **fields}
