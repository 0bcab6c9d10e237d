"""Serves one Slack workspace over Socket Mode."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot import connection
from bot.connection import Backoff, Lifetime
from bot.markup import text_of
from bot.settings import Settings
from bot.slack import failures, text
from bot.slack.api import WebApi, granted_scopes, sdk_log
from bot.slack.checks import token_faults
from bot.slack.emoji_names import to_name, to_unicode
from bot.slack.failures import SlackRefused
from bot.slack.manifest import slash_commands
from bot.slack.replies import Replies
from bot.slack.socket import Socket
from core.domain.chat import (
    ChatError,
    Content,
    Header,
    Listener,
    Member,
    Message,
    NotSent,
    OutcomeUnknown,
    Place,
    Reaction,
    ReactionsNow,
    Refused,
    Request,
    Standing,
    StoryCard,
    UnconfirmedPost,
)
from models.errors import UserError

NOT_A_CHANNEL = "A desk cannot live in a direct message. Use a channel; a private one will do."
CHANNEL_SCOPES = {"channels:read", "groups:read"}
DESK_SCOPES = {"chat:write", "reactions:read", "reactions:write"}
NO_THREAD = {"cannot_reply_to_message", "restricted_action_non_threadable_channel", "restricted_action_thread_locked"}
NO_REWRITING = {"cant_update_message", "edit_window_closed"}
NO_MEMBER = {"user_not_found", "user_not_visible"}
REFRESH_SECONDS = 10.0  # A renewal of the socket that takes longer counts as an outage.


class SlackChat:
    platform = "slack"
    repeat_window = timedelta(0)
    message_room = text.MESSAGE_LIMIT // 2  # Its sections are seldom full, since they break between lines.

    def __init__(self, settings: Settings, listener: Listener) -> None:
        self.post_interval = timedelta(seconds=settings.slack_post_interval)
        self._settings = settings
        self._listener = listener
        self._lifetime = Lifetime(self.platform, listener)
        self._web = WebApi(settings, self._lifetime.revoke)
        self._replies = Replies(self._web, settings.command_prefix)
        self._words = list(slash_commands(listener.commands))
        self._ready = self.online = False
        self._team = self._bot_user = ""
        self._scopes: set[str] = set()
        self._token_good_at = 0.0
        self._refresh_ends = 0.0

    async def run(self) -> None:
        if faults := token_faults(self._settings):
            raise UserError(" ".join(faults))
        async with self._web:
            try:
                await self._lifetime.run(self._stay_connected())
            finally:
                self._ready = self.online = False

    async def standing(self, place: Place) -> Standing:
        return Standing.TRUSTED  # The one workspace is where the operator installed the app.

    async def member(self, request: Request) -> Member:
        user = (await self._api.call("users.info", user=request.member))["user"]
        return Member(self._is_ours(user) and bool(user.get("is_admin") or user.get("is_owner")), user.get("tz"))

    async def check_channel(self, place: Place) -> None:
        if place.channel.startswith("D"):
            raise Refused(NOT_A_CHANNEL)
        try:
            response = await self._api.call("conversations.info", channel=place.channel)
        except SlackRefused as refusal:
            # A group message has a channel's kind of id, and is told only by the scope that it would take.
            if refusal.code == "missing_scope" and self._scopes >= CHANNEL_SCOPES:
                raise Refused(NOT_A_CHANNEL) from None
            raise
        channel, granted = response["channel"], granted_scopes(response)
        if granted is not None and (missing := DESK_SCOPES - granted):
            raise failures.missing_scopes(", ".join(sorted(missing)))
        if channel.get("is_archived"):
            raise Refused(failures.ARCHIVED)
        if not channel.get("is_member"):
            raise Refused(failures.NOT_INVITED)
        if channel.get("is_read_only") or channel.get("is_thread_only"):
            raise Refused(failures.RESTRICTED)

    async def post(
        self, place: Place, content: Content, key: str, thread: str | None = None, silent: bool = False
    ) -> str:
        try:
            posted = await self._api.post(place.channel, await self._body(content, key), thread)
        except SlackRefused as refusal:
            if not thread or refusal.code not in NO_THREAD:
                raise
            return await self.post(place, content, key)
        if isinstance(content, Message):
            try:
                await self._replies.upload(place.channel, content.files, thread)
            except ChatError as error:
                raise OutcomeUnknown(f"The message was posted without its file. {error}") from None
        return str(posted["ts"])

    async def announce(self, place: Place, content: Content) -> str:
        assert not isinstance(content, StoryCard)
        title = content.title if isinstance(content, Header) else text_of(content.lines[0][0])
        posted = await self._api.post(place.channel, text.announcement(title, await self._body(content, "")))
        return str(posted["ts"])

    async def rewrite(self, place: Place, message_id: str, content: Content, key: str) -> str:
        api, body = self._api, await self._body(content, key)
        try:
            # Unlike a post, an update would make links of what is in its text.
            await api.call(
                "chat.update",
                channel=place.channel,
                ts=message_id,
                text=body["text"],
                blocks=body["blocks"],
                parse="none",
            )
        except SlackRefused as refusal:
            if refusal.code not in NO_REWRITING:
                raise
        else:
            return message_id
        try:
            return await self.post(place, content, key)
        except OutcomeUnknown as error:  # The caller would take this for a rewriting, and repeat it.
            raise Refused(str(error), "message") from None

    async def add_reaction(self, place: Place, message_id: str, emoji: str, thread: str | None = None) -> None:
        try:
            await self._api.call("reactions.add", channel=place.channel, timestamp=message_id, name=to_name(emoji))
        except SlackRefused as refusal:
            if refusal.code != "already_reacted":
                raise

    async def read_reactions(self, place: Place, message_id: str, thread: str | None = None) -> ReactionsNow | None:
        message = await self._api.read_message(place.channel, message_id)
        if message is None:
            return None
        members: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
        truncated = set()
        for reaction in message.get("reactions", []):
            emoji = to_unicode(reaction["name"])
            if others := set(reaction["users"]) - {self._bot_user}:
                members[emoji] |= others
            if len(reaction["users"]) < reaction["count"]:
                truncated.add(emoji)
        return ReactionsNow(dict(members), frozenset(truncated))

    async def identify_post(
        self, place: Place, message_id: str, candidates: Sequence[UnconfirmedPost]
    ) -> UnconfirmedPost | None:
        message = await self._api.read_message(place.channel, message_id) or {}
        block_ids = {block.get("block_id") for block in message.get("blocks", [])}
        return next((post for post in candidates if post.key in block_ids), None)

    async def find_post(self, post: UnconfirmedPost) -> str | None:
        return None  # Listing a channel's messages takes a scope that would let the bot read them all.

    async def can_see(self, place: Place, member: str) -> bool:
        try:
            user = (await self._api.call("users.info", user=member))["user"]
        except SlackRefused as refusal:
            if refusal.code in NO_MEMBER:
                return False
            raise
        if user.get("deleted"):
            return False
        channel = (await self._api.call("conversations.info", channel=place.channel))["channel"]
        # Anyone but a guest may read a public channel without joining it.
        if self._is_ours(user) and not (user.get("is_restricted") or channel.get("is_private")):
            return True
        cursor: str | None = None
        while cursor != "":
            page = await self._api.call("conversations.members", channel=place.channel, limit=999, cursor=cursor)
            if member in page["members"]:
                return True
            cursor = (page.get("response_metadata") or {}).get("next_cursor", "")
        return False

    async def tell(self, place: Place, member: str, message: Message) -> None:
        self._require_ready()
        await self._replies.tell(member, message)

    async def _body(self, content: Content, key: str) -> text.Body:
        spelled = self._replies.spelled_out
        if isinstance(content, Message):
            return text.messages(await spelled(content.lines))[0]
        if isinstance(content, StoryCard):
            body = text.story(content.marker, content.headline, content.url, await spelled(content.details))
        else:
            stories = [replace(story, details=await spelled(story.details)) for story in content.stories]
            body = text.opening(replace(content, lines=await spelled(content.lines), stories=stories))
        body["blocks"][0]["block_id"] = key  # This lets `identify_post` know the message again.
        return body

    def _is_ours(self, user: text.Body) -> bool:
        """Tells this workspace's members from those of an organisation with which it shares a channel."""
        return self._team in (user.get("team_id"), *user.get("enterprise_user", {}).get("teams", ()))

    @property
    def _api(self) -> WebApi:
        self._require_ready()
        return self._web

    def _require_ready(self) -> None:
        if not self._ready:
            raise NotSent("The bot is not connected to Slack.")

    async def _stay_connected(self) -> None:
        app = self._bolt_app()
        backoff = Backoff()
        while True:
            try:
                identity = await self._web.call("auth.test")
                self._team, self._bot_user = identity["team_id"], identity["user_id"]
                self._scopes = granted_scopes(identity) or set()
                self._token_good_at = time.time()
                socket = Socket(app, self._web, await self._web.socket_address())
                await socket.serve(self._opened)
            except Refused:
                return  # Only a token can be refused here, and the API has reported it.
            except ChatError as error:
                self.online = False
                await backoff.wait(error)
            else:
                self.online = False
                self._refresh_ends = time.monotonic() + REFRESH_SECONDS if socket.refresh_requested else 0.0
                backoff = Backoff()
                # A socket that closes at once must not be reopened in a tight loop.
                await asyncio.sleep(min(self._token_good_at - time.time(), 0) + connection.FIRST_DELAY)

    def _opened(self) -> None:
        self._ready = self.online = True
        # Slack renews a socket every few hours. That is no gap, and so no reason to read a week's reactions back.
        if time.monotonic() >= self._refresh_ends:
            self._lifetime.spawn(self._listener.connected(self.platform, [self._team]))

    def _bolt_app(self) -> AsyncApp:
        async def authorize() -> AuthorizeResult:
            return AuthorizeResult(enterprise_id=None, team_id=self._team, bot_user_id=self._bot_user)

        app = AsyncApp(name="newsdesk", client=self._web.client, authorize=authorize, logger=sdk_log)
        app.command(re.compile(".*"))(self._on_command)
        app.event(re.compile("reaction_(added|removed)"))(self._on_reaction)
        app.event(re.compile("app_uninstalled|tokens_revoked"))(self._on_removal)
        app.event("channel_id_changed")(self._on_new_channel_id)
        return app

    async def _on_command(self, ack: AsyncAck, command: dict[str, Any]) -> None:
        await ack()
        self._lifetime.spawn(self._answer(command))

    async def _answer(self, command: dict[str, Any]) -> None:
        # A command is known by its ending, so that a manifest made with another prefix still works.
        typed = command["command"].removeprefix("/")
        word = next((word for word in self._words if typed.endswith(word)), typed)
        place = Place(self.platform, self._team, command["channel_id"])
        request = Request(place, command["user_id"], word, text.as_typed(command.get("text", "")))
        await self._replies.answer(request, await self._listener.handle(request), command["response_url"])

    async def _on_reaction(self, event: dict[str, Any]) -> None:
        if event["item"]["type"] == "message":
            self._lifetime.spawn(self._pass_on_reaction(event))

    async def _pass_on_reaction(self, event: dict[str, Any]) -> None:
        # An event that Slack delivers twice has the same time twice, which makes the repeat harmless.
        await self._listener.react(
            Reaction(
                Place(self.platform, self._team, event["item"]["channel"]),
                event["item"]["ts"],
                event["user"],
                to_unicode(event["reaction"]),
                added=event["type"] == "reaction_added",
                at=datetime.fromtimestamp(float(event["event_ts"]), UTC),
                on_own_post=event.get("item_user") == self._bot_user,
            )
        )

    async def _on_new_channel_id(self, event: dict[str, Any]) -> None:
        place = Place(self.platform, self._team, event["old_channel_id"])
        self._lifetime.spawn(self._listener.moved(place, event["new_channel_id"]))

    async def _on_removal(self, event: dict[str, Any], body: dict[str, Any]) -> None:
        # Slack redelivers for minutes, so the event may concern the installation before this one.
        if body.get("event_time", time.time()) < int(self._token_good_at):
            return
        if event["type"] == "app_uninstalled":
            self._lifetime.revoke(f"The app was removed from the Slack workspace. {failures.NEW_BOT_TOKEN}")
        elif self._bot_user in event["tokens"].get("bot", ()):
            self._lifetime.revoke(f"SLACK_BOT_TOKEN was revoked. {failures.NEW_BOT_TOKEN}")
