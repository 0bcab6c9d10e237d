"""What the product and a chat platform say to each other. Adapters translate these values and nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Literal, Protocol, runtime_checkable

from core.domain.command_spec import CommandSpec, Suggestion

ALERT_POSITION = 0


@dataclass(frozen=True)
class Place:
    platform: str  # slack, discord or console
    workspace: str  # a Slack team or a Discord server; empty in a Discord direct message
    channel: str


@dataclass(frozen=True)
class Bold:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Link:
    text: str
    url: str


@dataclass(frozen=True)
class Command:
    """Something to type, such as `newsdesk add hn`. The adapter adds the slash and the operator's prefix."""

    text: str


@dataclass(frozen=True)
class MemberName:
    """Shows who a member is without notifying them."""

    member: str


@dataclass(frozen=True)
class ChannelName:
    channel: str


TOP_HEADLINES = 3

# No span holds markup: every string may come from a stranger, and must reach the reader as plain text.
Span = str | Bold | Code | Link | Command | MemberName | ChannelName
Line = Sequence[Span]


@dataclass(frozen=True)
class Attachment:
    name: str
    content: bytes


@dataclass(frozen=True)
class Message:
    lines: Sequence[Line]
    files: Sequence[Attachment] = ()


@dataclass(frozen=True)
class StoryCard:
    headline: str
    url: str
    details: Sequence[Line]  # source and reason
    position: int  # from 1, or `ALERT_POSITION`

    @property
    def marker(self) -> str:
        """Gives what stands before the headline."""
        return "🚨" if self.position == ALERT_POSITION else f"{self.position}."


def say(*spans: Span) -> Message:
    return Message([spans])


@dataclass(frozen=True)
class Header:
    """Opens a digest. It is given its stories as it is sent, so that one muted meanwhile is left out."""

    title: str
    lines: Sequence[Line]  # the count of stories, and then any notes
    compact: bool = False  # It holds its stories whole, and they get no messages of their own.
    stories: Sequence[StoryCard] = ()

    @property
    def top_headlines(self) -> list[str]:
        return [story.headline for story in self.stories[:TOP_HEADLINES]]


Content = Message | StoryCard | Header


@dataclass(frozen=True)
class Request:
    place: Place
    member: str
    command: str  # a `CommandSpec.name`, or `newsdesk` or `generate` with the verb as the first word of the text
    text: str = ""  # as typed, and decoded; a member is `<@id>`, and a channel `<#id>` or `<#id|name>`
    public: bool = False  # also asked for by ending the text in `--public`


@dataclass(frozen=True)
class Reply:
    message: Message
    public: bool = False


@dataclass(frozen=True)
class Member:
    is_admin: bool
    time_zone: str | None = None


class Standing(Enum):
    """How a workspace stands with whoever runs the installation."""

    OPERATOR = auto()  # The operator is its only member, so no limit on commands applies.
    TRUSTED = auto()  # The operator belongs to it or has named it.
    GUEST = auto()  # It is served, as anyone would be.
    STRANGER = auto()  # It is served only if it has a desk already.

    @property
    def is_trusted(self) -> bool:
        return self in (Standing.OPERATOR, Standing.TRUSTED)


@dataclass(frozen=True)
class UnconfirmedPost:
    """A story or a compact digest that was sent, and may have arrived, though the platform's receipt never came."""

    id: int
    place: Place
    content: StoryCard | Header
    key: str
    thread: str | None
    sent_at: datetime


@dataclass(frozen=True)
class PostedDigest:
    """A digest as its channel shows it."""

    messages: Mapping[str, Content]  # by message id, in order
    meanings: Mapping[str, str]  # by emoji


@dataclass(frozen=True)
class Reaction:
    place: Place  # for a message in a Discord thread, the channel may be the thread's
    message_id: str
    member: str
    emoji: str  # Unicode with its skin tone kept, or `:name:` (Slack) or `:id:` (Discord) for a custom one
    added: bool
    at: datetime  # the platform's time of the event where it gives one, else the time of arrival
    on_own_post: bool = False  # The platform says that the message is the bot's own.


