"""Delivers messages to the people who asked for them, with their files."""

import asyncio
import logging
from collections.abc import Sequence

from bot.markup import spell_out
from bot.slack import text
from bot.slack.api import WebApi
from core.domain.chat import Attachment, ChatError, Line, MemberName, Message, NotSent, Refused, Reply, Request, say

log = logging.getLogger(__name__)

MOST_MESSAGES = 3  # A command's response address takes five posts, and a note about files may need one.
ATTEMPTS = 3


class Replies:
    def __init__(self, api: WebApi, prefix: str) -> None:
        self._api = api
        self._prefix = prefix

    async def spelled_out(self, lines: Sequence[Line]) -> list[Line]:
        # A mention always notifies on Slack, so a member is shown by name.
        members = {span.member for line in lines for span in line if isinstance(span, MemberName)}
        return spell_out(lines, self._prefix, {member: await self._name(member) for member in members})

    async def answer(self, request: Request, reply: Reply, response_url: str) -> None:
        try:
            for body in text.messages(await self.spelled_out(reply.message.lines), MOST_MESSAGES):
                await self._respond(response_url, body, reply.public)
            if reply.message.files and (note := await self._deliver_files(request, reply)):
                await self._respond(response_url, text.messages([[note]])[0], public=False)
        except ChatError as error:
            log.warning("A reply to a Slack command was lost. %s", error)

    async def tell(self, member: str, message: Message) -> None:
        for body in text.messages(await self.spelled_out(message.lines), MOST_MESSAGES):
            posted = await self._api.post(member, body)
        await self.upload(posted["channel"], message.files)

    async def upload(self, channel: str, files: Sequence[Attachment], thread: str | None = None) -> None:
        if files:
            uploads = [{"filename": file.name, "content": file.content} for file in files]
            await self._api.call("files.upload_v2", channel=channel, thread_ts=thread, file_uploads=uploads)

    async def _deliver_files(self, request: Request, reply: Reply) -> str:
        """Returns what the caller needs to be told."""
        files = reply.message.files
        names = ", ".join(file.name for file in files)
        try:
            if reply.public:
                try:
                    await self.upload(request.place.channel, files)
                    return ""
                except Refused as refusal:
                    log.info("A file goes by direct message instead. %s", refusal)
            await self.tell(request.member, Message(say(f"You asked for {names}.").lines, files))
        except ChatError as error:
            return f"{names} could not be sent. {error}"
        return f"Sent {names} to you by direct message."

    async def _respond(self, response_url: str, body: text.Body, public: bool) -> None:
        body = body | {"response_type": "in_channel" if public else "ephemeral"}
        for attempt in range(1, ATTEMPTS + 1):
            try:
                await self._api.respond(response_url, body)
                return
            except NotSent as error:
                if attempt == ATTEMPTS:
                    raise
                await asyncio.sleep(error.retry_after or 1)

    async def _name(self, member: str) -> str:
        try:
            user = (await self._api.call("users.info", user=member))["user"]
        except ChatError:
            return member
        return str(user.get("profile", {}).get("display_name") or user.get("real_name") or user["name"])
