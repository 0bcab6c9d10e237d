"""Steering a desk by hand: `like`, `mute`, their `un-` forms, and `share`."""

from datetime import timedelta

from core.commands.call import Call, CommandError, link_in
from core.domain.chat import Command, Link, Message, say
from core.domain.english import counted, listed, quoted
from core.domain.links import domain_of, link_key
from core.domain.mutes import Mutes, mute_key
from core.domain.schedule import day_name
from core.sources.arrivals import Arrival
from core.sources.health import COLLEAGUES
from core.sources.pages import read_page
from core.sources.types import Entry, Page
from core.store import digests, outbox, sources, steering, stories
from models.errors import UserError

MOST_INTERESTS = 100
MOST_MUTES = 300
LONGEST_PHRASE = 300
SHARES_A_DAY = 5


async def like(call: Call) -> Message:
    db, desk = call.services.db, call.desk
    known = [row.text for row in await db.read(steering.interests_of, desk.id)]
    if not call.text:
        if known:
            return say(f"This desk's interests: {listed([quoted(text) for text in known], MOST_INTERESTS)}.")
        return say("This desk has no typed interests. Add one with ", Command("newsdesk like central banks"), ".")
    if len(known) >= MOST_INTERESTS:
        raise CommandError(
            f"A desk has {MOST_INTERESTS} interests at most. Drop one with ", Command("newsdesk unlike"), "."
        )
    page = await given_page(call, call.text) or Page(_phrase(call.text), "", "")
    if await db.write(steering.add_interest, desk.id, page.headline, page.url, page.domain):
        return say(
            f"Stories like {quoted(page.headline)} now rank higher. See them with ", Command("newsdesk preview"), "."
        )
    return say(f"{quoted(page.headline)} is one of this desk's interests already.")


async def unlike(call: Call) -> Message:
    db, link, text = call.services.db, link_in(call.text), _unquoted(call.text).casefold()
    known = await db.read(steering.interests_of, call.desk.id)
    matches = [
        row
        for row in known
        if row.text.casefold() == text or (link and row.url and link_key(row.url) == link_key(link))
    ]
    if not matches:
        raise CommandError("That is none of this desk's interests. ", Command("newsdesk like"), " lists them.")
    await db.write(steering.drop_interests, [row.id for row in matches])
    return say(f"{quoted(matches[0].text)} is no longer one of this desk's interests.")


async def mute(call: Call) -> Message:
    db, desk = call.services.db, call.desk
    known = await db.read(steering.mutes_of, desk.id)
    if not call.text:
        return say(f"Muted here: {listed([quoted(key) for key in known], MOST_MUTES) or 'nothing'}.")
    keys = _mute_keys(call.text)
    if len({*known, *keys}) > MOST_MUTES:
        raise CommandError(f"A desk has {MOST_MUTES} mutes at most. Drop one with ", Command("newsdesk unmute"), ".")
    for key in keys:
        await db.write(steering.mute, desk.id, key)
    mutes = Mutes(keys)
    await db.write(outbox.withdraw, desk.id, lambda story: bool(mutes.hiding(story)))
    recent = await db.read(stories.texts_since, desk.id, call.now - timedelta(weeks=1))
    count = await call.services.compute(lambda: sum(bool(mutes.hiding(row)) for row in recent))
    hidden = counted(count, "story", "stories")
    return say(f"Muted {listed([quoted(key) for key in keys], 20)}. That would have hidden {hidden} in the last week.")


async def unmute(call: Call) -> Message:
    dropped = [key for key in _mute_keys(call.text) if await call.services.db.write(steering.unmute, call.desk.id, key)]
    if not dropped:
        raise CommandError("That is not muted here. ", Command("newsdesk mute"), " lists what is.")
    return say(f"No longer muted: {listed([quoted(key) for key in dropped], 20)}.")


async def share(call: Call) -> Message:
    db, desk = call.services.db, call.desk
    source_id = await db.write(sources.own_source, desk.id, COLLEAGUES, "a colleague", call.now)
    if await db.read(stories.count_shared_by, source_id, call.voter, call.now - timedelta(days=1)) >= SHARES_A_DAY:
        raise UserError(f"Each member can share {SHARES_A_DAY} links a day. Try again tomorrow.")
    typed, _, remark = call.text.partition(" ")
    if (url := link_in(typed)) is None:
        raise CommandError("Give the link first: ", Command("newsdesk share https://example.com/story"), ".")
    key = link_key(url)
    if earlier := [row for row in await db.read(digests.shown_before, desk.id, call.now, [key]) if row.link_key == key]:
        return say(
            f"This desk saw {quoted(earlier[-1].headline)} on {day_name(desk.schedule.local(earlier[-1].shown_at))}."
        )
    page = await _shared_page(call, url, remark)
    entry = Entry(page.headline, page.url, page.domain, page.summary, account=call.voter)
    await db.write(stories.add_shares, source_id, [Arrival(entry, call.now)], call.now)
    link = Link(page.headline, page.url)
    if mute := Mutes(await db.read(steering.mutes_of, desk.id)).hiding(page):
        return say(link, f" will not be shown, because this desk has muted {quoted(mute)}.")
    return say(link, " is in the pool, and will be ranked with the other stories.")


async def _shared_page(call: Call, url: str, remark: str) -> Page:
    """What follows a link is as often a comment as a headline, so it serves only if the page gives none."""
    if known := await call.services.db.read(stories.with_link, call.desk.id, link_key(url)):
        row = known[0].row
        return Page(row.headline, row.url, row.domain, row.summary)
    try:
        return await read_page(call.services.web, url)
    except UserError:
        if not remark:
            raise
        return Page(_phrase(remark), url, domain_of(url))


async def given_page(call: Call, text: str) -> Page | None:
    """For a link, its page. A headline after the link spares the fetch, for pages behind a paywall."""
    first, _, headline = text.partition(" ")
    link = link_in(first) if "://" in first or not headline else None
    if link is None:
        return None
    return Page(_phrase(headline), link, domain_of(link)) if headline else await read_page(call.services.web, link)


def _mute_keys(text: str) -> list[str]:
    return [mute_key(_phrase(part)) for part in text.split(",") if part.strip()] or [_phrase("")]


def _phrase(text: str) -> str:
    text = _unquoted(text)
    if not 0 < len(text) <= LONGEST_PHRASE:
        raise UserError(f"Give a few words, of {LONGEST_PHRASE} characters at most.")
    return text


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if text[:1] in ('"', "“") and text[-1:] in ('"', "”") else text
