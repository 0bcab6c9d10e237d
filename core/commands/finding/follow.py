"""`follow` and `unfollow` give a member their own direct message after the digest. Nothing changes for others."""

import re
from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from core.commands.arguments import bare_address, is_quoted, link_in, split_list, unquoted
from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.domain.chat import Command, Line, Message, say
from core.domain.command_spec import Option, Suggestion
from core.domain.english import listed, quoted
from core.domain.phrases import has_phrase
from core.search.following import MOST_SENT
from core.sources.adding.packs import pack_names
from core.store.desk import follows
from models.errors import UserError

MOST_FOLLOWS = 10
LONGEST_FOLLOW = 100  # Discord suggests no longer value.

_EVERY = ("all", "everything")
# A site, a subreddit, an account or Hacker News. "Node.js" is a topic.
_SOURCE = re.compile(r"(?:[\w-]+\.)+(?:com|org|net|io|co|uk|dev|blog|news)|/?r/\w+|@\S+[.@]\S+|hn", re.IGNORECASE)
_KIND = re.compile(r"^(?:(?:the )?(?:topic|author|company):? |(?:news|stories|papers|articles) (?:on|about|by) )", re.I)

FOLLOW = ChatCommand(
    "newsdesk follow",
    "Get this desk's stories on a topic, author or company by direct message",
    Option("what", "A topic in lower case, an author or a company; commas separate several"),
    group="news",
)
UNFOLLOW = ChatCommand(
    "newsdesk unfollow", "Stop following something", Option("what", "What you follow, or all"), group="news"
)


@FOLLOW.form("", "Lists what you follow here", public_access=Access.NOBODY, synonyms=["list"])
async def list_follows(call: Call) -> Message:
    return Message([_following(await call.services.db.read(follows.texts_of, call.desk.id, call.voter))])


@FOLLOW.form(
    "<topic, author or company>",
    "Sends you the matching stories after the digest, once a day at most; a capital marks a name",
    example="battery recycling",
    public_access=Access.NOBODY,
)
async def follow(call: Call, text: str) -> Message:
    wanted = [_follow_in(item) for item in _items_of(text)]
    texts = await call.services.db.write(_add, call, wanted)
    lines: list[Line] = [
        _following(texts),
        [
            f"After the digest I send you up to {MOST_SENT} stories that match, once a day, and nothing if none does. "
            "It stops if you can no longer see this channel, or refuse direct messages."
        ],
        [
            "For this I store your member id, until ",
            Command("newsdesk unfollow all"),
            " or ",
            Command("newsdesk forget me"),
            ".",
        ],
    ]
    if packs := [each.lower() for each in wanted if each.lower() in pack_names()]:
        lines.append(["To give the whole desk that pack of sources: ", Command(f"newsdesk add {packs[0]}"), "."])
    if call.desk.paused:
        lines.append(["The digest is paused, so nothing comes until it is resumed."])
    return Message(lines)


@UNFOLLOW.form("<topic, or all>", "Stops those messages", example="all", public_access=Access.NOBODY)
async def unfollow(call: Call, text: str) -> Message:
    db, desk = call.services.db, call.desk
    known = {_key(each): each for each in await db.read(follows.texts_of, desk.id, call.voter)}
    keys = [_key(text)] if _key(text) in known else [_meant(item, known) for item in _items_of(text)]
    if len(keys) == 1 and keys[0] in _EVERY:
        keys = list(known)
    if unknown := [quoted(key, 60) for key in keys if key not in known]:
        raise CommandError(
            f"You do not follow {listed(unknown)}, so nothing changed. ",
            *_following(list(known.values())),
            " An editor drops a source with ",
            Command("newsdesk remove"),
            ".",
        )
    await db.write(follows.drop, desk.id, call.voter, [known[key] for key in keys])
    if left := [each for key, each in known.items() if key not in keys]:
        return Message([_following(left)])
    return say("You follow nothing here now, and I have erased your member id from this desk's followers.")


@UNFOLLOW.suggests("what")
async def own_follows(call: Call) -> list[Suggestion]:
    texts = await call.services.db.read(follows.texts_of, call.desk.id, call.voter)
    return [Suggestion(text, text) for text in (*texts, "all")]


def _items_of(text: str) -> list[str]:
    """Splits a list, and also "Intel and AMD". "Mergers and acquisitions" and "Johnson and Johnson" stay whole."""
    items = []
    for item in split_list(text):
        parts = item.split(" and ")
        are_names = all(part.lstrip("$")[:1].isupper() for part in parts) and len(set(parts)) > 1
        items += parts if are_names else [item]
    return items


def _follow_in(item: str) -> str:
    """Returns the text to store. Quotation marks stay, since they ask for those very words."""
    if link_in(item) or (_SOURCE.fullmatch(bare_address(item)) and not is_quoted(item)):
        raise CommandError(
            "That looks like a source, which an editor gives the whole desk with ",
            Command("newsdesk add <address>"),
            ". To follow it as a name, put it in quotation marks.",
        )
    text = _KIND.sub("", unquoted(item))
    if "<@" in text or not any(map(str.isalnum, text)) or len(text) > LONGEST_FOLLOW - 2:
        raise UserError(f"Give a topic, an author or a company, in fewer than {LONGEST_FOLLOW - 1} characters.")
    return f'"{text}"' if is_quoted(item) else text


def _add(connection: Connection, call: Call, wanted: Sequence[str]) -> list[str]:
    known = {_key(each) for each in follows.texts_of(connection, call.desk.id, call.voter)}
    new = {_key(each): each for each in wanted if _key(each) not in known}
    if len(known) + len(new) > MOST_FOLLOWS:
        raise CommandError(
            f"A member can follow {MOST_FOLLOWS} things here, and you have {len(known)}. Nothing changed. ",
            Command("newsdesk unfollow <topic>"),
            " makes room.",
        )
    follows.add(connection, call.desk.id, call.voter, call.request.member, list(new.values()), call.now)
    return follows.texts_of(connection, call.desk.id, call.voter)


def _following(texts: Sequence[str]) -> Line:
    if not texts:
        return ["You follow nothing here. To start: ", Command("newsdesk follow <topic, author or company>"), "."]
    return [f"You follow {listed([quoted(unquoted(text)) for text in texts], MOST_FOLLOWS)} here."]


def _meant(item: str, known: Collection[str]) -> str:
    """Returns the key of a follow. A few of its words are enough if they fit only one."""
    key = _key(item)
    fitting = [each for each in known if has_phrase(each, key)]
    return fitting[0] if len(fitting) == 1 and key not in _EVERY else key


def _key(text: str) -> str:
    return _KIND.sub("", unquoted(text)).casefold()
