from dataclasses import dataclass
from datetime import datetime

from core.digest.pool import Archive
from core.domain.chat import Chat, Command, Line, Member, Request, Span
from core.domain.desk import Desk
from core.domain.links import clean_link
from core.domain.schedule import day_name
from core.jobs.courier import Courier
from core.jobs.services import Services
from models.errors import UserError


class CommandError(UserError):
    """A `UserError` whose fix is a command, which each platform spells in its own way."""

    def __init__(self, *spans: Span) -> None:
        super().__init__(spans[0])
        self.spans = spans


@dataclass(frozen=True)
class Call:
    """One command, as its handler sees it."""

    services: Services
    courier: Courier
    request: Request
    text: str  # what follows the command's name
    existing_desk: Desk | None
    member: Member | None  # looked up only for an editor's command
    now: datetime

    @property
    def desk(self) -> Desk:
        if self.existing_desk is None:
            raise CommandError(
                "This channel has no desk yet. An editor starts one with ", Command("newsdesk add tech"), "."
            )
        return self.existing_desk

    @property
    def chat(self) -> Chat:
        return self.services.chats[self.request.place.platform]

    @property
    def archive(self) -> Archive:
        return self.services.archive

    @property
    def voter(self) -> str:
        return self.services.voter(self.request.place, self.request.member)


def link_in(text: str) -> str | None:
    """The link, if the text is nothing else. "Node.js" is a word, so a bare host needs www. or a path."""
    text = text.strip().removeprefix("<").removesuffix(">")
    host, slash, _ = text.partition("/")
    if len(text.split()) != 1:
        return None
    if "://" in text:
        if link := clean_link(text):
            return link
        raise UserError("That link is not to a web page. Give one that starts with https:// or http://.")
    is_host = host.lower().startswith("www.") or (
        bool(slash) and "." in host and host.islower() and not host.endswith(".js")
    )
    return clean_link(f"https://{text}") if is_host else None


def next_digest(desk: Desk, now: datetime) -> Line:
    if desk.paused:
        return [f"The digest ({desk.schedule}) is paused. ", Command("newsdesk resume"), " starts it again."]
    coming = desk.schedule.local(desk.calendar.next(now))
    return [f"The digest comes at {desk.schedule}. The next one: {day_name(coming)} at {coming:%H:%M}."]
