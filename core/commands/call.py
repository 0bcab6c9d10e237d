"""Holds what a command's body is given, and the error with which it refuses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING

from core.domain.chat import Chat, Command, Line, Member, Request, Span
from core.domain.desk import Desk
from core.domain.schedule import day_name
from core.jobs.courier import Courier
from core.jobs.services import Services
from models.errors import UserError

if TYPE_CHECKING:
    from core.commands.command import ChatCommand


class CommandError(UserError):
    """A `UserError` whose fix is a command, which each platform spells in its own way."""

    def __init__(self, *spans: Span) -> None:
        super().__init__(spans[0])
        self.spans = spans


@dataclass(frozen=True)
class Call:
    """One command, as its body sees it."""

    services: Services
    courier: Courier
    commands: Mapping[str, "ChatCommand"]
    request: Request
    text: str  # This is what follows the command's name.
    existing_desk: Desk | None
    now: datetime
    member: Member | None = None  # It is looked up only for a form that not everyone may use.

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
    def voter(self) -> str:
        return self.services.voter(self.request.place, self.request.member)


def next_digest(desk: Desk, now: datetime) -> Line:
    """Says when the next digest comes, or that it is paused."""
    if desk.paused_until:
        end = desk.schedule.local(desk.paused_until)
        until = f"{day_name(end)} at {end:%H:%M}" if end.time() != time() else day_name(end)
        resumed = replace(desk.calendar, owed_since=desk.paused_until - timedelta.resolution)
        coming = desk.schedule.local(resumed.next(max(now, desk.paused_until)))
        return [
            f"The digest is paused until {until}. The next one: {day_name(coming)} at {coming:%H:%M}. ",
            Command("newsdesk resume"),
            " ends the pause sooner.",
        ]
    if desk.paused:
        return [f"The digest ({desk.schedule}) is paused. ", Command("newsdesk resume"), " starts it again."]
    coming = desk.schedule.local(desk.calendar.next(now))
    return [f"The digest comes at {desk.schedule}. The next one: {day_name(coming)} at {coming:%H:%M}."]
