"""`like` and `unlike` keep a desk's typed interests."""

from core.commands.arguments import given_page, link_in, phrase, unquoted
from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.domain.chat import Command, Message, say
from core.domain.command_spec import Option
from core.domain.english import listed, quoted
from core.domain.links import link_key
from core.sources.types import Page
from core.store import steering

MOST_INTERESTS = 100


LIKE = ChatCommand(
    "newsdesk like", "Add interests, or list them", Option("topic", "Topics with commas between, or a link to a story")
)
UNLIKE = ChatCommand("newsdesk unlike", "Drop an interest", Option("topic", "The interest to drop"))


@LIKE.form("", "Lists this desk's interests", synonyms=["list"])
async def list_interests(call: Call) -> Message:
    known = [row.text for row in await call.services.db.read(steering.interests_of, call.desk.id)]
    if known:
        return say(f"This desk's interests: {listed([quoted(text) for text in known], MOST_INTERESTS)}.")
    return say("This desk has no typed interests. Add one with ", Command("newsdesk like central banks"), ".")


@LIKE.form("<topics or link>", "Ranks such stories higher", example="central banks", access=Access.EDITORS)
async def like(call: Call, text: str) -> Message:
    db, desk = call.services.db, call.desk
    known = [row.text for row in await db.read(steering.interests_of, desk.id)]
    if len(known) >= MOST_INTERESTS:
        raise CommandError(
            f"A desk has {MOST_INTERESTS} interests at most. Drop one with ", Command("newsdesk unlike"), "."
        )
    page = await given_page(call, text) or Page(phrase(text), "", "")
    if await db.write(steering.add_interest, desk.id, page.headline, page.url, page.domain):
        return say(
            f"Stories like {quoted(page.headline)} now rank higher. See them with ", Command("newsdesk preview"), "."
        )
    return say(f"{quoted(page.headline)} is one of this desk's interests already.")


@UNLIKE.form("<topics or link>", "Drops those interests", example="central banks", access=Access.EDITORS)
async def unlike(call: Call, text: str) -> Message:
    db, link, text = call.services.db, link_in(text), unquoted(text).casefold()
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
