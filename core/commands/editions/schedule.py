"""`schedule`, `pause` and `resume` decide when the digest comes."""

from datetime import datetime

from core.commands.call import Call, CommandError, next_digest
from core.commands.command import Access, ChatCommand
from core.commands.editions.pause_end import pause_end
from core.domain.chat import Command, Message
from core.domain.command_spec import Option
from core.domain.schedule import parse_schedule
from core.store.desk import desks
from core.store.posts import outbox

SCHEDULE = ChatCommand(
    "newsdesk schedule",
    "When the digest comes",
    Option("when", "Up to four times, days and a time zone, such as 7am and 5pm weekdays New York"),
    mistaken_for=["timezone", "time", "editions"],
)
PAUSE = ChatCommand(
    "newsdesk pause",
    "Stop the scheduled digest",
    Option("duration", "How long, such as until Monday or for 2 weeks"),
    mistaken_for=["stop"],
)
RESUME = ChatCommand("newsdesk resume", "Start the scheduled digest again", mistaken_for=["start"])


@SCHEDULE.form("", "Says when the next digest comes")
async def show_schedule(call: Call) -> Message:
    return Message([next_digest(call.desk, call.now)])


@SCHEDULE.form(
    "<times, days or zone>",
    "Changes what you give, and keeps the rest",
    example="7am and 5pm weekdays New York",
    access=Access.EDITORS,
)
async def reschedule(call: Call, when: str) -> Message:
    desk = call.desk
    if when.lower() in ("off", "never", "none", "stop"):
        raise CommandError("To stop the digest, write ", Command("newsdesk pause"), ".")
    wanted = parse_schedule(when, desk.schedule)
    if wanted != desk.schedule:
        desk = await call.services.db.write(desks.reschedule, desk.id, wanted, call.now)
    return Message([next_digest(desk, call.now)])


@PAUSE.form("", "Stops it until an editor resumes it", access=Access.EDITORS)
async def pause(call: Call) -> Message:
    return await _pause(call, until=None)


@PAUSE.form(
    "<until when>",
    "Stops it until a day or date, or for so many days or weeks",
    example="until Monday",
    access=Access.EDITORS,
)
async def pause_for_a_time(call: Call, when: str) -> Message:
    if when.lower() in ("forever", "indefinitely", "until further notice"):
        return await _pause(call, until=None)
    return await _pause(call, pause_end(when, call.desk.schedule, call.now))


@RESUME.form("", "Ends a pause", access=Access.EDITORS)
async def resume(call: Call) -> Message:
    desk = call.desk
    if desk.paused:
        desk = await call.services.db.write(desks.resume, desk.id, call.now)
    return Message([next_digest(desk, call.now)])


async def _pause(call: Call, until: datetime | None) -> Message:
    desk = await call.services.db.write(desks.update, call.desk.id, paused=True, paused_until=until)
    await call.services.db.write(outbox.withdraw, desk.id, None)
    return Message([next_digest(desk, call.now)])
