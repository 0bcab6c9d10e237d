"""`add`, `remove` and `sources` keep the list of what a desk reads."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from core.commands.call import Call, CommandError, next_digest
from core.commands.command import Access, ChatCommand
from core.commands.editions.preview import preview_lines
from core.commands.reports.liked_share import liking_by_source, outcomes
from core.domain.chat import Bold, Command, Line, Message, say
from core.domain.command_spec import Option
from core.domain.desk import Desk
from core.domain.english import counted, listed
from core.domain.schedule import Schedule, find_time_zone
from core.ranking.sharer_weights import suggest_accounts
from core.sources.arrivals import BACKLOG_AGE, Memory, arrivals
from core.sources.health import SAMPLE, Followed
from core.sources.names import named_source
from core.sources.packs import packs
from core.sources.resolve import Resolved, resolve
from core.sources.types import Poll
from core.store import desks, sources, steering, stories
from models.errors import UserError
from models.language import is_english

MOST_SOURCES = 500
WHAT_IS_STORED = (
    "I store this desk's sources and stories, and the reactions to my own posts under a keyed hash of each member. "
    "I never read channel messages. Anyone can erase their votes with "
)


ADD = ChatCommand(
    "newsdesk add",
    "Follow a starter pack, feed, site, OPML link, hn, r/name or account",
    Option("source", "tech, finance, ml, hn, r/name, an account, or the address of a site or feed"),
    mistaken_for=["subscribe", "follow"],
)
REMOVE = ChatCommand(
    "newsdesk remove",
    "Stop following a source",
    Option("source", "Its name, number or address"),
    mistaken_for=["unsubscribe", "unfollow", "delete", "rm"],
)
SOURCES = ChatCommand(
    "newsdesk sources", "Each source's health and liked share", mistaken_for=["list", "ls", "feeds", "status"]
)


@ADD.form("<sources>", "Follows them, and starts a desk if there is none", example="tech", access=Access.EDITORS)
async def add(call: Call, text: str) -> Message:
    services, desk = call.services, call.existing_desk
    if not call.request.place.workspace:
        raise UserError("A desk lives in a channel. Run this there, not in a direct message.")
    followed = await services.db.read(sources.followed, desk.id) if desk else []
    if not followed:
        await call.chat.check_channel(call.request.place)
    resolved = await resolve(services.web, text)
    if not resolved.sources:
        raise UserError(f"None of those feeds could be read, so nothing was added. The first: {resolved.failed[0][1]}")
    if len(followed) + len(resolved.sources) > MOST_SOURCES:
        raise UserError(f"A desk follows {MOST_SOURCES} sources at most. Remove some first.")

    desk = desk or await _new_desk(call)
    added = [
        source.label for source in await services.db.write(sources.follow_all, desk.id, resolved.sources, call.now)
    ]
    await services.db.write(sources.drop_own_source, desk.id, SAMPLE)
    interests = [text for text in resolved.interests if await services.db.write(steering.add_interest, desk.id, text)]

    lines: list[Line] = [[f"Following {listed(added, 12)}." if added else "This desk follows that already."]]
    if interests:
        lines.append([f"Its interests to begin with: {listed(interests, 12)}."])
    if resolved.passed_over:
        lines.append([f"That page also offers {listed(resolved.passed_over)}. To follow one, add its own address."])
    lines += [[f"⚠️ {name} was not added: {cause}"] for name, cause in resolved.failed[:5]]
    if more := [name for name, _ in resolved.failed[5:]]:
        lines.append([f"⚠️ Nor could I read {listed(more, 20)}."])
    if foreign := await services.compute(_not_in_english, resolved):
        lines.append(
            [
                f"{listed(foreign)}: not in English. Such stories are ranked on their characters and sources, "
                "are merged only by link or exact words, and get no sentiment."
            ]
        )
    if dormant := [source.label for source, first in resolved.sources if _only_backlog(first, call.now)]:
        lines.append([f"{listed(dormant)}: nothing from the last {BACKLOG_AGE.days} days. I post only what is new."])
    if added:
        lines += await preview_lines(call, desk)
    lines.append(next_digest(desk, call.now))
    if not followed:
        lines.append(["To change that: ", Command("newsdesk schedule 07:30 weekdays America/New_York"), "."])
        lines.append([WHAT_IS_STORED, Command("newsdesk forget me"), "."])
    return Message(lines)


@REMOVE.form("<sources>", "Stops following them", example="2", access=Access.EDITORS)
async def remove(call: Call, text: str) -> Message:
    db, desk = call.services.db, call.desk
    followed = await db.read(sources.followed, desk.id)
    if pack := packs().get(call.text.lower()):
        addresses = {source.address for source in pack.sources}
        titles = {source.title for source in pack.sources}  # A feed that has moved has another address.
        matches = [each for each in followed if each.source.address in addresses or each.source.title in titles]
    elif len(matches := _matching(call, followed)) > 1:
        raise UserError(f"That fits several sources. Give a number instead: {_numbered(matches, followed)}.")
    if not matches:
        if alike := [each for each in followed if call.text.casefold() in each.source.label.casefold()]:
            raise UserError(
                f"No source has just that name. To remove one of these, give: {_numbered(alike, followed)}."
            )
        raise CommandError(
            "This desk follows no such source. ", Command("newsdesk sources"), " lists and numbers them."
        )
    if pack:
        typed = await db.read(steering.interests_of, desk.id)
        await db.write(steering.drop_interests, [row.id for row in typed if row.text in pack.interests])
    for each in matches:
        await db.write(sources.unfollow, desk.id, each.id)
    return say(f"No longer following {listed([each.source.label for each in matches], 12)}.")


@SOURCES.form("", "Lists and numbers them")
async def show(call: Call) -> Message:
    db, desk = call.services.db, call.desk
    followed = await db.read(sources.followed, desk.id)
    if not followed:
        return say("This desk follows no source. Add one with ", Command("newsdesk add"), ".")
    liking = liking_by_source(await db.read(outcomes, desk, call.now))
    lines: list[Line] = [[Bold(counted(len(followed), "source"))]]
    for number, each in enumerate(followed, 1):
        record = liking.get(each.id)
        liked = f"{record.liked} of {record.shown} shown were liked" if record else "nothing shown yet"
        mark = "⚠️ " if each.failures or each.trouble(call.now) else ""
        lines.append([f"{number}. {each.source.label} · {liked} · {mark}{each.health(call.now)}"])
    if edges := await db.read(stories.reshares, desk.id):
        accounts = {account for account, _ in edges} | {each.source.title for each in followed}
        if suggested := await call.services.compute(suggest_accounts, edges, accounts):
            lines.append([f"Central among the accounts that you follow, and worth adding: {listed(suggested)}."])
    return Message(lines)


async def _new_desk(call: Call) -> Desk:
    zone = call.services.time_zone
    if call.member and call.member.time_zone:
        with suppress(UserError):
            zone = find_time_zone(call.member.time_zone)
    request = call.request
    return await call.services.db.write(desks.create, request.place, request.member, Schedule(time_zone=zone), call.now)


def _matching(call: Call, followed: Sequence[Followed]) -> list[Followed]:
    text = call.text.strip('"“”').casefold()
    if text.isdecimal() and 0 < int(text) <= len(followed):
        return [followed[int(text) - 1]]
    named = named_source(call.text, call.services.web.services)
    site = named.host if named and named.kind == "feed" else None
    tests = (
        lambda source: named and (source.kind, source.address) == (named.kind, named.address),
        lambda source: text in (source.title.casefold(), source.label.casefold()),
        # Only for a bare site: a link with a path that is not followed must not remove its neighbour.
        lambda source: "/" not in text.split("://")[-1].strip("/") and f".{source.host}".endswith(f".{site}"),
    )
    return next(filter(None, ([each for each in followed if test(each.source)] for test in tests)), [])


def _numbered(some: Sequence[Followed], followed: Sequence[Followed]) -> str:
    return listed([f"{followed.index(each) + 1} for {each.source.label}" for each in some], 10)


def _only_backlog(first: Poll, now: datetime) -> bool:
    return bool(first.entries) and not arrivals(Memory(), first.entries, now)[0]


def _not_in_english(resolved: Resolved) -> list[str]:
    def mostly_foreign(first: Poll) -> bool:
        sample = first.entries[:20]
        return sum(not is_english(entry.headline) for entry in sample) > len(sample) / 2

    return [source.label for source, first in resolved.sources if mostly_foreign(first)]
