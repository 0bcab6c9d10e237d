"""`like`, `dislike` and `unlike` keep a desk's typed interests."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from core.commands.arguments import given_page, kept_whole, link_in, phrase, split_list, unquoted
from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.commands.listing import listing
from core.digest.feedback import load_background, unmatched
from core.domain.chat import Bold, Command, Line, Message, say
from core.domain.command_spec import Option, Suggestion
from core.domain.english import counted, listed, quoted
from core.domain.links import link_key
from core.domain.phrases import has_phrase
from core.sources.types import Page
from core.store.desk import steering
from core.store.desk.steering import TypedInterest
from models.errors import UserError

MOST_INTERESTS = 100
MOST_AT_ONCE = 20

_POSITION = re.compile(r"(?:(?:(?:no\.?|story|number) ?|#)?\d\d?(?: | and |$))+", re.IGNORECASE)

LIKE = ChatCommand(
    "newsdesk like",
    "Add interests, or list them",
    Option("topic", "Topics or authors with commas between, or a link to a story"),
    mistaken_for=["interests", "topics"],
)
DISLIKE = ChatCommand(
    "newsdesk dislike",
    "Show less of a topic without hiding it",
    Option("topic", "Topics or authors with commas between, or a link to a story"),
    group="news",
)
UNLIKE = ChatCommand(
    "newsdesk unlike",
    "Drop an interest or a dislike",
    Option("topic", "The interest to drop"),
    mistaken_for=["undislike"],
)


@DISLIKE.form("", "Lists this desk's interests and dislikes", synonyms=["list"])
@LIKE.form("", "Lists this desk's interests and dislikes", synonyms=["list"])
async def list_interests(call: Call) -> Message:
    known = await _interests(call)
    if not known:
        return say("This desk has no typed interests. Add one with ", Command("newsdesk like central banks"), ".")
    idle = await _unmatched(call, known)
    items = [
        f"{'less of ' * each.disliked}{quoted(each.text)}{' (matches no recent story)' * (each.text in idle)}"
        for each in sorted(known, key=lambda each: each.disliked)
    ]
    return listing([Bold(counted(len(known), "interest"))], items, "newsdesk-interests.txt")


@LIKE.form(
    "<topics or link>",
    "Ranks such stories, or an author's, higher; commas separate topics, except in quotation marks",
    example="central banks, oil and gas",
    access=Access.EDITORS,
)
async def like(call: Call, text: str) -> Message:
    return await _add(call, text, disliked=False)


@DISLIKE.form(
    "<topics or link>",
    "Ranks such stories, or an author's, lower without hiding them; unlike undoes it",
    example="celebrity gossip",
    access=Access.EDITORS,
)
async def dislike(call: Call, text: str) -> Message:
    return await _add(call, text, disliked=True)


async def _add(call: Call, text: str, disliked: bool) -> Message:
    """Stores each topic, in place of the opposite wish on the same words."""
    known = await _interests(call)
    if (removal := re.fullmatch(r"(?i)(?:remove|delete) (.+)", text)) and _named(removal[1], known):
        raise CommandError("To drop an interest, write ", Command(f"newsdesk unlike {removal[1]}"), ".")
    topics = _topics(text)
    if all(_POSITION.fullmatch(topic) for topic in topics):
        raise UserError("To vote on a story, react to it in the digest. This command takes a topic or a link.")
    if len(topics) > MOST_AT_ONCE:
        raise UserError(f"Give {MOST_AT_ONCE} topics at most at a time.")
    if len(known) + len(topics) > MOST_INTERESTS:
        raise CommandError(
            f"A desk has {MOST_INTERESTS} interests at most. Drop one with ", Command("newsdesk unlike"), "."
        )
    pages = [await given_page(call.services.web, topic) or Page(phrase(topic), "", "") for topic in topics]

    db, texts = call.services.db, {page.headline.casefold() for page in pages}
    opposite = [each.id for each in known if each.text.casefold() in texts and each.disliked != disliked]
    await db.write(steering.drop_interests, opposite)
    added: list[str] = []
    repeated: list[str] = []
    for page in pages:
        is_new = await db.write(steering.add_interest, call.desk.id, page.headline, page.url, page.domain, disliked)
        (added if is_new else repeated).append(page.headline)
    idle = await _unmatched(call, [each for each in await _interests(call) if each.text in added])

    noun = "dislike" if disliked else "interest"
    lines: list[Line] = []
    if added:
        lines.append([f"Added {counted(len(added), noun)}: {_listed(added)}."])
    if len(added) > len(idle) and disliked:
        lines.append(["Such stories now rank lower. To hide them, use ", Command("newsdesk mute"), "."])
    elif len(added) > len(idle):
        lines.append(["Such stories now rank higher; see them with ", Command("newsdesk preview"), "."])
    if idle:
        lines.append(
            [f"None of this desk's recent stories matches {_listed(idle, 'or')}. I will apply it to new ones."]
        )
    if repeated:
        lines.append([f"Among this desk's {noun}s already: {_listed(repeated)}."])
    return Message([*lines, *kept_whole(topics)])


@UNLIKE.form(
    "<topics or link>",
    "Drops those interests or dislikes; a few words are enough if they fit only one",
    example="central banks",
    access=Access.EDITORS,
)
async def unlike(call: Call, text: str) -> Message:
    known = await _interests(call)
    # An interest may itself hold commas, so the whole text is tried first.
    names = [text] if _named(text, known) else _topics(text)
    dropped = list(dict.fromkeys(_one_interest(name, known) for name in names))
    await call.services.db.write(steering.drop_interests, [each.id for each in dropped])
    lines: list[Line] = []
    for disliked, change in ((False, "is no longer interested in"), (True, "no longer wants less of")):
        if texts := [each.text for each in dropped if each.disliked == disliked]:
            lines.append([f"This desk {change} {_listed(texts)}."])
    return Message(lines)


@UNLIKE.suggests("topic")
async def suggest_interests(call: Call) -> list[Suggestion]:
    return [Suggestion(interest.text, interest.text) for interest in await _interests(call)]


async def _interests(call: Call) -> list[TypedInterest]:
    return await call.services.db.read(steering.interests_of, call.desk.id)


async def _unmatched(call: Call, interests: Sequence[TypedInterest]) -> list[str]:
    services = call.services
    if not await services.reader.take_turn(call.desk, call.now, services.foreground):
        return []  # A story that is still unread may match.
    reader = await services.compute(services.models.reader_identity)
    recent = await services.db.read(load_background, call.desk, call.now, reader)
    return await services.compute(unmatched, services.models, interests, recent)


def _listed(texts: Sequence[str], conjunction: str = "and") -> str:
    return listed([quoted(text) for text in texts], MOST_AT_ONCE, conjunction)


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
