"""Writes an event as a message."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import regex

from core.domain.chat import Bold, Command, Line, Link, Span, StoryCard
from core.domain.english import counted, listed, quoted
from core.domain.story import Story
from core.sources.text import excerpt, shorten
from models.summary.model import best_sentence

LONGEST_NAME = 60
MOST_OUTLETS_NAMED = 5
MOST_AUTHORS_NAMED = 3
ROOM_FOR_LINKS = 1800  # characters. An aggregator's links are long, and a platform would cut the card's end.
LONGEST_OWN_TEXT = 500
WORDS_TO_FIND_IT_BY = 8

_PAPER = re.compile(
    r"(?:[\w-]+\.)*(?:(?:arxiv|biorxiv|medrxiv|chemrxiv|doi|aclanthology|nber|plos|pnas|acm|ieee|iacr)\.org"
    r"|openreview\.net|(?:ssrn|sciencedirect|springer|cell|thelancet)\.com|ncbi\.nlm\.nih\.gov|mlr\.press)/"
    r"|nature\.com/articles/s|.*/(?:doi|10\.\d{4,})/"
)
# With these, a source's title could pose as another part of the card, or turn the line around.
_CARD_PUNCTUATION = regex.compile(r"[·•∙⋅“”\"\p{Cf}]")
_LIKE_A_DOMAIN = regex.compile(r"\w[.。．․]\w")


@dataclass(frozen=True)
class Cards:
    """Writes the cards of one digest."""

    now: datetime
    posted: bool = True  # `why` finds a posted card by its position, and a preview's by its words.
    summaries: bool = True

    def card(self, event: Story, position: int, reason: str, labels: Sequence[str] = ()) -> StoryCard:
        handle = str(position) if self.posted else " ".join(event.headline.split()[:WORDS_TO_FIND_IT_BY])
        return story_card(event, position, reason, labels, self.now, Command(f"newsdesk why {handle}"), self.summaries)


def story_card(
    event: Story,
    position: int,
    reason: str,
    labels: Sequence[str] = (),
    now: datetime | None = None,
    lists_the_rest: Command | None = None,
    summaries: bool = True,
) -> StoryCard:
    parts: list[Line] = [[_origin(event)]]
    if event.typed:
        parts.append(["headline typed by a colleague"])
    if now:
        parts.append([_age(now - event.dated_at)])
    if event.authors and _PAPER.match(event.link_key):
        parts.append([f"by {listed([_name(author) for author in event.authors], MOST_AUTHORS_NAMED + 1)}"])
    if discussion := next((telling.discussion for telling in event.tellings if telling.discussion), None):
        parts.append([Link("discussion", discussion)])
    if elsewhere := _elsewhere(event, lists_the_rest):
        parts.append(elsewhere)
    parts.append([reason])

    details = [[span for part in parts for span in (" · ", *part)][1:]]
    if (summaries or not event.url) and (summary := card_summary(event)):
        details.insert(0, [summary])
    if event.update_of:
        details.insert(0, [Bold("Update"), f" to {quoted(event.update_of.headline, 100)}"])
    if labels:
        details.append([" · ".join(labels)])
    return StoryCard(event.headline, event.url, list(details), position)


def named_link(story: Story) -> list[Span]:
    """Links a headline outside a card. Anyone may have written it, so it always says where the link leads."""
    if not story.url:
        return [quoted(story.headline)]
    origin = story.publisher + (", with a colleague's headline" if story.typed else "")
    return [Link(story.headline, story.url), f" ({origin})"]


def card_summary(event: Story) -> str:
    """Returns what the card says under its headline, in the words of the publisher that it links to."""
    if event.url:
        return best_sentence(event.headline, event.summary, bool(_PAPER.match(event.link_key)))
    # There is no page to read the rest on. An untitled item's headline is the opening of its text.
    if event.headline in (event.summary, excerpt(event.summary)):
        return shorten(event.summary.removeprefix(event.headline.removesuffix("…")).lstrip(",;:"), LONGEST_OWN_TEXT)
    return shorten(event.summary, LONGEST_OWN_TEXT)


def other_tellings(event: Story) -> list[Story]:
    """Returns one telling for each further link. A link that only members gave gains no standing by being merged."""
    by_link: dict[str, Story] = {}
    for telling in event.merged:
        trusted = event.from_members or not telling.from_members
        if trusted and telling.url and telling.link_key != event.link_key:
            by_link.setdefault(telling.link_key, telling)
    return list(by_link.values())


def _origin(event: Story) -> str:
    """Says where the link leads, and then who brought it. A source chooses its title, so that never comes first."""
    publisher = event.publisher
    source = _name(event.shares[0].source) if event.shares else ""
    if not source or source.lower().removeprefix("www.") == publisher:
        return publisher
    if _LIKE_A_DOMAIN.search(source):
        return f"{publisher} via a source named {quoted(source)}"
    return f"{publisher} via {source}"


def _elsewhere(event: Story, lists_the_rest: Command | None) -> list[Span]:
    """Links to the other publishers, so that a story which was merged by mistake can still be read."""
    others = other_tellings(event)
    links: dict[str, Link] = {}
    room = ROOM_FOR_LINKS
    for telling in others:
        named_already = telling.publisher in (event.publisher, *links)
        if not named_already and len(links) < MOST_OUTLETS_NAMED and len(telling.url) <= room:
            links[telling.publisher] = Link(telling.publisher, telling.url)
            room -= len(telling.url)

    spans: list[Span] = []
    for link in links.values():
        spans += [", " if spans else "also in ", link]
    if rest := len(others) - len(links):
        spans.append(f"{' and ' if spans else ''}{counted(rest, 'more link')}")
        if lists_the_rest:
            spans += [": ", lists_the_rest]
    return spans


def _name(text: str) -> str:
    return " ".join(_CARD_PUNCTUATION.sub(" ", text).split())[:LONGEST_NAME]


def _age(age: timedelta) -> str:
    hours = age // timedelta(hours=1)
    if hours < 1:
        return "under an hour old"
    return f"{counted(hours, 'hour') if hours < 48 else counted(age.days, 'day')} old"