@dataclass(frozen=True)
class ReactionsNow:
    """A message's reactions as read back, without the bot's own."""

    members: Mapping[str, frozenset[str]]  # by emoji
    truncated: frozenset[str] = frozenset()  # emoji whose list is known to be partial


class ChatError(Exception):
    """Its message names the cause and the fix, for an editor to read."""


class NotSent(ChatError):
    """Certainly not carried out, and worth another try: a rate limit, an outage, no connection."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OutcomeUnknown(ChatError):
    """May have been carried out: the reply never came, or was a server error."""


class Refused(ChatError):
    """Needs a person: a missing permission, an archived channel, a dead token."""

    def __init__(self, message: str, scope: Literal["message", "member", "channel", "workspace"] = "channel") -> None:
        super().__init__(message)
        self.scope = scope


class Chat(Protocol):
    """What the product asks of a platform. Each call raises only `ChatError`."""

    platform: str
    # For how long the platform answers a repeated `key` with the first message. Zero if it cannot.
    repeat_window: timedelta
    post_interval: timedelta  # the least time between two posts to one channel
    message_room: int  # how many characters fit one message, with their markup

    async def standing(self, place: Place) -> Standing: ...

    async def member(self, request: Request) -> Member: ...

    async def check_channel(self, place: Place) -> None:
        """Raises `Refused` unless the bot can post and see reactions there."""

    async def post(
        self, place: Place, content: Content, key: str, thread: str | None = None, silent: bool = False
    ) -> str:
        """Posts one message, under the message `thread` if given, and returns its id. `key` has at most 25 bytes.

        A `silent` one notifies nobody, where the platform allows that.
        """

    async def add_reaction(self, place: Place, message_id: str, emoji: str, thread: str | None = None) -> None: ...

    async def read_reactions(self, place: Place, message_id: str, thread: str | None = None) -> ReactionsNow | None:
        """None if the message was deleted."""

    async def identify_post(
        self, place: Place, message_id: str, candidates: Sequence[UnconfirmedPost]
    ) -> UnconfirmedPost | None:
        """Reads one of the bot's own messages, and returns the candidate that it is."""

    async def find_post(self, post: UnconfirmedPost) -> str | None:
        """Returns the id of the post's message, if it arrived and the platform lets the bot look for it."""

    async def can_see(self, place: Place, member: str) -> bool:
        """Tells whether the member may read the channel."""

    async def tell(self, place: Place, member: str, message: Message) -> None:
        """Sends a direct message. It is `Refused` with the scope `member` if they take none."""


@runtime_checkable
class Rewriting(Protocol):
    """A platform that cannot tell whether a post arrived, but on which rewriting a message twice does no harm."""

    async def announce(self, place: Place, content: Content) -> str:
        """Posts one line that shows no story, notifies as `content` would, and returns its id."""

    async def rewrite(self, place: Place, message_id: str, content: Content, key: str) -> str:
        """Puts `content` in the place of its announcement, and returns the id of the message that has it."""


@runtime_checkable
class Listing(Protocol):
    """A platform that lets the bot look through a channel for its own posts."""

    async def lacks(self, place: Place, content: Content, sent_at: datetime) -> bool:
        """Tells whether it is certain that the channel does not have this compact digest or recap."""


class Listener(Protocol):
    """What a platform tells the product."""

    commands: Sequence[CommandSpec]

    async def handle(self, request: Request) -> Reply:
        """Never raises. May be slow, so the adapter acknowledges the command first."""

    async def suggest(self, request: Request, option: str, typed: str) -> Sequence[Suggestion]:
        """Lists values for an option that a member is typing. The request's text holds the options before it."""

    async def react(self, reaction: Reaction) -> None:
        """Reactions to messages that are not the bot's stories are ignored."""

    async def clear_reactions(self, place: Place, message_id: str, emoji: str | None, at: datetime) -> None: ...

    async def connected(self, platform: str, workspaces: Sequence[str]) -> None:
        """The bot is in just these workspaces, unavailable ones included. Also called on each fresh connection."""

    async def joined(self, platform: str, workspace: str) -> None: ...

    async def moved(self, place: Place, channel: str) -> None:
        """Follows a channel that the platform has given a new id."""

    async def removed(self, platform: str, workspace: str | None) -> None:
        """The bot was removed from a workspace; with None, its token is dead."""
