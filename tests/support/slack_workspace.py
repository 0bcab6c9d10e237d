"""A Slack workspace and the Web API methods that the bot uses, with Slack's limits and error names."""

import json
import re
import time
from dataclasses import dataclass, field

from emoji_data_python import emoji_data

TEAM, BOT = "T0TEAM", "U0BOT"
ADMIN, MEMBER = "U0ADMIN", "U0MEMBER"
CHANNEL = "C0NEWS"

# Slack keeps one name for each emoji, whichever alias it was given.
EMOJI = {name: emoji.short_name for emoji in emoji_data for name in emoji.short_names} | {"partyparrot": "partyparrot"}
MENTION = re.compile(r"<[!@][^>]*>")
BARE_MENTION = re.compile(r"@(?:everyone|here|channel)\b")


class SlackError(Exception):
    def __init__(self, code):
        self.code = code


@dataclass
class Channel:
    is_member: bool = True
    is_private: bool = False
    is_archived: bool = False
    is_read_only: bool = False


@dataclass
class Post:
    channel: str
    ts: str
    body: dict
    at: float = field(default_factory=time.monotonic)
    reactions: dict = field(default_factory=dict)
    author: str = BOT

    @property
    def text(self):
        return shown(self.body)

    @property
    def thread(self):
        return self.body.get("thread_ts")


def text_objects(body):
    return [item for block in body.get("blocks", []) for item in block.get("elements") or [block["text"]]]


def shown(body):
    return "\n".join(item["text"] for item in text_objects(body)) or body.get("text", "")


def mentions(body):
    """Everything in a message that would notify someone."""
    found = MENTION.findall(body.get("text", ""))
    if body.get("link_names") or body.get("parse") == "full":
        found += BARE_MENTION.findall(body.get("text", ""))
    for item in text_objects(body):
        if item["type"] == "mrkdwn":
            found += MENTION.findall(item["text"]) + (
                [] if item.get("verbatim") else BARE_MENTION.findall(item["text"])
            )
    return found


def check_message(body):
    blocks = body.get("blocks", [])
    if not blocks and not body.get("text"):
        raise SlackError("no_text")
    too_many = len(blocks) > 50 or any(len(block.get("elements", ())) > 10 for block in blocks)
    if too_many or any(not 0 < len(item["text"]) <= 3000 for item in text_objects(body)):
        raise SlackError("invalid_blocks")
    # Slack states no figure for this error. Ours is its limit for `markdown_text`.
    if sum(len(item["text"]) for item in text_objects(body)) > 12_000:
        raise SlackError("msg_blocks_too_long")


class Workspace:
    def __init__(self):
        self.channels = {CHANNEL: Channel()}
        self.users = {
            ADMIN: {"name": "admin", "is_admin": True, "tz": "America/New_York"},
            MEMBER: {"name": "member", "is_admin": False, "tz": "Europe/London"},
        }
        self.members = {}  # by channel, where that is not everyone
        self.posts = {}  # by (channel, ts), oldest first
        self.files = {}
        self.listed_reactors = 50  # `reactions.get` may name fewer users than it counts
        self.time = time.time
        self._last_time = 0

    def timestamp(self):
        self._last_time = max(self._last_time + 1, int(self.time() * 10**6))
        return f"{self._last_time // 10**6}.{self._last_time % 10**6:06}"

    def posts_in(self, channel=CHANNEL):
        return [post for post in self.posts.values() if post.channel == channel]

    def direct_messages(self, user):
        return self.posts_in(f"D{user}")

    def files_in(self, channel):
        return {file["name"]: file["content"] for file in self.files.values() if file.get("channel") == channel}

    def delete(self, post):
        del self.posts[post.channel, post.ts]

    def auth_test(self):
        return {"team": "Example", "team_id": TEAM, "user": "newsdesk", "user_id": BOT, "bot_id": "B0BOT"}

    def users_info(self, user):
        if user not in self.users:
            raise SlackError("user_not_found")
        return {"user": {"id": user, "team_id": TEAM, "profile": {}} | self.users[user]}

    def conversations_info(self, channel):
        return {"channel": {"id": channel} | vars(self._visible(channel))}

    def conversations_members(self, channel, limit=100, cursor=0):
        self._visible(channel)
        members, start = self.members.get(channel, list(self.users)), int(cursor or 0)
        end = start + min(int(limit), 1000)
        following = str(end) if members[end:] else ""
        return {"members": members[start:end], "response_metadata": {"next_cursor": following}}

    def chat_postMessage(self, channel, **body):
        if channel in self.users:
            channel = f"D{channel}"
            self.channels.setdefault(channel, Channel(is_private=True))
        found = self._visible(channel)
        if found.is_archived:
            raise SlackError("is_archived")
        if not found.is_member:
            raise SlackError("not_in_channel")
        if found.is_read_only:
            raise SlackError("restricted_action_read_only_channel")
        check_message(body)
        post = Post(channel, self.timestamp(), body)
        self.posts[channel, post.ts] = post
        return {"channel": channel, "ts": post.ts}

    def chat_update(self, channel, ts, **body):
        check_message(body)
        self._post(channel, ts).body |= body
        return {"channel": channel, "ts": ts}

    def reactions_add(self, channel, timestamp, name):
        post = self._post(channel, timestamp)
        base, separator, tone = name.partition("::")
        if base not in EMOJI:
            raise SlackError("invalid_name")
        users = post.reactions.setdefault(EMOJI[base] + separator + tone, [])
        if BOT in users:
            raise SlackError("already_reacted")
        users.append(BOT)
        return {}

    def reactions_get(self, channel, timestamp, full=False):
        reactions = [
            {"name": name, "users": users[: self.listed_reactors], "count": len(users)}
            for name, users in self._post(channel, timestamp).reactions.items()
            if users
        ]
        post = self._post(channel, timestamp)
        message = {
            "ts": timestamp,
            "user": post.author,
            "text": post.body["text"],
            "blocks": post.body.get("blocks", []),
        }
        return {"type": "message", "message": message | ({"reactions": reactions} if reactions else {})}

    def files_getUploadURLExternal(self, filename, length):
        if not int(length):
            raise SlackError("missing_argument")
        file_id = f"F{len(self.files)}"
        self.files[file_id] = {"name": filename}
        return {"file_id": file_id}

    def files_completeUploadExternal(self, files, channel_id, thread_ts=None):
        if not self._visible(channel_id).is_member:
            raise SlackError("not_in_channel")
        listed = json.loads(files)
        for file in listed:
            if "content" not in self.files.get(file["id"], {}):
                raise SlackError("file_not_found")
            self.files[file["id"]]["channel"] = channel_id
        return {"files": listed}

    def _visible(self, channel):
        found = self.channels.get(channel)
        if not found or (found.is_private and not found.is_member):
            raise SlackError("channel_not_found")
        return found

    def _post(self, channel, timestamp):
        self._visible(channel)
        if (channel, timestamp) not in self.posts:
            raise SlackError("message_not_found")
        return self.posts[channel, timestamp]
