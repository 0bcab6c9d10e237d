"""`/newsdesk share` lets any member put a link into the pool."""

from datetime import timedelta

from core.commands.arguments import link_in, phrase
from core.commands.call import Call, CommandError
from core.commands.command import ChatCommand
from core.domain.chat import Command, Link, Message, say
from core.domain.command_spec import Option
from core.domain.english import quoted
from core.domain.links import domain_of, link_key
from core.domain.mutes import Mutes
from core.domain.schedule import day_name
from core.sources.arrivals import Arrival
from core.sources.health import COLLEAGUES
from core.sources.pages import read_page
from core.sources.types import Entry, Page
from core.store import shown, sources, steering, stories
from models.errors import UserError

SHARES_A_DAY = 5


SHARE = ChatCommand(
    "newsdesk share",
    "Put a link into the pool for the next digest",
    Option("link", "A link, and after it a headline if the page has a paywall"),
)


@SHARE.form("<link> [headline]", "Ranks the link with the other stories", example="https://example.com/story")
async def share(call: Call, typed: str, remark: str) -> Message:
    db, desk = call.services.db, call.desk
    source_id = await db.write(sources.own_source, desk.id, COLLEAGUES, "a colleague", call.now)
    if await db.read(stories.count_shared_by, source_id, call.voter, call.now - timedelta(days=1)) >= SHARES_A_DAY:
        raise UserError(f"Each member can share {SHARES_A_DAY} links a day. Try again tomorrow.")
    if (url := link_in(typed)) is None:
        raise CommandError("Give the link first: ", Command("newsdesk share https://example.com/story"), ".")
    if earlier := await db.read(shown.with_link, desk.id, link_key(url)):
        return say(f"This desk saw {quoted(earlier.event.headline)} on {day_name(desk.schedule.local(earlier.at))}.")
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
        row = known[0]
        return Page(row.headline, row.url, row.domain, row.summary)
    try:
        return await read_page(call.services.web, url)
    except UserError:
        if not remark:
            raise
        return Page(phrase(remark), url, domain_of(url))
