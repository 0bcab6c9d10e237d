"""Discord on loopback, for what simcord cannot show: logging in, the gateway's closes, nonces, 429s and paging."""

import json
from collections import deque
from itertools import count

import discord
import yarl
from aiohttp import WSMsgType, web

from bot.discord.permissions import EVERY_PERMISSION

TOKEN = "loopback.token.secret"
OWNER, BOT, GUILD, CHANNEL = "1", "100", "200", "300"


def user(user_id, **fields):
    return {"id": str(user_id), "username": "someone", "discriminator": "0", "avatar": None, **fields}


def reply(body, status=200, **headers):
    # discord.py takes a body for JSON only if its type has no charset.
    return web.Response(body=json.dumps(body).encode(), status=status, content_type="application/json", headers=headers)


class DiscordServer:
    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch
        self.port = 0
        self.token = TOKEN
        self.gateway_open = True
        self.sockets = []
        self.shard_count = 1
        self.shards = {}  # each one's latest socket
        self.guild_ids = [GUILD]
        self.absent_guilds = []  # in an outage when the bot connects
        self.permissions = discord.Permissions(**dict.fromkeys(EVERY_PERMISSION, True))
        self.application = {}
        self.members = {OWNER}  # user ids, the same in every server
        self.posts = {}  # by nonce
        self.faults = deque()  # for the next posts: a response, or "drop" to lose the reply to one that worked
        self.reactors = {}  # user ids by (emoji, is a super reaction), the same on every message
        self.syncs = 0
        self._sequence = count(1)

    async def __aenter__(self):
        app = web.Application(middlewares=[self._authorised])
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]
        self._address = f"ws://127.0.0.1:{self.port}/"
        self._monkeypatch.setattr(discord.http.Route, "BASE", f"http://127.0.0.1:{self.port}")
        self._monkeypatch.setattr(discord.gateway.DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(self._address))
        return self

    async def __aexit__(self, *exception):
        await self._runner.cleanup()

    def routes(self):
        message = "/channels/{channel}/messages/{message}"
        return [
            web.get("/", self._gateway),
            web.get("/gateway/bot", self._gateway_address),
            web.get("/users/@me", self._me),
            web.get("/users/@me/guilds", self._guilds),
            web.get("/guilds/{guild}/members/{user}", self._member),
            web.get("/oauth2/applications/@me", self._application),
            web.put("/applications/{id}/commands", self._sync),
            web.post("/channels/{channel}/messages", self._post),
            web.get(message, self._fetch),
            web.get(message + "/reactions/{emoji}", self._reactors),
        ]

    def guilds(self):
        return [{"id": guild, "name": "Example", "unavailable": False} for guild in self.guild_ids]

    def shard_of(self, guild_id):
        return (int(guild_id) >> 22) % self.shard_count

    async def dispatch(self, event, data, shard=0):
        await self.shards[shard].send_json({"op": 0, "t": event, "s": next(self._sequence), "d": data})

    @web.middleware
    async def _authorised(self, request, handler):
        if request.path != "/" and request.headers.get("Authorization") != f"Bot {self.token}":
            return reply({"code": 0, "message": "401: Unauthorized"}, 401)
        return await handler(request)

    async def _gateway_address(self, request):
        if not self.gateway_open:
            return reply({"code": 0, "message": "Unavailable"}, 503)
        return reply({"url": self._address, "shards": self.shard_count, "session_start_limit": {}})

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        self.sockets.append(socket)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 45_000}})
        async for message in socket:
            match message.json() if message.type == WSMsgType.TEXT else None:
                case {"op": 1}:  # a heartbeat
                    await socket.send_json({"op": 11})
                case {"op": 2, "d": identity}:
                    self.intents = discord.Intents(identity["intents"])
                    shard, shard_count = identity.get("shard", (0, 1))
                    if shard_count < self.shard_count:
                        await socket.close(code=4011)  # Sharding is required.
                        break
                    self.shards[shard] = socket
                    await self.start_session(shard)
                case {"op": 6}:  # No session is kept, so a resume must identify afresh.
                    await socket.send_json({"op": 9, "d": False})
        self.sockets.remove(socket)
        return socket

    async def start_session(self, shard=0):
        present = [guild for guild in self.guilds() if self.shard_of(guild["id"]) == shard]
        absent = [guild for guild in self.absent_guilds if self.shard_of(guild) == shard]
        ready = {"user": user(BOT, bot=True), "session_id": "session", "resume_gateway_url": self._address}
        ready["shard"] = [shard, self.shard_count]
        ready["guilds"] = [{"id": guild, "unavailable": True} for guild in [*(g["id"] for g in present), *absent]]
        await self.dispatch("READY", ready, shard)
        for guild in present:
            await self.dispatch("GUILD_CREATE", guild, shard)

    async def _me(self, request):
        return reply(user(BOT, bot=True))

    async def _guilds(self, request):
        return reply([{"id": GUILD, "name": "Example", "permissions": str(self.permissions.value)}])

    async def _member(self, request):
        if request.match_info["user"] not in self.members:
            return reply({"code": 10007, "message": "Unknown Member"}, 404)
        return reply({"user": user(request.match_info["user"]), "roles": [], "flags": 0, "joined_at": None})

    async def _application(self, request):
        fixed = {"id": BOT, "name": "Newsdesk", "description": "", "icon": None, "owner": user(OWNER), "verify_key": ""}
        return reply(fixed | {"bot_public": False, "bot_require_code_grant": False} | self.application)

    async def _sync(self, request):
        self.syncs += 1
        return reply([])

    async def _post(self, request):
        body = await request.json()
        assert body["enforce_nonce"] and len(body["nonce"]) <= 25
        fault = self.faults.popleft() if self.faults else None
        if isinstance(fault, web.Response):
            return fault
        message_id = self.posts.setdefault(body["nonce"], str(1000 + len(self.posts)))
        if fault == "drop":
            request.transport.abort()
        return reply(self._message(message_id))

    async def _fetch(self, request):
        reactions = []
        for emoji in dict.fromkeys(emoji for emoji, _ in self.reactors):
            normal, burst = (self.reactors.get((emoji, is_super), []) for is_super in (False, True))
            counts = {"count": len(normal) + len(burst), "count_details": {"normal": len(normal), "burst": len(burst)}}
            reactions.append({"emoji": {"id": None, "name": emoji}, "me": int(BOT) in normal, **counts})
        return reply(self._message(request.match_info["message"]) | {"reactions": reactions})

    async def _reactors(self, request):
        ids = sorted(self.reactors[request.match_info["emoji"], request.query["type"] == "1"])
        page = [user_id for user_id in ids if user_id > int(request.query.get("after", 0))]
        return reply([user(i, bot=i == int(BOT)) for i in page[: min(100, int(request.query["limit"]))]])

    def _message(self, message_id):
        return {"id": message_id, "channel_id": CHANNEL, "type": 0, "content": "", "author": user(BOT, bot=True)}
