"""`schedule`, `pause` and `resume` decide when the digest comes."""

from core.commands.call import Call, CommandError, next_digest
from core.commands.command import Access, ChatCommand
from core.domain.chat import Command, Message
from core.domain.command_spec import Option
from core.domain.schedule import parse_schedule
from core.store import desks, outbox

SCHEDULE = ChatCommand(
    "newsdesk schedule",
    "When the digest comes",
    Option("when", "A time, days and a time zone, such as 07:30 weekdays New York"),
)
PAUSE = ChatCommand("newsdesk pause", "Stop the scheduled digest", mistaken_for=["stop"])
RESUME = ChatCommand("newsdesk resume", "Start the scheduled digest again", mistaken_for=["start"])


@SCHEDULE.form("", "Says when the next digest comes")
async def show_schedule(call: Call) -> Message:
    return Message([next_digest(call.desk, call.now)])


@SCHEDULE.form(
    "<time, days or zone>",
    "Changes what you give, and keeps the rest",
    example="07:30 weekdays New York",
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
    desk = await call.services.db.write(desks.update, call.desk.id, paused=True)
    await call.services.db.write(outbox.withdraw, desk.id, None)
    return Message([next_digest(desk, call.now)])


@RESUME.form("", "Ends a pause", access=Access.EDITORS)
async def resume(call: Call) -> Message:
    desk = call.desk
    if desk.paused:  # The days of a pause were not missed, and are not owed.
        desk = await call.services.db.write(desks.update, desk.id, paused=False, owed_since=call.now)
    return Message([next_digest(desk, call.now)])
