"""`/newsdesk share` lets any member put a link into the pool."""

from datetime import timedelta

from sqlalchemy import Connection

from core.commands.arguments import link_in, phrase
from core.commands.call import Call, CommandError
from core.commands.command import ChatCommand
from core.domain.chat import Command, Line, Link, Message, say
from core.domain.command_spec import Option
from core.domain.english import quoted
from core.domain.links import domain_of, link_key
from core.domain.mutes import Mutes
from core.domain.schedule import day_name
from core.sources.http.pages import read_page
from core.sources.types import Entry, FetchError, Page
from core.store.desk import desks, steering
from core.store.news import member_shares, stories
from core.store.posts import shown
from models.errors import UserError

SHARES_A_DAY = 5


SHARE = ChatCommand(
    "newsdesk share",
    "Put a link into the pool for the next digest",
    Option("link", "A link, and after it a headline if the page has a paywall"),
)


@SHARE.form("<link> [headline]", "Ranks the link with the other stories", example="https://example.com/story")
async def share(call: Call, link: str, remark: str) -> Message:
    db, desk = call.services.db, call.desk
    await db.read(_check_may_share, call)
    if (url := link_in(link)) is None:
        raise CommandError("Give the link first: ", Command("newsdesk share https://example.com/story"), ".")
    if earlier := await db.read(shown.with_link, desk.id, link_key(url)):
        return say(f"This desk saw {quoted(earlier.event.headline)} on {day_name(desk.schedule.local(earlier.at))}.")
    page, typed = await _shared_page(call, url, remark)
    await db.write(_add, call, Entry(page.headline, page.url, page.domain, page.summary), typed)

    shared: Line = [Link(page.headline, page.url), f" ({domain_of(page.url)})"]
    if mute := Mutes(await db.read(steering.mutes_of, desk.id)).hiding(page):
        return say(*shared, f" will not be shown, because this desk has muted {quoted(mute)}.")
    mark = " Its card will say that a colleague typed the headline." if typed else ""
    return say(*shared, f" is in the pool, and will be ranked with the other stories.{mark}")


def _check_may_share(connection: Connection, call: Call) -> None:
    if not desks.get(connection, call.desk.id).preferences.sharing:
        raise CommandError("Sharing is off here. An editor turns it on with ", Command("newsdesk set sharing on"), ".")
    if member_shares.count_since(connection, call.desk.id, call.voter, call.now - timedelta(days=1)) >= SHARES_A_DAY:
        raise UserError(f"Each member can share {SHARES_A_DAY} links a day. Try again tomorrow.")


def _add(connection: Connection, call: Call, entry: Entry, typed: bool) -> None:
    # Other commands may have finished while the page was being fetched.
    _check_may_share(connection, call)
    member_shares.add(connection, call.desk.id, call.voter, entry, typed, call.now)


async def _shared_page(call: Call, url: str, remark: str) -> tuple[Page, bool]:
    """Returns the page, and whether its headline is the member's.

    What follows a link is as often a comment as a headline, so it serves only if the page answers but gives none.
    """
    for known in await call.services.db.read(stories.with_link, call.desk.id, link_key(url)):
        if not known.from_members:
            return Page(known.headline, known.url, known.domain, known.summary), False
    try:
        return await read_page(call.services.web, url), False
    except FetchError as error:
        raise UserError(f"That link was not shared. {error}") from None
    except UserError:  # A paywall, a bot check or a file.
        if not remark:
            raise
        return Page(phrase(remark), url, domain_of(url)), True
