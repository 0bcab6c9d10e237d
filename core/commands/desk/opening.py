"""Opens a desk in a channel, for the commands that give it its first sources."""

from contextlib import suppress

from core.commands.call import Call
from core.domain.chat import Command, Line
from core.domain.desk import Desk
from core.domain.schedule import Schedule, find_time_zone
from core.store.desk import desks
from models.errors import UserError

WHAT_IS_STORED = (
    "I store this desk's sources and stories, and the reactions to my own posts under a keyed hash of each member. "
    "I never read channel messages. Anyone can erase their votes with "
)


async def check_new_desk(call: Call) -> None:
    """Refuses a place where the bot could not post or see reactions."""
    if not call.request.place.workspace:
        raise UserError("A desk lives in a channel. Run this there, not in a direct message.")
    await call.chat.check_channel(call.request.place)


async def open_desk(call: Call) -> Desk:
    """Returns the channel's desk. A new one is in the caller's time zone, where the platform tells it."""
    if call.existing_desk:
        return call.existing_desk
    zone = call.services.time_zone
    if call.member and call.member.time_zone:
        with suppress(UserError):
            zone = find_time_zone(call.member.time_zone)
    request = call.request
    return await call.services.db.write(desks.create, request.place, request.member, Schedule(time_zone=zone), call.now)


def opening_notes() -> list[Line]:
    """Says how to change the schedule, and what is stored."""
    return [
        ["To change that: ", Command("newsdesk schedule 07:30 weekdays America/New_York"), "."],
        [WHAT_IS_STORED, Command("newsdesk forget me"), "."],
    ]
