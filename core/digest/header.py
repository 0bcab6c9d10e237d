"""Writes the top of a digest, where failure must never look like a quiet day."""

from collections.abc import Sequence
from datetime import date, datetime

from core.domain.chat import Bold, Command, Header, Line, Message
from core.domain.desk import Desk
from core.domain.digest import Track
from core.domain.emoji import VOTE_MEANINGS, first_emoji
from core.domain.english import counted, listed
from core.domain.schedule import EditionSlot, Schedule, day_name
from core.sources.health import Followed

MOST_TROUBLES_NAMED = 5


def header(
    desk: Desk, today: date, scheduled: EditionSlot | None, stories: int, considered: int, notes: Sequence[Line]
) -> Header | Message:
    title = f"Newsdesk, {day_name(today)}{_which_edition(desk.schedule, scheduled)}"
    if not stories:
        return Message([[Bold(title), ": no new stories" + (", but see below." if notes else " today.")], *notes])
    wanted = desk.preferences
    count = f"{stories} of {counted(considered, 'new story', 'new stories')}"
    if wanted.compact:
        return Header(title, [[f"{count}. React with a story's number to like it, and train this desk."], *notes], True)
    thumbs = " or ".join(first_emoji(VOTE_MEANINGS, wanted.meanings))
    where = ", in the thread" if wanted.threaded else ""
    return Header(title, [[f"{count}{where}. React with {thumbs} to train this desk."], *notes])


def delivery_notes(desk: Desk, track: Track, slot: EditionSlot) -> list[Line]:
    notes: list[Line] = []
    if missed := [*(each.day for each in desk.calendar.missed(slot)), *track.undelivered]:
        days = listed([day_name(day) for day in sorted(set(missed))], 3)
        what = "The digest was"
        if len(desk.schedule.times) > 1:
            what = counted(len(missed), "edition was", "editions were")
        notes.append([f"⚠️ {what} missed on {days}. This one covers that time too."])
    if track.unconfirmed:
        notes.append([f"⚠️ {counted(track.unconfirmed, 'message')} of the last digest may not have arrived."])
    return notes


def source_notes(followed: Sequence[Followed], empty: bool, now: datetime) -> list[Line]:
    """Names a source's trouble once, except that an empty digest always says what is not working."""
    if not followed and empty:
        return [["This desk follows no source. Add one with ", Command("newsdesk add"), "."]]
    troubled = [each for each in followed if each.trouble(now) not in ("", each.told) or (empty and each.failures)]
    troubled.sort(key=lambda each: not each.moved)  # A move may be a takeover, so it comes first.
    notes: list[Line] = [[f"⚠️ {each.source.label} is {each.health(now)}"] for each in troubled[:MOST_TROUBLES_NAMED]]
    if rest := [each.source.title for each in troubled[MOST_TROUBLES_NAMED:]]:
        notes.append([f"⚠️ So are {listed(rest, 10)}: see ", Command("newsdesk sources"), "."])
    if late := [each.source.title for each in followed if each.overdue(now)]:
        notes.append([f"⚠️ Not fetched in time for this digest: {listed(late)}."])
    return notes


def _which_edition(schedule: Schedule, slot: EditionSlot | None) -> str:
    if slot is None:
        return " (extra edition)"
    return f" ({schedule.local(schedule.slots(slot.day)[slot]):%H:%M} edition)" if len(schedule.times) > 1 else ""
