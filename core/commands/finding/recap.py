"""`recap` sums up a period, and `schedule recap` posts one each week."""

from dataclasses import replace
from datetime import time
from functools import partial

from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.commands.editions.schedule import SCHEDULE
from core.domain.chat import Command, Message, say
from core.domain.command_spec import Option, Suggestion
from core.domain.desk import Desk
from core.domain.english import quoted
from core.domain.period import Period, read_period
from core.domain.schedule import DAYS, day_name, parse_schedule
from core.jobs.recaps import compose_recap, next_recap, recap_schedule
from core.store.desk import desks

USUAL_TIME, USUAL_DAY = time(16), DAYS.index("friday")
EXAMPLE = Command("newsdesk schedule recap friday 16:00")

_ONCE_A_WEEK = ("A recap comes once a week, so give one day and one time: ", EXAMPLE, ".")
_SHORT_FORMS = {"": "week", "weekly": "week", "monthly": "month"}

RECAP = ChatCommand(
    "newsdesk recap",
    "The biggest and best-liked events of a week or a month",
    Option("period", "Week, month, or another period such as “since Monday”"),
    group="news",
    mistaken_for=["summary", "roundup", "weekly"],
)


@RECAP.form(
    "[week, month or period]",
    "Sums up the period's events and each watched company, in one message",
    example="month",
    public_access=Access.EDITORS,
)
async def recap(call: Call, when: str) -> Message:
    services, desk = call.services, call.desk
    period = _period_of(call, when)
    if period is None:
        raise CommandError(
            f"{quoted(when, 60)} is no period that I know. Write week, month, yesterday or since Monday. ",
            Command("newsdesk search <words>"),
            " finds a topic, and ",
            EXAMPLE,
            " posts a recap each week.",
        )
    await services.reader.catch_up(desk, call.now, services.foreground)
    return await services.compute(compose_recap, services, desk, period, call.now)


@RECAP.suggests("period")
async def usual_periods(call: Call) -> list[Suggestion]:
    return [Suggestion(period, period) for period in ("week", "month", "yesterday", "since Monday")]


@SCHEDULE.form("recap", "Says when the weekly recap comes", synonyms=["recaps"])
async def show_recap_schedule(call: Call) -> Message:
    return await _described(call, call.desk)


@SCHEDULE.form(
    "recap <day and time, or off>",
    "Posts the week's recap here each week",
    example="recap friday 16:00",
    access=Access.EDITORS,
    synonyms=["recaps <when>", "weekly recap [when]", "<when> recap"],
)
async def schedule_recap(call: Call, when: str) -> Message:
    desk, wanted = call.desk, None
    if "month" in when.lower():
        raise CommandError(*_ONCE_A_WEEK)
    if when.lower() not in ("off", "never", "none", "stop", "no"):
        usual = replace(desk.schedule, times=(USUAL_TIME,), weekdays=frozenset([USUAL_DAY]))
        words = " ".join(word for word in when.split() if word.lower() not in ("weekly", "week", "each"))
        schedule = parse_schedule(words, recap_schedule(desk) or usual)
        if len(schedule.weekdays) * len(schedule.times) > 1:
            raise CommandError(*_ONCE_A_WEEK)
        if schedule.time_zone != desk.schedule.time_zone:
            raise CommandError(
                f"A recap keeps to this desk's time zone, {desk.schedule.time_zone}. Leave the zone out."
            )
        [weekday], [at] = schedule.weekdays, schedule.times
        wanted = {"weekday": weekday, "time": f"{at:%H:%M}", "asked_at": call.now.isoformat()}
    return await _described(call, await call.services.db.write(desks.prefer, desk.id, recap=wanted))


def _period_of(call: Call, when: str) -> Period | None:
    read = partial(read_period, schedule=call.desk.schedule, now=call.now)
    when = _SHORT_FORMS.get(when.lower(), when.lower()).removeprefix("of ").removeprefix("for ")
    period = read(when) or read(f"past {when.removeprefix('the ')}")
    # A search for "last week" runs on until now, but a recap of it ends where this week begins.
    if period and when in ("last week", "last month", "last year") and (current := read(when.replace("last", "this"))):
        return replace(period, end=current.start)
    return period


async def _described(call: Call, desk: Desk) -> Message:
    coming = await call.services.db.read(next_recap, desk, call.now)
    if coming is None:
        return say("This desk gets no weekly recap. An editor asks for one with ", EXAMPLE, ".")
    local = desk.schedule.local(coming)
    weekly = f"The recap comes each {local:%A} at {local:%H:%M} ({desk.schedule.time_zone})"
    return say(f"{weekly}, once the pause ends." if desk.paused else f"{weekly}. The next one: {day_name(local)}.")
