"""`like` and `unlike` keep a desk's typed interests."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from core.commands.arguments import given_page, link_in, phrase, split_list, unquoted
from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.commands.listing import listing
from core.domain.chat import Bold, Command, Line, Message, say
from core.domain.command_spec import Option, Suggestion
from core.domain.english import counted, listed, quoted
from core.domain.links import link_key
from core.domain.phrases import has_phrase
from core.sources.types import Page
from core.store import steering
from core.store.steering import TypedInterest
from models.errors import UserError

MOST_INTERESTS = 100
MOST_AT_ONCE = 20

LIKE = ChatCommand(
    "newsdesk like",
    "Add interests, or list them",
    Option("topic", "Topics with commas between, or a link to a story"),
    mistaken_for=["interests", "topics"],
)
UNLIKE = ChatCommand("newsdesk unlike", "Drop an interest", Option("topic", "The interest to drop"))


@LIKE.form("", "Lists this desk's interests", synonyms=["list"])
async def list_interests(call: Call) -> Message:
    known = await _interests(call)
    if not known:
        return say("This desk has no typed interests. Add one with ", Command("newsdesk like central banks"), ".")
    heading = [Bold(counted(len(known), "interest"))]
    return listing(heading, [quoted(interest.text) for interest in known], "newsdesk-interests.txt")


@LIKE.form(
    "<topics or link>",
    "Ranks such stories higher; commas separate topics, except in quotation marks",
    example="central banks, oil and gas",
    access=Access.EDITORS,
)
async def like(call: Call, text: str) -> Message:
    known = await _interests(call)
    if (removal := re.fullmatch(r"(?i)(?:remove|delete) (.+)", text)) and _named(removal[1], known):
        raise CommandError("To drop an interest, write ", Command(f"newsdesk unlike {removal[1]}"), ".")
    topics = _topics(text)
    if len(topics) > MOST_AT_ONCE:
        raise UserError(f"Give {MOST_AT_ONCE} topics at most at a time.")
    if len(known) + len(topics) > MOST_INTERESTS:
        raise CommandError(
            f"A desk has {MOST_INTERESTS} interests at most. Drop one with ", Command("newsdesk unlike"), "."
        )
    pages = [await given_page(call.services.web, topic) or Page(phrase(topic), "", "") for topic in topics]

    added: list[str] = []
    repeated: list[str] = []
    for page in pages:
        is_new = await call.services.db.write(steering.add_interest, call.desk.id, page.headline, page.url, page.domain)
        (added if is_new else repeated).append(quoted(page.headline))
    lines: list[Line] = []
    if added:
        understood = f"Added {counted(len(added), 'interest')}: {listed(added, MOST_AT_ONCE)}."
        lines.append([f"{understood} Such stories now rank higher; see them with ", Command("newsdesk preview"), "."])
    if repeated:
        lines.append([f"Among this desk's interests already: {listed(repeated, MOST_AT_ONCE)}."])
    return Message(lines)


@UNLIKE.form(
    "<topics or link>",
    "Drops those interests; a few words are enough if they fit only one",
    example="central banks",
    access=Access.EDITORS,
)
async def unlike(call: Call, text: str) -> Message:
    known = await _interests(call)
    # An interest may itself hold commas, so the whole text is tried first.
    names = [text] if _named(text, known) else _topics(text)
    dropped = {interest.id: interest.text for interest in (_one_interest(name, known) for name in names)}
    await call.services.db.write(steering.drop_interests, list(dropped))
    return say(f"This desk is no longer interested in {listed([quoted(each) for each in dropped.values()], 20)}.")


@UNLIKE.suggests("topic")
async def suggest_interests(call: Call) -> list[Suggestion]:
    return [Suggestion(interest.text, interest.text) for interest in await _interests(call)]


async def _interests(call: Call) -> list[TypedInterest]:
    return await call.services.db.read(steering.interests_of, call.desk.id)


def _topics(text: str) -> list[str]:
    words = text.split()
    if all("://" in word for word in words):
        return [word.rstrip(",;") for word in words]
    if "://" in words[0] and not words[0].endswith((",", ";")):
        return [text]  # This is a link and its headline, whose commas separate nothing.
    return split_list(text)


def _named(name: str, known: Sequence[TypedInterest]) -> list[TypedInterest]:
    """Finds the interests with that link or just that text, or else those that hold its words."""
    if "://" in name and " " in name:
        return []
    link, words = link_in(name), unquoted(name)
    same_link = [interest for interest in known if link and interest.url and link_key(interest.url) == link_key(link)]
    same_text = [interest for interest in known if interest.text.casefold() == words.casefold()]
    return same_link or same_text or [interest for interest in known if has_phrase(interest.text, words)]


def _one_interest(name: str, known: Sequence[TypedInterest]) -> TypedInterest:
    matches = _named(name, known)
    if len(matches) == 1:
        return matches[0]
    if matches:
        fitting = listed([quoted(interest.text, 80) for interest in matches], 10)
        raise UserError(f"{quoted(unquoted(name), 60)} fits {fitting}, so I dropped nothing. Give more of its words.")
    refusal = f"{quoted(unquoted(name), 60)} is none of this desk's interests, so I dropped nothing. "
    texts = {interest.text.lower(): interest.text for interest in known}
    begun = [text for text in texts if name.lower() in text]
    if close := begun or get_close_matches(name.lower(), texts, n=1):
        raise CommandError(refusal, "Did you mean ", Command(f"newsdesk unlike {texts[close[0]]}"), "?")
    raise CommandError(refusal, Command("newsdesk like"), " lists them.")
