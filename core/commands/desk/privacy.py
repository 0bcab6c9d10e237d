"""`export` takes a desk's votes out, and `forget me` erases a member's own."""

from datetime import datetime

from sqlalchemy import Connection

from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.domain.chat import Attachment, Command, Message, say
from core.domain.command_spec import Option
from core.domain.desk import Desk
from core.domain.emoji import vote_of
from core.domain.english import counted
from core.store.posts import reactions
from core.tables.table import write_table

COLUMNS = ("posted_at", "headline", "url", "sharer", "vote")
VoteRow = tuple[datetime, str, str, str, int]


EXPORT = ChatCommand(
    "newsdesk export",
    "This desk's votes, sources or watchlist as a file",
    Option("what", "What to export; the votes, if you leave it out", choices=("votes", "opml", "watchlist")),
)
FORGET = ChatCommand(
    "newsdesk forget", "Erase your votes", Option("who", "You can erase only your own votes", choices=("me",))
)


@EXPORT.form("", "Sends the votes as CSV, without who voted", access=Access.EDITORS, synonyms=["votes", "csv"])
async def export(call: Call) -> Message:
    rows = await call.services.db.read(_vote_rows, call.desk)
    if not rows:
        return say("This desk has no votes to export yet.")
    file = Attachment(
        f"newsdesk-votes-{call.now:%Y-%m-%d}.csv", await call.services.compute(write_table, COLUMNS, rows)
    )
    return Message([[f"{counted(len(rows), 'vote')}, one a row. The file does not say who voted."]], [file])


@FORGET.form("me", "Erases your reactions, shares and follows from every desk here")
async def forget(call: Call) -> Message:
    if not call.request.place.workspace:
        raise CommandError("Run ", Command("newsdesk forget me"), " in any channel of the server where you voted.")
    count = await call.services.db.write(reactions.forget, call.request.place, call.voter, call.now)
    return say(
        f"I erased your reactions to {counted(count, 'story', 'stories')}, and the record of what you shared and "
        "follow, from every desk here. Emoji that you left on earlier posts will not be read again; new ones count."
    )


def _vote_rows(connection: Connection, desk: Desk) -> list[VoteRow]:
    rows: list[VoteRow] = []
    for each in reactions.history(connection, desk.id):
        story = each.story
        sharers = "|".join(dict.fromkeys((s.account or s.source).replace("|", "/") for s in story.shares))
        votes = sorted(vote_of(emoji, desk.preferences.meanings) for emoji in each.emoji.values())
        rows += [(each.sent_at, story.headline, story.url, sharers, vote) for vote in votes if vote]
    return rows
